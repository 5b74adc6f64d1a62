import type { Event } from '../rules/event.ts';
import { titleOf } from '../rules/limits.ts';
import { addUsage } from '../rules/queries.ts';
import { standingAlerts } from '../rules/standing-alerts.ts';
import type { State, Usage } from '../rules/state.ts';
import { alertCard } from './alerts.ts';
import { type Card, type Line, lineText, strong } from './card.ts';
import { amountOf, isProse, type TextChange } from './diff.ts';
import { commitSpan } from './links.ts';
import { emojiOf, usageText } from './status.ts';
import { moment, plural, span, zoneOf } from './time.ts';
import type { Timeline } from './timeline/svg.ts';

type Span = Timeline['spans'][number];

export interface Period {
  state: State;
  from: number;
  to: number;
  /** Oldest first. */
  events: Event[];
  /** What each finished order changed. */
  changes: Map<number, TextChange[]>;
}

const ORDERS_SHOWN = 4;

export function spansOf({ state, events, from, to }: Period): Span[] {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  const begin = (key: string, begun: Omit<Span, 'to'>): void => {
    if (open.has(key)) return;
    const span = { ...begun, to };
    open.set(key, span);
    spans.push(span);
  };
  const end = (key: string, at: number): void => {
    const span = open.get(key);
    if (span) span.to = at;
    open.delete(key);
  };
  for (const event of events) {
    const { at } = event;
    if (event.kind === 'your-turn') {
      begin(`order ${event.order}`, { agent: event.agent, from: at, kind: 'working', order: event.order });
      end(`parked ${event.order}`, at);
    } else if (event.kind === 'done' || event.kind === 'stopped') {
      // It began before the period did.
      if (event.kind === 'done')
        begin(`order ${event.order}`, { agent: event.agent, from, kind: 'working', order: event.order });
      end(`order ${event.order}`, at);
      end(`parked ${event.order}`, at);
      if (event.kind === 'stopped' && event.why === 'parked')
        begin(`parked ${event.order}`, { agent: event.agent, from: at, kind: 'waiting' });
    } else if (event.kind === 'waiting') {
      if (event.isOver) end(`asked ${event.agent}`, at);
      else begin(`asked ${event.agent}`, { agent: event.agent, from: at, kind: 'waiting' });
    } else if (event.kind === 'limited')
      spans.push({ agent: event.agent, from: at, to: Math.min(event.until, to), kind: 'waiting' });
    else if (event.kind === 'stalled')
      spans.push({ agent: event.agent, from: Math.max(from, at - event.forMs), to: at, kind: 'stalled' });
  }
  // The record learns of a stall when it ends. For an agent that is still absent, its turn so far was one.
  for (const { id } of state.queue.filter(({ parked }) => parked === 'absent')) {
    const wasted = spans.findLast(({ order }) => order === id);
    if (wasted) wasted.kind = 'stalled';
  }
  const { turn } = state;
  if (turn)
    begin(`order ${turn.id}`, {
      agent: turn.agent,
      from: Math.max(from, turn.startedAt ?? from),
      kind: 'working',
      order: turn.id,
    });
  return spans;
}

function changeText(changes: TextChange[]): string[] {
  const sum = (unit: string, counted: TextChange[]): string[] => {
    const amounts = counted.map(amountOf);
    const [added, removed] = [
      amounts.reduce((n, one) => n + one.added, 0),
      amounts.reduce((n, one) => n + one.removed, 0),
    ];
    return added + removed > 0 ? [`+${added} −${removed} ${unit}`] : [];
  };
  return [
    ...sum(
      'words',
      changes.filter(({ path }) => isProse(path)),
    ),
    ...sum(
      'lines',
      changes.filter(({ path }) => !isProse(path)),
    ),
  ];
}

function usageOf(events: Event[]): string[] {
  const usage = events
    .flatMap((event) => (event.kind === 'used' ? event.usage : []))
    .reduce<Usage>(addUsage, { tokens: 0 });
  return usage.tokens > 0 ? [usageText(usage)] : [];
}

function agentLines(period: Period, agent: string, webPage: string | undefined): Line[] {
  const events = period.events.filter((event) => 'agent' in event && event.agent === agent);
  const finished = events.filter((event) => event.kind === 'done');
  if (finished.length === 0) return [];
  const changes = finished.flatMap(({ order }) => period.changes.get(order) ?? []);
  const facts = [plural(finished.length, 'order'), ...changeText(changes), ...usageOf(events)];
  const shown = finished
    .slice(-ORDERS_SHOWN)
    .map(
      (done): Line => [
        `${done.order}: ${done.title} `,
        commitSpan(done.steps.at(-1)?.to ?? done.commit ?? '', webPage),
      ],
    );
  const more = finished.length > ORDERS_SHOWN ? [[`…and ${finished.length - ORDERS_SHOWN} earlier`]] : [];
  return [[], [`${emojiOf(period.state, agent)} `, strong(agent), ` · ${facts.join(' · ')}`], ...shown, ...more];
}

export function digestCard(period: Period, webPage: string | undefined): Card {
  const { state, events, from, to } = period;
  const finished = events.filter(({ kind }) => kind === 'done').length;
  const spans = spansOf(period);
  const lost = (kind: Span['kind']): number =>
    spans.reduce((ms, one) => (one.kind === kind ? ms + one.to - one.from : ms), 0);
  const waiting = Array.from(standingAlerts(state, to), (alert) => {
    const { lines, body } = alertCard(alert, { state, runners: [] });
    return alert.cause === 'question'
      ? `The ${alert.agent} asks: ${titleOf(alert.question.text)}`
      : titleOf(lineText(lines[0] ?? [body ?? '']));
  });
  const absent = state.queue
    .filter(({ parked }) => parked === 'absent')
    .map(({ id, agent }) => `Order ${id} waits for the ${agent}, who is absent.`);
  const open = state.queue.length + (state.turn ? 1 : 0);
  const totals = [`${plural(finished, 'order')} finished`, `${open} open`, ...usageOf(events)];
  const needs = [...waiting, ...absent];
  return {
    lines: [
      [strong(`Digest since ${moment(from, zoneOf(state.settings))}`)],
      [totals.join(' · ')],
      [lost('stalled') > 0 ? `Lost to stalls: ${span(lost('stalled'))}` : 'No time lost to stalls'],
      ...(lost('waiting') > 0 ? [[`Waiting for you or for a limit: ${span(lost('waiting'))}`]] : []),
      ...state.agents.flatMap(({ name }) => agentLines(period, name, webPage)),
      [],
      [strong(needs.length > 0 ? 'Waiting for you' : 'Nothing waits for you')],
      ...needs.map((need) => [need]),
    ],
  };
}
