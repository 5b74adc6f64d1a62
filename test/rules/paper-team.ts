import { parseDuration } from '../../src/record/duration.ts';
import { parseSettings } from '../../src/record/settings.ts';
import type { Alert } from '../../src/rules/alert.ts';
import { type Accepted, decide } from '../../src/rules/decide.ts';
import type { Observed } from '../../src/rules/observed.ts';
import { plan } from '../../src/rules/plan.ts';
import { agentOf, budgetLeft, mailFor, openOrder, turnOf } from '../../src/rules/queries.ts';
import type { Refusal } from '../../src/rules/refusal.ts';
import { type Action, type Actor, BOT, type Request, type RunEnding } from '../../src/rules/request.ts';
import type { Settings } from '../../src/rules/settings.ts';
import { newState, type Order, type Spending, type State } from '../../src/rules/state.ts';
import { alertCard } from '../../src/views/alerts/alert-card.ts';
import { announcementOf, reminderCard } from '../../src/views/announcements.ts';
import { lineText, plainText } from '../../src/views/card.ts';
import { refusalText } from '../../src/views/refusals.ts';
import { zoneOf } from '../../src/views/time.ts';

export const ADA: Actor = { kind: 'owner', name: 'Ada', id: 'U1' };
export const COMMIT = 'a1b2c3d'.padEnd(40, '0');
export const EVENING = Date.UTC(2027, 0, 4, 20);
export const FINDING = { gate: 'names', path: 'one.md', message: 'Write Wiśniewski', subject: 'Wisniewski' };
export const LAUNCHED = { runner: 'claude' };

type Report = { usage?: Spending; said?: string };

const BOOK = { coordinator: {}, author: {}, critic: {}, editor: {}, translator: {} };
const MOST_STEPS = 2000;

export function settingsOf(team: object, agents: Record<string, object>): Settings {
  const teamFile = JSON.stringify({ format: 1, name: 'book', timeZone: 'UTC', ...team });
  const files = new Map([['.turnbot/team.yaml', teamFile]]);
  for (const [name, own] of Object.entries(agents)) {
    files.set(`.turnbot/agents/${name}.md`, `---\n${JSON.stringify(own)}\n---\n`);
  }
  return parseSettings(files);
}

export function bookSettings(team: object = {}, agents: Record<string, object> = {}): Settings {
  return settingsOf(team, { ...BOOK, ...agents });
}

/** A team with no git, chat or process: the rules, a fake clock, and a bot that does what the plan says. */
export class PaperTeam {
  state: State;
  now = EVENING;
  readonly observed: Observed = { clockMs: 0, watches: {}, signs: [], runs: [], runners: ['claude'], outages: [] };
  readonly closed = new Map<number, Order>();
  alerts: Alert[] = [];
  /** How soon the plan will look again, if nothing happens. */
  wakeInMs = Number.POSITIVE_INFINITY;
  /** Sees every decision before it takes effect. */
  onDecision?: (before: State, request: Request, decision: Accepted | Refusal) => void;
  #lines: string[] = [];

  constructor(settings: Settings = bookSettings()) {
    this.state = newState(settings);
    const launch = settings.agents.filter(({ runner }) => runner !== 'external');
    this.send(BOT, { kind: 'register', channels: [], launch: launch.map(({ name }) => ({ agent: name, seat: name })) });
  }

  /** What the chat has shown since this was last asked. */
  chat(): string[] {
    return this.#lines.splice(0);
  }

  get turn(): string {
    return this.state.turn ? `${this.state.turn.agent} ${this.state.turn.id}` : 'none';
  }

  get queue(): string[] {
    return this.state.queue.map(({ agent, id, isHeld, parked }) =>
      [agent, id, isHeld && 'held', parked].filter(Boolean).join(' '),
    );
  }

  get causes(): string[] {
    return this.alerts.map(({ cause }) => cause);
  }

  get running(): string[] {
    return this.observed.runs.map(({ agent }) => agent);
  }

  budget(agent: string): number {
    return budgetLeft(this.state, agent);
  }

  unread(agent: string): string[] {
    return mailFor(this.state, agent).map(({ text }) => text);
  }

  /** The refusal in words, if there is one. */
  send(by: Actor, action: Action, more: Partial<Request> = {}): string | undefined {
    const decision = this.#apply({ by, action, ...more });
    this.reconcile();
    return decision.kind === 'refused' ? refusalText(decision, (verb) => `turnbot ${verb}`, this.now) : undefined;
  }

  owner(action: Action): string | undefined {
    return this.send(ADA, action);
  }

  agent(name: string, action: Action, more: Partial<Request> = {}): string | undefined {
    const seat = this.state.agents.find((agent) => agent.name === name)?.seat?.id;
    return this.send({ kind: 'agent', name, seat }, action, more);
  }

  /** An owner gives each of these agents an order. */
  assign(...agents: string[]): void {
    for (const agent of agents) this.owner({ kind: 'assign', agent, text: 'Work' });
  }

  relay(agents: string[], rounds = 2): string | undefined {
    return this.owner({ kind: 'relay', legs: agents.map((agent) => ({ agent, text: 'Chapter 3' })), rounds });
  }

  done(agent: string, more: Partial<ActionOf<'done'>> = {}): string | undefined {
    return this.agent(agent, { kind: 'done', summary: 'Did it', ...more });
  }

  /** An owner writes in the agent's channel. */
  reply(agent: string, text = 'Go on'): string | undefined {
    const source = { platform: 'slack', channel: agent, id: String(this.state.next.mail) };
    return this.owner({ kind: 'entry', agent, text, source });
  }

  inbox(agent: string): void {
    const mail = mailFor(this.state, agent).map(({ id }) => id);
    this.agent(agent, { kind: 'read', mail, order: turnOf(this.state, agent)?.id });
  }

  /** A plain-git commit with work in it. */
  push(name: string): void {
    const step = { from: 'f'.repeat(40), to: COMMIT };
    this.send({ kind: 'author', name }, { kind: 'committed', step, hasWork: true, tampered: [] });
  }

  /** Output, or a command that only reads. */
  glance(agent: string): void {
    const { signs } = this.observed;
    const count = (signs.find((one) => one.agent === agent)?.count ?? 0) + 1;
    const others = signs.filter((one) => one.agent !== agent);
    this.observed.signs = [...others, { agent, count, seen: agentOf(this.state, agent).signals }];
    this.reconcile();
  }

  endRun(name: string, ending: RunEnding, more: Report = {}): void {
    this.#endRun(name, ending, more);
    this.reconcile();
  }

  pass(time: string): void {
    const until = this.now + (parseDuration(time) ?? Number.NaN);
    this.reconcile();
    while (this.now < until) {
      const stepMs = Math.min(Math.ceil(this.wakeInMs), until - this.now);
      this.now += stepMs;
      this.observed.clockMs += stepMs;
      this.reconcile();
    }
  }

  /** Time in which the bot is not running. */
  sleep(time: string): void {
    this.now += parseDuration(time) ?? Number.NaN;
    this.reconcile();
  }

  reconcile(): void {
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      const planned = plan(this.state, this.observed, this.now, zoneOf(this.state.settings));
      this.observed.watches = planned.watches;
      this.wakeInMs = planned.wakeInMs;
      for (const agent of planned.reminders) this.#post(agent, plainText(reminderCard(this.state, agent)));
      this.#showAlerts(planned.alerts);
      for (const { agent } of planned.runs) this.observed.runs.push({ agent, order: turnOf(this.state, agent)?.id });
      for (const action of planned.actions) this.#apply({ by: BOT, action });
      if (planned.runs.length + planned.actions.length === 0) return;
    }
    throw new Error('The plan never settles');
  }

  #post(channel: string | undefined, text: string): void {
    this.#lines.push(`#${channel ?? 'book'} ${text}`);
  }

  #showAlerts(alerts: Alert[]): void {
    const isIn = (list: Alert[], { key }: Alert): boolean => list.some((alert) => alert.key === key);
    const channelOf = (alert: Alert): string | undefined => ('agent' in alert ? alert.agent : undefined);
    for (const alert of this.alerts) {
      if (!isIn(alerts, alert)) this.#post(channelOf(alert), `✅ ${alert.cause}`);
    }
    for (const alert of alerts.filter((one) => !isIn(this.alerts, one))) {
      const [line = []] = alertCard(alert, { state: this.state, runners: [] }).lines;
      this.#post(channelOf(alert), `@owners ${lineText(line)}`);
    }
    this.alerts = alerts;
  }

  #endRun(name: string, ending: RunEnding, { usage: used, said }: Report = {}): void {
    const run = this.observed.runs.find(({ agent }) => agent === name);
    if (!run) throw new Error(`The ${name} is not running`);
    this.observed.runs = this.observed.runs.filter((other) => other !== run);
    const order =
      run.order === undefined ? undefined : (openOrder(this.state, run.order) ?? this.closed.get(run.order));
    const hasRead = ending.kind === 'well' || ending.kind === 'stopped';
    const read = hasRead ? mailFor(this.state, name).map(({ id }) => id) : [];
    const spent = used && [{ ...used, order: order?.id }];
    const usage = spent && { run: `run-${this.state.next.event}`, spent, orders: order && [order] };
    this.#apply({ by: { kind: 'author', name }, action: { kind: 'run-ended', ending, order, read, said, usage } });
  }

  #apply(asked: Request): Accepted | Refusal {
    const before = this.state;
    const meant = asked.action.kind === 'accept' ? openOrder(before, asked.action.order) : before.turn;
    const request = { ...asked, earlierLeg: this.closed.get(meant?.relay?.previous ?? 0) };
    const decision = decide(before, request, this.now);
    this.onDecision?.(before, request, decision);
    if (decision.kind === 'refused') return decision;

    this.state = decision.state;
    for (const order of decision.closed) this.closed.set(order.id, order);
    for (const event of decision.events) {
      const { to, from, card, notify } = announcementOf({ ...event, commit: COMMIT }, this.state, undefined) ?? {};
      if (card) this.#post(to, [from && `${from}:`, notify && '@owners', plainText(card)].filter(Boolean).join(' '));
    }
    for (const name of this.running) {
      const interrupts = this.state.agents.find((agent) => agent.name === name)?.interrupts;
      const earlier = before.agents.find((agent) => agent.name === name)?.interrupts;
      if (interrupts !== earlier && this.running.includes(name)) this.#endRun(name, { kind: 'interrupted' });
    }
    return decision;
  }
}

/** Five agents that are run elsewhere, unless `agents` says otherwise. */
export function book(team: object = {}, agents: Record<string, object> = {}): PaperTeam {
  return new PaperTeam(bookSettings(team, agents));
}
