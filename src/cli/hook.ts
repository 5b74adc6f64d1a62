import { join } from 'node:path';
import type { Environment } from '../host/environment.ts';
import { lockFolder } from '../host/home-lock.ts';
import { agentOf } from '../rules/queries.ts';
import { untilSignal } from '../verbs/signals.ts';
import { recall, remember } from './clone-memory.ts';
import { type Command, print } from './command.ts';
import { actorOf, callOf, openSession } from './session.ts';

/** Claude Code wakes its session when a Stop hook exits with this, and shows the user any other code but 0 as an error. */
const WAKE = 2;
const WAKE_TEXT =
  'There is an order or mail for you. Run `turnbot inbox`, or call the inbox tool, and do what it says.';

/** Nothing is marked read here: the session may be gone, and only its own `inbox` shows that it is not. */
async function untilWanted(environment: Environment): Promise<boolean> {
  // From the cached tip, so that the wait also begins while the network is down.
  const session = await openSession(environment, false);
  const { team, place } = session;
  const by = actorOf(environment, session);
  if (!place || by.kind !== 'agent') return false;
  // The hook runs each time the agent stops, and one waiter for a seat is enough.
  const lock = await lockFolder(join(place.gitDir, 'turnbot', `hook-${by.seat ?? by.name}`));
  if (!lock) return false;

  const signals = (): number => agentOf(team.state, by.name).signals;
  const isNew = (): boolean => signals() !== recall(place).wokenFor;
  const outcome = await untilSignal(callOf(environment, session, by, 'cli'), by, Number.POSITIVE_INFINITY, isNew);
  if (outcome !== 'signal') return false;
  remember(place, { wokenFor: signals() });
  return true;
}

export const run: Command = async (environment) => {
  try {
    if (!(await untilWanted(environment))) return 0;
  } catch (error) {
    await print(process.stderr, environment.redact(String(error)));
    return 0;
  }
  await print(process.stderr, WAKE_TEXT);
  return WAKE;
};
