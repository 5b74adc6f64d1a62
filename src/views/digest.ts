import type { Event } from '../rules/event.ts';
import { titleOf } from '../rules/limits.ts';
import { openOrders } from '../rules/queries.ts';
import { standingAlerts } from '../rules/standing-alerts.ts';
import type { State, Usage } from '../rules/state.ts';
import { addUsage } from '../rules/usage.ts';
import { alertCard, gistOf } from './alerts/alert-card.ts';
import { type Card, type Line, strong } from './card.ts';
import { amountOf, isProse, type TextChange } from './diff.ts';
import { commitSpan } from './links.ts';
import { plural } from './numbers.ts';
import { emojiOf, queueLines, usageText } from './status.ts';
import { moment, span, zoneOf } from './time.ts';
import { type Past, type Stretch, stretchesOf } from './timeline/stretches.ts';

export interface Period extends Past {
  /** What each finished order changed. */
  changes: Map<number, TextChange[]>;
}

const ORDERS_SHOWN = 4;

function amountText(unit: string, changes: TextChange[]): string[] {
  let added = 0;
  let removed = 0;
  for (const amount of changes.map(amountOf)) {
    added += amount.added;
    removed += amount.removed;
  }
  return added + removed > 0 ? [`+${added} −${removed} ${unit}`] : [];
}

function changeText(changes: TextChange[]): string[] {
  const prose = changes.filter(({ path }) => isProse(path));
  const others = changes.filter(({ path }) => !isProse(path));
  return [...amountText('words', prose), ...amountText('lines', others)];
}

function usageOf(events: Event[]): string[] {
  const usage = events
    .flatMap((event) => (event.kind === 'used' ? event.usage : []))
    .reduce<Usage>((sum, more) => addUsage(sum, more), { tokens: 0 });
  return usage.tokens > 0 ? [usageText(usage)] : [];
}

function agentLines(period: Period, agent: string, webPage: string | undefined): Line[] {
  const events = period.events.filter((event) => 'agent' in event && event.agent === agent);
  const finished = events.filter((event) => event.kind === 'done');
  if (finished.length === 0) return [];
  const undone = events.flatMap((event) => (event.kind === 'stopped' && event.why === 'reverted' ? event.order : []));
  const changes = finished.flatMap(({ order }) => (undone.includes(order) ? [] : (period.changes.get(order) ?? [])));
  const facts = [plural(finished.length, 'order'), ...changeText(changes), ...usageOf(events)];
  const shown = finished.slice(-ORDERS_SHOWN).map(({ order, title, steps, commit = '' }): Line => {
    const label = undone.includes(order) ? `${order} (undone)` : order;
    return [`${label}: ${title} `, commitSpan(steps.at(-1)?.to ?? commit, webPage)];
  });
  const more = finished.length > ORDERS_SHOWN ? [[`…and ${finished.length - ORDERS_SHOWN} earlier`]] : [];
  return [[], [`${emojiOf(period.state, agent)} `, strong(agent), ` · ${facts.join(' · ')}`], ...shown, ...more];
}

function timeLost(period: Period): Line[] {
  const stretches = stretchesOf(period);
  const totalMs = (kind: Stretch['kind']): number =>
    stretches.filter((one) => one.kind === kind).reduce((ms, { from, to }) => ms + to - from, 0);
  const [stalledMs, waitingMs] = [totalMs('stalled'), totalMs('waiting')];
  const lines = [[stalledMs > 0 ? `Lost to stalls: ${span(stalledMs)}` : 'No time lost to stalls']];
  if (waitingMs > 0) lines.push([`Waiting for you or for a limit: ${span(waitingMs)}`]);
  return lines;
}

/** One sentence for each thing that needs an owner. */
function needsOf(state: State, now: number): string[] {
  const alerts = Array.from(standingAlerts(state, now), (alert) => {
    if (alert.cause === 'question') return `The ${alert.agent} asks: ${titleOf(alert.question.text)}`;
    return titleOf(gistOf(alert, alertCard(alert, { state, runners: [] })));
  });
  const missed = state.queue.filter(({ parked }) => parked === 'absent');
  return [...alerts, ...missed.map(({ id, agent }) => `Order ${id} waits for the ${agent}, who is absent.`)];
}

function openLines(state: State): Line[] {
  const { turn } = state;
  const running = turn ? [[`Now: order ${turn.id} · ${turn.agent} · ${titleOf(turn.text)}`]] : [];
  const lines = [...running, ...queueLines(state, ORDERS_SHOWN)];
  return lines.length > 0 ? [[], [strong('Still open')], ...lines] : [];
}

export function digestCard(period: Period, webPage: string | undefined): Card {
  const { state, events, from, to } = period;
  const finished = events.filter(({ kind }) => kind === 'done').length;
  const totals = [`${plural(finished, 'order')} finished`, `${openOrders(state).length} open`, ...usageOf(events)];
  const needs = needsOf(state, to);
  return {
    lines: [
      [strong(`Digest since ${moment(from, zoneOf(state.settings))}`)],
      [totals.join(' · ')],
      ...timeLost(period),
      [],
      [strong(needs.length > 0 ? 'Waiting for you' : 'Nothing waits for you')],
      ...needs.map((need) => [need]),
      ...state.agents.flatMap(({ name }) => agentLines(period, name, webPage)),
      ...openLines(state),
    ],
  };
}
