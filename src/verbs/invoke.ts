import { RecordError } from '../record/layout.ts';
import { RemoteError } from '../record/remote-error.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { Actor } from '../rules/request.ts';
import { checkMember } from '../rules/seats.ts';
import { type Card, note, plainText } from '../views/card.ts';
import { refusalText } from '../views/refusals.ts';
import { checkOwnersWords, checkPrivate } from './owners-words.ts';
import { misuse, type Parsed } from './parse.ts';
import type { Call, Reply, Role, Surface, Verb } from './verb.ts';

export function roleOf(by: Actor): Role {
  return by.kind === 'owner' || by.kind === 'agent' ? by.kind : 'newcomer';
}

export function verbsOn(verbs: Verb[], ...surfaces: Surface[]): Verb[] {
  return verbs.filter((verb) => verb.surfaces.some((surface) => surfaces.includes(surface)));
}

/** In an agent's channel, the agent defaults to that one. */
function withDefaults({ verb, given }: Parsed, channelAgent: string | undefined): Parsed['given'] {
  const typed = Object.entries(given).filter(([, value]) => value !== undefined && value !== '');
  return {
    ...(verb.positional?.[0] === 'agent' && channelAgent ? { agent: channelAgent } : {}),
    ...Object.fromEntries(typed),
  };
}

function checkCaller({ by }: Call, verb: Verb): Refusal | undefined {
  if (verb.callers.includes(roleOf(by))) return undefined;
  if (by.kind !== 'newcomer') return refuse({ why: 'not-allowed', who: by.kind === 'agent' ? 'owners' : 'agents' });
  const asAgent = verb.callers.includes('agent') ? 'To act as an agent: turnbot join <agent>. ' : '';
  const asOwner = verb.callers.includes('owner')
    ? "To act as an owner, use the chat, or set TURNBOT_KEY to the team's key."
    : '';
  return refuseWith(`This clone has not joined the team, so it can only read. ${asAgent}${asOwner}`.trim());
}

/** Reading needs no seat, except for a conversation that has lost its own: it must learn that, whatever it calls. */
function checkReader({ by, team }: Call): Refusal | undefined {
  return by.kind === 'agent' && by.seat !== undefined ? checkMember(team.state, by) : undefined;
}

export function checkArguments(parsed: Parsed, prefix: string, channelAgent?: string): Parsed | Refusal {
  const given = withDefaults(parsed, channelAgent);
  const { data, error } = parsed.verb.args.safeParse(given);
  if (data) return { ...parsed, given: data };
  const [issue] = error.issues;
  const name = String(issue?.path[0]);
  return misuse(
    given[name] === undefined ? `The ${name} is missing.` : `${name}: ${issue?.message}.`,
    prefix,
    parsed.verb,
  );
}

/** The arguments, of any verb, in which an owner writes freely. */
const FREE_TEXT = ['text', 'parts', 'what', 'summary', 'instruction', 'name'];

async function checkOwners(call: Call, given: Parsed['given']): Promise<Refusal | undefined> {
  const words = Object.values(given)
    .flat()
    .filter((value) => typeof value === 'string');
  const hasOwnWords = FREE_TEXT.some((name) => given[name] !== undefined);
  return checkOwnersWords(call.team, words.join('\n'), call.files) ?? (hasOwnWords ? checkPrivate(call) : undefined);
}

async function run(call: Call, parsed: Parsed): Promise<Reply> {
  const checked = checkArguments(parsed, call.prefix, call.channelAgent);
  if (checked.kind === 'refused') return checked;
  const { verb, given } = checked;
  const forbidden = checkCaller(call, verb);
  if (forbidden) return forbidden;
  if (verb.isReadOnly) {
    if (!call.isCurrent) await call.team.refresh();
    return checkReader(call) ?? verb.run(call, given);
  }
  return (call.by.kind === 'owner' && (await checkOwners(call, given))) || verb.run(call, given);
}

/** Runs a verb for any surface. A remote or a record that cannot be used is a refusal; any other fault throws. */
export async function invoke(call: Call, parsed: Parsed | Refusal): Promise<Reply> {
  try {
    return parsed.kind === 'refused' ? parsed : await run(call, parsed);
  } catch (error) {
    if (error instanceof RemoteError || error instanceof RecordError) {
      return refuseWith(call.team.redact(error.message));
    }
    throw error;
  }
}

/** A caller without a prefix calls tools, which have arguments and no options. */
function typed(prefix: string, command: string): string {
  return prefix === '' ? command.replace(/ --(\w+).*/, ' with `$1`') : `${prefix} ${command}`;
}

export function cardOf(reply: Reply, prefix: string): Card {
  if (reply.kind === 'answer') return reply.card;
  const card = note(...refusalText(reply, (command) => typed(prefix, command), Date.now()).split('\n'));
  if (reply.why !== 'secret' || !reply.digests) return card;
  return { ...card, buttons: [{ label: 'It is no secret', action: `team not-secret ${reply.digests.join(',')}` }] };
}

export function exitCodeOf(reply: Reply): number {
  if (reply.kind === 'answer') return 0;
  return reply.why === 'other' && reply.isUsage ? 2 : 1;
}

/** The text of a reply. What it showed counts as read only if the caller is still there to get it. */
export async function deliver(reply: Reply, call: Call): Promise<string> {
  if (reply.kind === 'answer' && !call.signal?.aborted) await reply.afterwards?.();
  return call.team.redact(plainText(cardOf(reply, call.prefix)));
}
