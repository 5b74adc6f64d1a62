import { text } from 'node:stream/consumers';
import pTimeout from 'p-timeout';
import * as z from 'zod';
import type { Environment } from '../host/environment.ts';
import { birthOf } from '../process/process-table.ts';
import type { Place } from '../record/own-clone.ts';
import { agentOf } from '../rules/queries.ts';
import { checkMember } from '../rules/seats.ts';
import type { State } from '../rules/state.ts';
import { MINUTE_MS } from '../rules/units.ts';
import { hasSignal, hasUnfinishedOrder, isHalted, untilSignal } from '../verbs/signals.ts';
import { roleText } from '../views/briefing.ts';
import { type Command, print, readOptions } from './command.ts';
import { forgetEnded, type Listener, liveListeners, saveListener } from './listeners.ts';
import { actorOf, callOf, openSession } from './session.ts';

/** Claude Code wakes its session when a hook exits with this, and shows the user any other code but 0 as an error. */
const WAKE = 2;
/** The pause before each wake that follows an error. Together they outlast a usage limit of five hours. */
const RETRY_PAUSES_MS = [2000, 30_000, 2 * MINUTE_MS, 10 * MINUTE_MS, 60 * MINUTE_MS, 240 * MINUTE_MS];
/** A session does not begin until the role is printed, so a slow remote gets no longer than this. */
const ROLE_FETCH_MS = 10_000;

/** At a start the wake can come before the tools are listed. A call then waits for them, and a command would prompt. */
const CALL_INBOX =
  "Call the team's MCP tool `inbox` (mcp__team__inbox), even if it is still connecting, and do what it says.";
const WAKE_TEXTS = {
  signal: `There is an order or mail for you. ${CALL_INBOX}`,
  unfinished: `Your work for the team was interrupted. Go on with it. ${CALL_INBOX}`,
};

const inputSchema = z.object({ hook_event_name: z.string().default('Stop'), source: z.string().optional() });

/** What has just happened to the session. After a compaction its turn goes on, or it stays idle. */
type Occasion = 'started' | 'compacted' | 'stopped' | 'failed';

async function readOccasion(): Promise<Occasion> {
  const input = process.stdin.isTTY ? '' : await text(process.stdin);
  const { hook_event_name: event, source } = inputSchema.parse(JSON.parse(input.trim() || '{}'));
  if (event === 'SessionStart') return source === 'compact' ? 'compacted' : 'started';
  return event === 'StopFailure' ? 'failed' : 'stopped';
}

/** Started from a session of an editor or of the desktop app, `claude -p` keeps that one's entry point. */
function isPrintMode({ vars }: Environment): boolean {
  const entryPoint = vars.CLAUDE_CODE_ENTRYPOINT ?? '';
  return entryPoint === 'sdk-cli' || (entryPoint.startsWith('claude-') && vars.CLAUDE_CODE_SESSION_ATTENDED === '0');
}

/** Makes this process the one waiter of its Claude Code. Undefined if that has ended already. */
function beginListening({ vars }: Environment, place: Place, occasion: Occasion): Listener | undefined {
  const pid = Number(vars.CLAUDE_PID ?? process.ppid);
  const birth = birthOf(pid);
  if (birth === undefined) return undefined;
  const before = occasion === 'started' ? undefined : liveListeners(place).find((one) => one.pid === pid);
  const listener: Listener = {
    pid,
    birth,
    waiter: process.pid,
    since: Date.now(),
    wokenFor: before?.wokenFor,
    isWakeOpen: occasion !== 'stopped' && before?.isWakeOpen === true,
    failures: occasion === 'stopped' ? 0 : (before?.failures ?? 0),
  };
  if (occasion === 'failed') listener.failures += 1;
  forgetEnded(place);
  saveListener(place, listener);
  return listener;
}

/** When to wake the session for what it has been told of already. */
function resumeTime(occasion: Occasion, { since, failures }: Listener): number {
  if (occasion === 'started') return since;
  if (failures === 0) return Number.POSITIVE_INFINITY;
  return since + (RETRY_PAUSES_MS[failures - 1] ?? Number.POSITIVE_INFINITY);
}

function causeToWake(
  state: State,
  agent: string,
  listener: Listener,
  resumeAt: number,
): keyof typeof WAKE_TEXTS | undefined {
  if (hasSignal(state, agent) && agentOf(state, agent).signals !== listener.wokenFor) return 'signal';
  if (Date.now() < resumeAt || isHalted(state)) return undefined;
  if (hasSignal(state, agent)) return 'signal';
  return listener.isWakeOpen || hasUnfinishedOrder(state, agent) ? 'unfinished' : undefined;
}

/** Nothing is marked read here: the session may be gone, and only its own `inbox` shows that it is not. */
async function untilWanted(environment: Environment): Promise<string | undefined> {
  // `claude -p` waits even for a background hook, and so would never exit.
  if (isPrintMode(environment)) return undefined;
  const occasion = await readOccasion();
  // From the cached tip, so that the wait also begins while the network is down.
  const session = await openSession(environment, false);
  const { team, place } = session;
  const by = actorOf(environment, session);
  if (!place || by.kind !== 'agent') return undefined;
  const listener = beginListening(environment, place, occasion);
  if (!listener) return undefined;

  const resumeAt = resumeTime(occasion, listener);
  const call = callOf(environment, session, by, 'cli');
  const rank = (): number => liveListeners(place).findIndex(({ waiter }) => waiter === process.pid);
  // Of several sessions in one clone only the last to be active is woken. The others wait, in case it ends.
  const cause = (): ReturnType<typeof causeToWake> =>
    rank() === 0 ? causeToWake(team.state, by.name, listener, resumeAt) : undefined;
  const isObsolete = (): boolean => rank() === -1;
  const outcome = await untilSignal(call, by, Number.POSITIVE_INFINITY, () => isObsolete() || cause() !== undefined);
  const found = outcome === 'signal' ? cause() : undefined;
  if (!found) return undefined;
  saveListener(place, { ...listener, wokenFor: agentOf(team.state, by.name).signals, isWakeOpen: true });
  return WAKE_TEXTS[found];
}

/** Both programs add what a SessionStart hook prints to the conversation, also after it is cleared or compacted. */
async function printRole(environment: Environment): Promise<void> {
  const session = await openSession(environment, false);
  const { team } = session;
  const by = actorOf(environment, session);
  if (by.kind !== 'agent') return;
  await pTimeout(Promise.allSettled([team.refresh()]), { milliseconds: ROLE_FETCH_MS, message: false });
  if (checkMember(team.state, by)) return;
  await print(process.stdout, environment.redact(roleText(team.state, by.name, 'connected')));
}

export const run: Command = async (environment, argv) => {
  try {
    // A usage error has the exit code that wakes, so it is caught like any other.
    if (readOptions('hook', argv, { role: { type: 'boolean' } }).values.role) {
      await printRole(environment);
      return 0;
    }
    const wakeText = await untilWanted(environment);
    if (wakeText === undefined) return 0;
    await print(process.stderr, wakeText);
    return WAKE;
  } catch (error) {
    await print(process.stderr, environment.redact(String(error)));
    return 0;
  }
};
