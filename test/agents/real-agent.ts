import { once } from 'node:events';
import type { Server } from 'node:http';
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { hasSandbox } from '../../src/process/sandbox.ts';
import type { ConversationOptions } from '../../src/runners/acp/conversation.ts';
import { type Guard, prepareLaunch } from '../../src/runners/acp/launch.ts';
import type { PresetKind } from '../../src/runners/acp/presets.ts';
import { startConversation } from '../../src/runners/acp/start.ts';
import { agentHost } from '../runners/acp/agent-host.ts';
import { startModelServer } from '../support/model/server.mjs';

const { TURNBOT_TEST_ADAPTERS, TURNBOT_AGENT_NODE, PATH, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION } =
  process.env;
if (!TURNBOT_TEST_ADAPTERS) throw new Error('Start these tests with: npm run test:agents');
export const HOST_ENV = { TURNBOT_AGENT_NODE, PATH, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION };
export const IS_SANDBOXED = await hasSandbox();

/** The real program of a preset, with a scripted model. */
export async function realAgent(kind: PresetKind, changes: Partial<ConversationOptions> = {}) {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const env = { ...HOST_ENV, ...model.env };
  const host = await agentHost({ program: { kind }, adaptersDir: TURNBOT_TEST_ADAPTERS, env, ...changes });
  return {
    ...host,
    model,
    script: (...steps: unknown[]) => model.script('', steps),
    last: () => model.requests.at(-1),
    /** What each shell command has printed so far. Codex wraps that in JSON. */
    outputs(): string[] {
      const results: string[] = model.requests.at(-1).results;
      return results.map((result) => {
        const wrapped = /^\{"chunk_id".*/m.exec(result)?.[0];
        return (wrapped ? String(JSON.parse(wrapped).output) : result).trim();
      });
    },
    /** As on macOS, where only the agent's own sandbox is used, or as on a host that has none. */
    async openWith(guard: Guard) {
      const conversation = await startConversation(await prepareLaunch(host.options, guard), host.options);
      onTestFinished(() => conversation.close());
      return conversation;
    },
  };
}

/** Serves until the test ends, and returns the URL. */
export async function listen(server: Server, host = '127.0.0.1'): Promise<string> {
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://${host}:${z.object({ port: z.number() }).parse(server.address()).port}`;
}
