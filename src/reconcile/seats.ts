import { newId } from '../record/new-id.ts';
import type { Action } from '../rules/request.ts';
import { EXTERNAL, settingsOf } from '../rules/settings.ts';
import type { Agent, State } from '../rules/state.ts';
import type { BotParts } from './bot-parts.ts';

function seatsFor(agents: Agent[]): { agent: string; seat: string }[] {
  return agents.map(({ name }) => ({ agent: name, seat: newId() }));
}

function unseated({ agents, settings }: State, pokers: BotParts['pokers']): Agent[] {
  return agents.filter(({ name, seat }) => {
    const { runner } = settingsOf(settings, name);
    return !seat && runner !== EXTERNAL && !pokers.has(runner);
  });
}

/** The bot holds the seat of every agent that it launches. */
export function takeFreeSeats(state: State, pokers: BotParts['pokers']): Action[] {
  const launch = seatsFor(unseated(state, pokers));
  return launch.length > 0 ? [{ kind: 'register', channels: [], launch }] : [];
}

/** A new leader's first write, if it needs one. After another bot it renews the seats, so that bot's runs are refused. */
export function openingAction(state: State, pokers: BotParts['pokers'], isSuccessor: boolean): Action | undefined {
  const inherited = isSuccessor ? state.agents.filter(({ seat }) => seat?.kind === 'launched') : [];
  const launch = seatsFor([...unseated(state, pokers), ...inherited]);
  const isNeeded =
    launch.length > 0 ||
    !state.isSigned ||
    state.signedOut.some(({ mayRetry }) => !mayRetry) ||
    state.turn?.round === 0;
  return isNeeded ? { kind: 'register', channels: [], launch, isStart: true } : undefined;
}
