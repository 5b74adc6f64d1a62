// Sets the model and the effort of a program that is no preset.
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import type { ConversationOptions } from './conversation.ts';

/** What a program answers when it opens a session. `models` is the protocol's older way to offer them. */
export type Opened = Pick<acp.NewSessionResponse, 'sessionId' | 'configOptions'> & { models?: unknown };

type Key = 'model' | 'effort';
type ConfigOptions = Opened['configOptions'];

const modelsSchema = z.object({
  currentModelId: z.string(),
  availableModels: z.array(z.object({ modelId: z.string() })),
});

function checkOffered(key: Key, value: string, offered: string[]): void {
  if (offered.length === 0) {
    throw new Error(`The program offers no choice of ${key}. Remove "${key}: ${value}" from the agent.`);
  }
  if (!offered.includes(value)) {
    throw new Error(`The program has no ${key} "${value}". Give the agent one of these: ${offered.join(', ')}.`);
  }
}

function optionFor(key: Key, configOptions: ConfigOptions): acp.SessionConfigOption | undefined {
  const wanted = key === 'model' ? 'model' : 'thought_level';
  return configOptions?.find(({ category, id }) => category === wanted || id === wanted);
}

function valuesOf(option: acp.SessionConfigOption | undefined): string[] {
  if (option?.type !== 'select') return [];
  return option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry])).map(({ value }) => value);
}

/** Returns the options as they are afterwards, since each model may have efforts of its own. */
async function setOption(agent: acp.ClientContext, opened: Opened, key: Key, value: string): Promise<ConfigOptions> {
  const { sessionId, configOptions } = opened;
  const option = optionFor(key, configOptions);
  if (option?.currentValue === value) return configOptions;
  checkOffered(key, value, valuesOf(option));
  const response = await agent.request('session/set_config_option', { sessionId, configId: option?.id ?? key, value });
  return response?.configOptions ?? configOptions;
}

async function setModel(agent: acp.ClientContext, opened: Opened, model: string): Promise<ConfigOptions> {
  const models = modelsSchema.safeParse(opened.models).data;
  if (!models || optionFor('model', opened.configOptions)) return setOption(agent, opened, 'model', model);
  if (models.currentModelId !== model) {
    const offered = models.availableModels.map(({ modelId }) => modelId);
    checkOffered('model', model, offered);
    await agent.request('session/set_model', { sessionId: opened.sessionId, modelId: model });
  }
  return opened.configOptions;
}

export async function chooseModelAndEffort(
  agent: acp.ClientContext,
  opened: Opened,
  { model, effort }: ConversationOptions,
): Promise<void> {
  const configOptions = model ? await setModel(agent, opened, model) : opened.configOptions;
  if (effort) await setOption(agent, { ...opened, configOptions }, 'effort', effort);
}
