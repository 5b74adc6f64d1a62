import type { AlertOf } from '../../rules/alert.ts';
import { type Cap, settingsOf } from '../../rules/settings.ts';
import type { LimitPart, Order, State } from '../../rules/state.ts';
import { type Card, note } from '../card.ts';
import { plural } from '../numbers.ts';
import { span } from '../time.ts';
import { button, wakeButton } from './buttons.ts';

export function capText(cap: Cap | undefined): string {
  const parts = [cap?.usd && `$${cap.usd}`, cap?.tokens && plural(cap.tokens, 'token')];
  return parts.filter(Boolean).join(' or ') || 'none';
}

function limitText({ settings }: State, agent: string, part: LimitPart): string {
  const { timeMs, usd, tokens } = settingsOf(settings, agent).runLimit;
  const amount = { time: timeMs, usd, tokens }[part];
  if (amount === Number.POSITIVE_INFINITY) return 'its limit for one run';
  return `its limit of ${part === 'time' ? span(amount) : capText({ [part]: amount })} for one run`;
}

export function capCard({ agent }: AlertOf<'cap'>, { settings, agents }: State): Card {
  const cap = agent === undefined ? settings.dailyCap : settingsOf(settings, agent).dailyCap;
  const hasNoCost = agents.some(({ name, usage }) => name === (agent ?? name) && usage && usage.costUsd === undefined);
  const reckoning =
    hasNoCost && cap?.tokens === undefined ? ' Where no cost is reported, I count $1 for a million tokens.' : '';
  const cause = `The ${agent ?? 'team'} has reached its daily cap of ${capText(cap)}, and rests until midnight.${reckoning}`;
  return {
    ...note(`${cause} Unfinished work is kept. Go on allows as much again today.`),
    buttons: [button('Go on', `lift-cap ${agent ?? ''}`.trim())],
  };
}

export function usageLimitCard({ agent }: AlertOf<'usage-limit'>): Card {
  return {
    ...note(`The ${agent} has reached its usage limit. Wake it once the limit has reset.`),
    buttons: [wakeButton(agent)],
  };
}

/** For an order whose run was stopped, by its limit or by an owner. */
export function haltedCard({ id, agent, overLimit }: Order, state: State): Card {
  const cause = overLimit
    ? `The ${agent} has reached ${limitText(state, agent, overLimit)} on order ${id}, so I stopped it.`
    : `The ${agent} was stopped on order ${id}.`;
  return {
    ...note(`${cause} Its work so far is kept.`),
    buttons: [button('Go on', `order retry ${id}`), button('Cancel', `cancel ${id}`)],
  };
}

export function runLimitCard({ agent, part }: AlertOf<'run-limit'>, state: State): Card {
  const cause = `The ${agent} has reached ${limitText(state, agent, part)} while it read its mail, so I stopped it.`;
  return {
    ...note(`${cause} After Cancel that mail stays unread until its next run.`),
    buttons: [button('Go on', `wake ${agent}`), button('Cancel', `agent stop ${agent}`)],
  };
}

export function overdueCard({ agent, order }: AlertOf<'overdue'>, state: State): Card {
  const cause = `The ${agent} has run past ${limitText(state, agent, 'time')}${order ? `, on order ${order.id}` : ''}.`;
  return { ...note(`${cause} It goes on unless you stop it.`), buttons: [button('Stop', `agent stop ${agent}`)] };
}
