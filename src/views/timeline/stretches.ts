import type { Event } from '../../rules/event.ts';
import type { State } from '../../rules/state.ts';

/** A stretch of one agent's time. */
export interface Stretch {
  agent: string;
  from: number;
  to: number;
  kind: 'working' | 'stalled' | 'waiting';
  order?: number;
}

export interface Past {
  state: State;
  from: number;
  to: number;
  /** Oldest first. */
  events: Event[];
}

/** Stretches by what began them. One that is never ended lasts until the period does. */
class Stretches {
  readonly all: Stretch[] = [];
  readonly #open = new Map<string, Stretch>();
  readonly #to: number;

  constructor(to: number) {
    this.#to = to;
  }

  begin(key: string, begun: Omit<Stretch, 'to'>): void {
    if (this.#open.has(key)) return;
    const stretch = { ...begun, to: this.#to };
    this.#open.set(key, stretch);
    this.all.push(stretch);
  }

  beginWork(order: number, agent: string, from: number): void {
    this.begin(`order ${order}`, { agent, from, kind: 'working', order });
  }

  end(at: number, ...keys: string[]): void {
    for (const key of keys) {
      const stretch = this.#open.get(key);
      if (stretch) stretch.to = at;
      this.#open.delete(key);
    }
  }
}

function apply(stretches: Stretches, event: Event, { from, to }: Past): void {
  if (!('agent' in event)) return;
  const { at, agent } = event;
  switch (event.kind) {
    case 'your-turn':
      stretches.beginWork(event.order, agent, at);
      stretches.end(at, `parked ${event.order}`);
      return;
    case 'done':
      // It may have begun before the period did.
      stretches.beginWork(event.order, agent, from);
      stretches.end(at, `order ${event.order}`, `parked ${event.order}`);
      return;
    case 'stopped':
      stretches.end(at, `order ${event.order}`, `parked ${event.order}`);
      if (event.why === 'parked') stretches.begin(`parked ${event.order}`, { agent, from: at, kind: 'waiting' });
      return;
    case 'waiting':
      if (event.isOver) stretches.end(at, `asked ${agent}`);
      else stretches.begin(`asked ${agent}`, { agent, from: at, kind: 'waiting' });
      return;
    case 'limited':
      stretches.all.push({ agent, from: at, to: Math.min(event.until, to), kind: 'waiting' });
      return;
    case 'stalled':
      stretches.all.push({ agent, from: Math.max(from, at - event.forMs), to: at, kind: 'stalled' });
      return;
  }
}

/** How each agent spent the period. */
export function stretchesOf(past: Past): Stretch[] {
  const { state, events, from, to } = past;
  const stretches = new Stretches(to);
  for (const event of events) apply(stretches, event, past);
  // The record learns of a stall when it ends. For an agent that is still absent, its turn so far was one.
  for (const { id } of state.queue.filter(({ parked }) => parked === 'absent')) {
    const wasted = stretches.all.findLast(({ order }) => order === id);
    if (wasted) wasted.kind = 'stalled';
  }
  const { turn } = state;
  if (turn) stretches.beginWork(turn.id, turn.agent, Math.max(from, turn.startedAt ?? from));
  return stretches.all;
}
