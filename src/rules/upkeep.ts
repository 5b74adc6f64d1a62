import { type Change, type Outcome, signalMail } from './change.ts';
import { closeQuestions } from './mail.ts';
import { agentNames, mailFor, openOrders, questionsFrom } from './queries.ts';
import { refuse, refuseWith } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { reseat } from './seats.ts';
import { settingsOf } from './settings.ts';
import { alignAgents, type State } from './state.ts';

function checkRemovable(state: State, agent: string): Outcome {
  const orders = openOrders(state).filter((order) => order.agent === agent);
  if (orders.length > 0) return refuse({ why: 'has-orders', agent, orders: orders.map(({ id }) => id) });
  const scheduled = state.schedules.find(({ legs }) => legs.some((leg) => leg.agent === agent));
  if (!scheduled) return undefined;
  return refuseWith(`Schedule ${scheduled.id} still needs ${agent}. Remove that schedule first.`);
}

/** Mail outlives its recipient: the coordinator gets it, or else it waits for a new agent of that name. */
function forwardMail(change: Change, removed: string): void {
  const { state } = change;
  const heir = state.settings.coordinator;
  for (const mail of mailFor(state, removed)) {
    delete mail.isHeld;
    delete mail.isPutOff;
    if (!heir) continue;
    mail.text = `(This was for ${removed}, who has left the team.)\n\n${mail.text}`;
    mail.to = heir;
    signalMail(change, mail);
  }
  closeQuestions(change, removed, questionsFrom(state, removed));
}

export function configure(change: Change, { settings }: ActionOf<'configure'>): Outcome {
  const { state } = change;
  const before = state.settings;
  const removed = agentNames(state).filter((name) => !settings.agents.some((agent) => agent.name === name));
  const obstacle = removed.map((name) => checkRemovable(state, name)).find(Boolean);
  if (obstacle) return obstacle;

  state.settings = settings;
  state.agents = alignAgents(state.agents, settings);
  state.channels = state.channels.filter(({ agent }) => agent === undefined || !removed.includes(agent));
  delete state.proposal;
  for (const name of removed) forwardMail(change, name);
  for (const { name, seat } of state.agents) {
    const hasNewRunner =
      seat?.kind === 'launched' && settingsOf(settings, name).runner !== settingsOf(before, name).runner;
    if (hasNewRunner) reseat(change, name, undefined);
  }
  return undefined;
}

export function note({ state }: Change, action: ActionOf<'note'>): Outcome {
  if (action.note !== 'file') state.notes[action.note] += 1;
  return undefined;
}

export function repair({ state }: Change): Outcome {
  if (!state.broken) return refuse({ why: 'outdated' });
  delete state.broken;
  return undefined;
}

export function allowPublic({ state }: Change): Outcome {
  state.mayBePublic = true;
  return undefined;
}

export function setBroken({ state }: Change, { broken }: ActionOf<'set-broken'>): Outcome {
  state.broken = broken;
  return undefined;
}

export function propose({ state }: Change, { proposal }: ActionOf<'propose'>): Outcome {
  state.proposal = proposal;
  return undefined;
}

export function reportUndone(change: Change, { paths }: ActionOf<'report-undone'>): Outcome {
  change.happenings.push({ kind: 'undone', paths });
  return undefined;
}

export function reportStall(change: Change, { agent, forMs }: ActionOf<'report-stall'>): Outcome {
  change.happenings.push({ kind: 'stalled', agent, forMs });
  return undefined;
}
