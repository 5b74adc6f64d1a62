import { join } from 'node:path';
import { lockFolder } from '../host/home-lock.ts';
import { agentOf } from '../rules/queries.ts';
import { untilSignal } from '../verbs/signals.ts';
import { recall, remember } from './clone-desk.ts';
import { type Command, print } from './command.ts';
import { actorOf, callOf, openSession } from './session.ts';

/** Claude Code wakes its session when a Stop hook exits with this. */
const WAKE = 2;

async function waitForSignal(...[environment]: Parameters<Command>): Promise<number> {
  const session = await openSession(environment, true);
  const { team, place } = session;
  const by = actorOf(environment, session);
  // The hook runs each time the agent stops, and one waiter for a seat is enough.
  if (!place || by.kind !== 'agent' || !(await lockFolder(join(place.gitDir, 'turnbot', `hook-${by.seat}`)))) return 0;
  const isNew = (): boolean => agentOf(team.state, by.name).signals !== recall(place).wokenFor;
  const outcome = await untilSignal(callOf(environment, session, by, 'cli'), by, Number.POSITIVE_INFINITY, isNew);
  if (outcome !== 'signal') return 0;
  remember(place, { wokenFor: agentOf(team.state, by.name).signals });
  // Nothing is marked read here: the session may be gone, and only its own `inbox` shows that it is not.
  await print(
    process.stderr,
    'There is an order or mail for you. Run `turnbot inbox`, or call the inbox tool, and do what it says.',
  );
  return WAKE;
}

/** Any other exit code would show the user an error after every answer. */
export const run: Command = (environment, argv) => waitForSignal(environment, argv).catch(() => 0);
