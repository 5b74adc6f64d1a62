import { setTimeout as sleep } from 'node:timers/promises';
import { ChatError } from '../chat/port.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import { agentNames } from '../rules/queries.ts';
import { BOT } from '../rules/request.ts';
import { execute } from '../team/execute.ts';
import type { Team } from '../team/team.ts';
import type { Connection } from './connection.ts';
import type { Lease } from './lease.ts';
import type { ChatLedger } from './ledger.ts';

/** What the channels need of the team's chat. */
interface Surroundings {
  team: Team;
  lease: Lease;
  connection: Connection;
  ledger: ChatLedger;
  owners: string[];
  outbox: { retrying<T>(call: () => Promise<T>): Promise<T> };
  inBackground(problem: string, task: Promise<unknown>): void;
}

/** The team's own channel, among the agents' names. No agent may be called this. */
const TEAM = 'team';

function agentIn(name: string): string | undefined {
  return name === TEAM ? undefined : name;
}

export function topicOf(agent: string | undefined): string {
  if (agent === undefined) return 'The whole team. Write here to reach the coordinator.';
  return `Write here to reach the ${agent} and refill its budget.`;
}

/** Which channel is whose, on one platform. It makes those that are missing, and keeps the record up to date. */
export class Channels {
  readonly #chat: Surroundings;
  readonly #ids = new Map<string, string>();
  readonly #opening = new Map<string, Promise<string>>();
  /** For each name, the owners who were last let in. */
  readonly #verified = new Map<string, string>();
  readonly #recorded = new Map<string, string>();
  /** For each name, the channel that it had before. Posts may still be on their way there. */
  readonly #replaced = new Map<string, string>();

  constructor(chat: Surroundings) {
    this.#chat = chat;
    this.#followRecord();
  }

  get ids(): string[] {
    return [...this.#ids.values()];
  }

  /** Whose channel this is: an agent's, the team's (`agent` is absent), or neither. */
  placeOf(channel: string): { agent?: string } | undefined {
    const [name] = [...this.#ids].find(([, id]) => id === channel) ?? [];
    return name === undefined ? undefined : { agent: agentIn(name) };
  }

  /** Where an agent's posts go. Without a channel of its own, that is the team's, which is waited for. */
  async destinationOf(name = TEAM): Promise<string> {
    const { lease, team } = this.#chat;
    const isMember = name === TEAM || agentNames(team.state).includes(name);
    for (let failures = 1; ; failures++) {
      const opening = this.#ids.get(name) ?? this.#openOrTeams(isMember ? name : TEAM);
      const [opened] = await Promise.allSettled([opening]);
      if (opened.status === 'fulfilled') return opened.value;
      await sleep(retryDelayMs(failures), undefined, { signal: lease.lost });
    }
  }

  /** Gives every agent a channel, and records the new ones. Known channels are used at once and verified meanwhile. */
  async sync(): Promise<void> {
    const { connection, team } = this.#chat;
    this.#followRecord();
    const owners = this.#chat.owners.join();
    const unverified = [TEAM, ...agentNames(team.state)].filter((name) => this.#verified.get(name) !== owners);
    const known = unverified.filter((name) => this.#ids.has(name) && this.#platform !== 'terminal');
    for (const name of unverified) this.#verified.set(name, owners);
    for (const name of unverified.filter((one) => !known.includes(one))) await this.#verify(name);
    for (const name of known) void connection.background.add(() => this.#verify(name));
    await this.#record();
  }

  /** Lets the next `sync` try again for channels that could not be made. */
  retryMissing(): void {
    for (const name of this.#verified.keys()) {
      if (!this.#ids.has(name) && !this.#opening.has(name)) this.#verified.delete(name);
    }
  }

  /** Returns the id under which a channel that was deleted or archived goes on. */
  async restore(channel: string): Promise<string> {
    const [name = TEAM] = [...this.#ids, ...this.#replaced].find(([, id]) => id === channel) ?? [];
    const id = await this.#openOrTeams(name);
    this.#chat.inBackground('Could not record a channel', this.#record());
    return id;
  }

  get #platform(): string {
    return this.#chat.connection.chat.platform;
  }

  #followRecord(): void {
    const { team, ledger } = this.#chat;
    for (const { platform, agent = TEAM, id } of team.state.channels) {
      if (platform !== this.#platform || this.#recorded.get(agent) === id) continue;
      if (this.#ids.get(agent) !== id) this.#verified.delete(agent);
      this.#recorded.set(agent, id);
      this.#ids.set(agent, id);
    }
    const names = [TEAM, ...agentNames(team.state)];
    for (const name of this.#ids.keys()) {
      if (names.includes(name)) continue;
      for (const map of [this.#ids, this.#verified, this.#recorded, this.#replaced]) map.delete(name);
    }
    const { ids } = this;
    // A channel that is not in the record yet may be found again by its name.
    if (ids.length < names.length) return;
    for (const channel of Object.keys(ledger.cursors)) {
      if (!ids.includes(channel)) delete ledger.cursors[channel];
    }
  }

  async #verify(name: string): Promise<void> {
    const opening = this.#open(name);
    this.#chat.inBackground(`Could not open the channel of ${name}`, opening);
    await Promise.allSettled([opening]);
  }

  async #openOrTeams(name: string): Promise<string> {
    try {
      return await this.#open(name);
    } catch (error) {
      if (name === TEAM || !(error instanceof ChatError)) throw error;
      return this.#open(TEAM);
    }
  }

  #open(name: string): Promise<string> {
    const opening = this.#opening.get(name) ?? this.#ensure(name).finally(() => this.#opening.delete(name));
    this.#opening.set(name, opening);
    return opening;
  }

  async #ensure(name: string): Promise<string> {
    const { team, owners, outbox, connection, ledger } = this.#chat;
    const agent = agentIn(name);
    const known = this.#ids.get(name);
    const wish = { team: team.state.settings.name, agent, known, topic: topicOf(agent), owners };
    const id = await outbox.retrying(() => connection.chat.ensureChannel(wish));
    // The push that records a channel then carries its cursor too, so that no later reply can be missed.
    if (ledger.cursors[id] === undefined) {
      const [present] = await Promise.allSettled([connection.chat.history(id, undefined)]);
      if (present.status === 'fulfilled') ledger.cursors[id] ??= present.value.cursor;
    }
    // An owner may have bound another channel meanwhile.
    if (this.#ids.get(name) === known) this.#ids.set(name, id);
    if (known !== undefined && known !== id) this.#replaced.set(name, known);
    return this.#ids.get(name) ?? id;
  }

  async #record(): Promise<void> {
    const { team } = this.#chat;
    const fresh = [...this.#ids].filter(([name, id]) => this.#recorded.get(name) !== id);
    if (fresh.length === 0 || team.snapshot.isForeign) return;
    const channels = fresh.map(([name, id]) => ({ platform: this.#platform, agent: agentIn(name), id }));
    await execute(team, { by: BOT, action: { kind: 'register', channels, launch: [] } });
    this.#followRecord();
  }
}
