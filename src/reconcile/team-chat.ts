import type PQueue from 'p-queue';
import { Outbox } from '../chat/outbox.ts';
import { type Chat, ChatError, type MessageRef } from '../chat/port.ts';
import { execute } from '../execute.ts';
import { agentNames } from '../rules/queries.ts';
import { BOT } from '../rules/request.ts';
import type { Log } from '../runners/host.ts';
import type { Team } from '../team.ts';
import type { Card } from '../views/card.ts';
import { redactCard } from '../views/redact-card.ts';
import { emojiOf } from '../views/status.ts';
import type { Lease } from './lease.ts';
import type { ChatLedger } from './ledger.ts';

/** One platform, as all of the bot's teams share it. */
export interface Connection {
  chat: Chat;
  /** For calls that nobody waits for, so that many teams do not flood the platform. */
  background: PQueue;
  isUp: boolean;
  /** Who may steer the teams that name no owners of their own. */
  owners: string[];
}

export interface Letter {
  /** The agent in whose channel it goes. Absent for the team's channel. */
  to?: string;
  from?: string;
  key: string;
  card: Card;
  mentions?: string[];
  isUrgent?: boolean;
  mayExist?: boolean;
}

/** A bot that starts with no ledger says this much of the past, at most. */
const EVENTS_RETOLD = 20;
/** The team's own channel, among the agents' names. No agent may be called this. */
const TEAM = 'team';

/** One team's channels on one platform. */
export class TeamChat {
  readonly team: Team;
  readonly lease: Lease;
  readonly connection: Connection;
  readonly outbox: Outbox;
  readonly ledger: ChatLedger;
  readonly log: Log;
  readonly #channels = new Map<string, string>();
  readonly #opening = new Map<string, Promise<string>>();
  /** For each channel, the owners who were last let in. */
  readonly #verified = new Map<string, string>();
  readonly #recorded = new Map<string, string>();

  constructor(team: Team, lease: Lease, connection: Connection, log: Log) {
    const { chat } = connection;
    this.team = team;
    this.lease = lease;
    this.connection = connection;
    this.log = log;
    const restoreChannel = (channel: string): Promise<string> => this.#restore(channel);
    this.outbox = new Outbox({ chat, log, restoreChannel, beforePost: () => lease.assure() });
    const last = team.state.next.event - 1;
    const posted = Math.max(0, last - team.snapshot.loose.length - EVENTS_RETOLD);
    this.ledger = lease.ledger.chats[chat.platform] ?? {
      posted,
      postedBeyond: [],
      cursors: {},
      board: { shown: '', serial: 0 },
    };
    this.ledger.posted = Math.min(this.ledger.posted, last);
    lease.ledger.chats[chat.platform] = this.ledger;
    this.#followRecord();
  }

  get platform(): string {
    return this.connection.chat.platform;
  }

  get owners(): string[] {
    const own = this.team.state.settings.owners;
    return own.length > 0 && this.platform !== 'terminal' ? own : this.connection.owners;
  }

  get channels(): string[] {
    return [...this.#channels.values()];
  }

  /** Whose channel this is: an agent's, the team's (`agent` is absent), or neither. */
  placeOf(channel: string): { agent?: string } | undefined {
    const [name] = [...this.#channels].find(([, id]) => id === channel) ?? [];
    return name === undefined ? undefined : { agent: name === TEAM ? undefined : name };
  }

  /** Gives every agent a channel, and records the new ones. Known channels are used at once and verified meanwhile. */
  async sync(): Promise<void> {
    this.#followRecord();
    const owners = this.owners.join();
    const unverified = [TEAM, ...agentNames(this.team.state)].filter((name) => this.#verified.get(name) !== owners);
    const isKnown = (name: string): boolean => this.#channels.has(name) && this.platform !== 'terminal';
    const verify = (name: string): Promise<unknown> =>
      this.#open(name).catch(
        (error) => this.lease.lost.aborted || this.log(`Could not open the channel of ${name}`, error),
      );
    const known = unverified.filter(isKnown);
    for (const name of unverified) this.#verified.set(name, owners);
    for (const name of unverified.filter((one) => !known.includes(one))) await verify(name);
    for (const name of known) void this.connection.background.add(() => verify(name));
    await this.#record();
  }

  /** Lets the next `sync` try again for channels that could not be made. */
  retryMissing(): void {
    for (const name of this.#verified.keys()) {
      if (!this.#channels.has(name) && !this.#opening.has(name)) this.#verified.delete(name);
    }
  }

  /** Resolves with undefined if the platform refused it for good. */
  async post({ to = TEAM, from, key, card, mentions, isUrgent, mayExist }: Letter): Promise<MessageRef | undefined> {
    const { team } = this;
    // Without a channel of its own, an agent's posts go to the team's.
    const channel =
      this.#channels.get(to) ?? (await this.#open(to).catch(() => this.#channels.get(TEAM) ?? this.#open(TEAM)));
    const sender = from === undefined ? undefined : { name: from, emoji: emojiOf(team.state, from) };
    return this.outbox.post(
      { channel, key, card: redactCard(card, team.redact), sender, mentions },
      { isUrgent, mayExist },
    );
  }

  edit(message: MessageRef, card: Card): Promise<'edited' | 'gone'> {
    return this.outbox.edit(message, redactCard(card, this.team.redact));
  }

  /** For work that nobody awaits. Its failure after the lead is lost is expected. */
  inBackground(problem: string, task: Promise<unknown>): void {
    task.catch((error) => this.lease.lost.aborted || this.log(problem, error));
  }

  #followRecord(): void {
    const { state } = this.team;
    for (const { platform, agent = TEAM, id } of state.channels) {
      if (platform !== this.platform || this.#recorded.get(agent) === id) continue;
      if (this.#channels.get(agent) !== id) this.#verified.delete(agent);
      this.#recorded.set(agent, id);
      this.#channels.set(agent, id);
    }
    for (const name of this.#channels.keys()) {
      if (name === TEAM || agentNames(state).includes(name)) continue;
      for (const map of [this.#channels, this.#verified, this.#recorded]) map.delete(name);
    }
  }

  #open(name: string): Promise<string> {
    const opening = this.#opening.get(name) ?? this.#ensure(name).finally(() => this.#opening.delete(name));
    this.#opening.set(name, opening);
    return opening;
  }

  async #ensure(name: string): Promise<string> {
    const agent = name === TEAM ? undefined : name;
    const topic = agent
      ? `Write here to reach the ${agent} and refill its budget.`
      : 'The whole team. Write here to reach the coordinator.';
    const known = this.#channels.get(name);
    const wish = { team: this.team.state.settings.name, agent, known, topic, owners: this.owners };
    const id = await this.outbox.retrying(() => this.connection.chat.ensureChannel(wish));
    if (this.#channels.get(name) === known) this.#channels.set(name, id);
    return this.#channels.get(name) ?? id;
  }

  async #restore(channel: string): Promise<string> {
    const place = this.placeOf(channel);
    const id = await this.#open(place?.agent ?? TEAM).catch((error: unknown) => {
      if (place?.agent && error instanceof ChatError) return this.#open(TEAM);
      throw error;
    });
    this.inBackground('Could not record a channel', this.#record());
    return id;
  }

  async #record(): Promise<void> {
    const { platform, team } = this;
    const fresh = [...this.#channels].filter(([name, id]) => this.#recorded.get(name) !== id);
    if (fresh.length === 0 || team.snapshot.isForeign) return;
    const channels = fresh.map(([name, id]) => ({ platform, agent: name === TEAM ? undefined : name, id }));
    await execute(team, { by: BOT, action: { kind: 'register', channels, launch: [] } });
    this.#followRecord();
  }
}
