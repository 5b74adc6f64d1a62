import type { Observed } from './observed.ts';
import { hasSignalledMail, runnerOf } from './queries.ts';
import { hasSeenAll, signsOf } from './stalls.ts';
import type { Order, State } from './state.ts';

/** `resolved` is said only of what has worked. The other two are for a new attempt, and for a problem that was dropped. */
export const ALERT_ENDINGS = ['resolved', 'retried', 'closed'] as const;
export type AlertEnding = (typeof ALERT_ENDINGS)[number];

/** An alert that the plan no longer lists. */
interface Lapsed {
  cause: string;
  agent?: string;
  /** The order that it was about, as the record has it now. */
  order?: Order;
  /** For a stall: its agent's signs of life when it was raised. */
  signs?: string;
}

export function endingOf(
  { cause, agent: name, order, signs }: Lapsed,
  state: State,
  observed: Pick<Observed, 'signs' | 'runners'>,
): AlertEnding {
  const agent = state.agents.find((one) => one.name === name);
  if (order?.status === 'done' || order?.status === 'sent-back') return 'resolved';
  const isDropped = order !== undefined && (order.status !== 'open' || order.agent !== name);
  if (isDropped || (name !== undefined && !agent)) return 'closed';

  switch (cause) {
    case 'pick-up':
    case 'silence':
      if (agent && signsOf(state, agent, observed) !== signs && hasSeenAll(agent, observed)) return 'resolved';
      return state.isPaused || state.broken ? 'closed' : 'retried';
    case 'trouble':
      return order?.awaitsGates ? 'resolved' : 'retried';
    case 'failing':
      return name !== undefined && hasSignalledMail(state, name) ? 'retried' : 'resolved';
    case 'question':
      // A request for permission is dropped when its run is stopped.
      return order?.parked === 'limited' || order?.trouble ? 'closed' : 'resolved';
    case 'run-limit':
      return state.mail.some(({ to, isPutOff }) => to === name && isPutOff) ? 'closed' : 'retried';
    case 'overdue':
      return 'closed';
    case 'usage-limit':
      return 'retried';
    case 'no-runner':
      return agent && observed.runners.includes(runnerOf(agent) ?? '') ? 'resolved' : 'closed';
    case 'signed-out':
      return state.signedOut.length === 0 ? 'resolved' : 'closed';
    case 'proposal':
      return state.proposal ? 'closed' : 'resolved';
    default:
      return 'resolved';
  }
}
