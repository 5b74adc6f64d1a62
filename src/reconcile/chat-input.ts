import type { Input } from '../chat/port.ts';
import { typedName } from '../rules/names.ts';
import { agentNames } from '../rules/queries.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import type { State } from '../rules/state.ts';
import { verbsOn } from '../verbs/invoke.ts';
import { misuse, type Parsed, parse } from '../verbs/parse.ts';
import { verbs } from '../verbs/registry.ts';
import { wordsOfLine } from '../verbs/words.ts';

interface Context {
  state: State;
  prefix: string;
  channelAgent: string | undefined;
  isStanding(alert: string): boolean;
}

function readLine(text: string, { state, prefix, channelAgent }: Context): Parsed | Refusal {
  const namesAgent = (word: string): boolean =>
    word.startsWith('#') || typedName(agentNames(state), word, state.settings.name) !== undefined;
  return parse(wordsOfLine(text.trim() || 'assign'), {
    verbs: verbsOn(verbs, 'chat'),
    prefix,
    namesAgent: channelAgent ? namesAgent : undefined,
  });
}

/** An alert's button begins with `!` and the alert's id, which makes it harmless once the alert is over. */
function readButton(action: string, { prefix, isStanding }: Context): Parsed | Refusal {
  const [, alert, line = ''] = /^(?:!(\w+) )?(.*)$/s.exec(action) ?? [];
  if (alert && !isStanding(alert)) return refuse({ why: 'outdated' });
  return parse(wordsOfLine(line), { verbs: verbsOn(verbs, 'chat', 'button'), prefix });
}

/** The verb and the arguments that a command, button, form or shortcut stands for. */
export function readInput(input: Input, context: Context): Parsed | Refusal {
  if (input.kind === 'text') return readLine(input.text, context);
  if (input.kind === 'button') return readButton(input.action, context);
  const name = input.kind === 'form' ? input.id : input.verb;
  const verb = verbsOn(verbs, 'chat', 'button').find((one) => one.name === name);
  if (!verb) return misuse('There is no such command.', context.prefix);
  if (input.kind === 'form') return { kind: 'parsed', verb, given: verb.fromForm?.(input.answers) ?? input.answers };
  return { kind: 'parsed', verb, given: input.kind === 'options' ? input.options : { text: input.message.text } };
}
