import { Outbox } from '../chat/outbox.ts';
import type { Log, MessageRef } from '../chat/port.ts';
import type { Team } from '../team/team.ts';
import type { Card } from '../views/card.ts';
import { redactCard } from '../views/redact-card.ts';
import { emojiOf } from '../views/status.ts';
import { Channels } from './channels.ts';
import type { Connection } from './connection.ts';
import type { Lease } from './lease.ts';
import { type ChatLedger, newChatLedger } from './ledger.ts';

interface Letter {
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

/** One team's way out to one platform. */
export class TeamChat {
  readonly team: Team;
  readonly lease: Lease;
  readonly connection: Connection;
  readonly log: Log;
  readonly outbox: Outbox;
  readonly ledger: ChatLedger;
  readonly channels: Channels;

  constructor(team: Team, lease: Lease, connection: Connection, log: Log) {
    const { chat } = connection;
    this.team = team;
    this.lease = lease;
    this.connection = connection;
    this.log = log;
    this.outbox = new Outbox({
      chat,
      log,
      restoreChannel: (channel) => this.channels.restore(channel),
      beforePost: () => lease.assureNow(),
    });
    const last = team.state.next.event - 1;
    const untold = Math.max(0, last - team.snapshot.loose.length - EVENTS_RETOLD);
    this.ledger = lease.ledger.chats[chat.platform] ?? newChatLedger(untold);
    this.ledger.posted = Math.min(this.ledger.posted, last);
    lease.ledger.chats[chat.platform] = this.ledger;
    this.channels = new Channels(this);
  }

  get platform(): string {
    return this.connection.chat.platform;
  }

  get owners(): string[] {
    const own = this.team.state.settings.owners;
    return own.length > 0 && this.platform !== 'terminal' ? own : this.connection.owners;
  }

  /** Resolves with undefined if the platform refused it for good, and rejects only once the lead is lost. */
  async post({ to, from, key, card, mentions, isUrgent, mayExist }: Letter): Promise<MessageRef | undefined> {
    const { state } = this.team;
    const channel = await this.channels.destinationOf(to);
    const sender = from === undefined ? undefined : { name: from, emoji: emojiOf(state, from) };
    return this.outbox.post(
      { channel, key, card: redactCard(card, this.team), sender, mentions },
      { isUrgent, mayExist },
    );
  }

  async edit(message: MessageRef, card: Card): Promise<'edited' | 'gone'> {
    await this.lease.assure();
    return this.outbox.edit(message, redactCard(card, this.team));
  }

  /** For work that nobody awaits. Its failure after the lead is lost is expected. */
  inBackground(problem: string, task: Promise<unknown>): void {
    task.catch((error) => {
      if (!this.lease.lost.aborted) this.log(problem, error);
    });
  }
}
