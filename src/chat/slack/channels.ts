import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import { type ChannelWish, ChatError } from '../port.ts';
import { errorCode, isTemporary, type Log, pages, unless } from './api.ts';
import { channelName } from './channel-name.ts';
import { slackUsers } from './people.ts';
import { escapeText } from './to-mrkdwn.ts';

const LISTING_LIFE_MS = 60_000;
const NAME_SUFFIXES = ['', '-2', '-3', '-4', '-5', '-6', '-7', '-8', '-9'];
const ID_OR_LINK = /^(?:<#|#|https?:\/\/\S+\/)?([CG][A-Z0-9]{2,})(?:$|[|>/?])/;

const channelSchema = z.object({
  id: z.string(),
  is_archived: z.boolean().optional(),
  is_member: z.boolean().optional(),
  topic: z.object({ value: z.string().optional() }).optional(),
});

type Channel = z.infer<typeof channelSchema>;

export class Channels {
  private readonly client: WebClient;
  private readonly log: Log;
  /** Ids by name. Listing is slow and tightly limited, so one listing serves a whole start. */
  private listing?: { ids: Promise<Map<string, string>>; madeAt: number };
  /** Who uses which channel: the team `book-critic` and the critic of `book` want the same name. */
  private readonly claims = new Map<string, string>();

  constructor(client: WebClient, log: Log) {
    this.client = client;
    this.log = log;
  }

  async ensure(wish: ChannelWish): Promise<string> {
    const claim = JSON.stringify([wish.team, wish.agent]).normalize('NFC').toLowerCase();
    const known = wish.known === undefined ? undefined : await this.enter(await this.inspect(wish.known));
    const channel = known ?? (await this.findOrCreate(channelName(wish.team, wish.agent), claim));
    this.claims.set(channel.id, claim);
    const invitations = slackUsers(wish.owners).map((owner) => this.invite(channel.id, owner));
    await Promise.all([this.describe(channel, wish.topic), ...invitations]);
    return channel.id;
  }

  async find(reference: string): Promise<string | undefined> {
    const text = reference.trim();
    const linked = ID_OR_LINK.exec(text)?.[1];
    let channel = linked === undefined ? undefined : await this.inspect(linked);
    if (channel === undefined) {
      const id = (await this.idsByName(0)).get(text.replace(/^#/, '').toLowerCase());
      channel = id === undefined ? undefined : await this.inspect(id);
    }
    return channel?.is_archived ? undefined : (await this.enter(channel))?.id;
  }

  private async findOrCreate(wanted: string, claim: string): Promise<Channel> {
    for (const suffix of NAME_SUFFIXES) {
      const name = wanted + suffix;
      const channel =
        (await this.adopt(name, claim, LISTING_LIFE_MS)) ??
        (await this.create(name)) ??
        // The listing may be older than a channel whose creation succeeded without an answer.
        (await this.adopt(name, claim, 0));
      if (channel) return channel;
    }
    throw new ChatError({ kind: 'refused' }, `#${wanted} and its numbered variants are taken. Rename one of them.`);
  }

  /** A channel that merely has the name is somebody else's, unless the bot is in it. */
  private async adopt(name: string, claim: string, maxAgeMs: number): Promise<Channel | undefined> {
    const id = (await this.idsByName(maxAgeMs)).get(name);
    if (id === undefined || (this.claims.get(id) ?? claim) !== claim) return undefined;
    const channel = await this.inspect(id);
    return channel?.is_member === false ? undefined : this.enter(channel);
  }

  private async create(name: string): Promise<Channel | undefined> {
    const created = await unless(['name_taken'], this.client.conversations.create({ name, is_private: true }));
    return created && channelSchema.parse(created.channel);
  }

  private async inspect(id: string): Promise<Channel | undefined> {
    const answer = await unless(['channel_not_found'], this.client.conversations.info({ channel: id }));
    return answer && channelSchema.parse({ id, ...answer.channel });
  }

  /** Resolves with nothing when Slack will not let the bot post there. */
  private async enter(channel: Channel | undefined): Promise<Channel | undefined> {
    if (channel === undefined) return undefined;
    const { conversations } = this.client;
    try {
      if (channel.is_archived) await unless(['not_archived'], conversations.unarchive({ channel: channel.id }));
      if (channel.is_member === false) await conversations.join({ channel: channel.id });
      return channel;
    } catch (error) {
      if (isTemporary(error)) throw error;
      this.log(`Slack does not let the bot into channel ${channel.id} (${errorCode(error)})`, error);
      return undefined;
    }
  }

  /** An owner cannot see a private channel without this, so a passing failure makes the caller try again. */
  private async invite(channel: string, owner: string): Promise<void> {
    try {
      await unless(['already_in_channel'], this.client.conversations.invite({ channel, users: owner }));
    } catch (error) {
      if (isTemporary(error)) throw error;
      this.log(`Could not invite ${owner} to Slack channel ${channel}. Check TURNBOT_OWNERS.`, error);
    }
  }

  /** A topic that is already there may be a person's, and stays. */
  private async describe(channel: Channel, wanted: string): Promise<void> {
    if (channel.topic?.value || wanted === '') return;
    const topic = escapeText(wanted)
      .slice(0, 250)
      .replace(/(&\w*|\p{Surrogate})$/u, '');
    try {
      await this.client.conversations.setTopic({ channel: channel.id, topic });
    } catch (error) {
      this.log(`Could not set the topic of Slack channel ${channel.id}`, error);
    }
  }

  private async idsByName(maxAgeMs: number): Promise<Map<string, string>> {
    if (this.listing === undefined || Date.now() - this.listing.madeAt >= maxAgeMs) {
      this.listing = { ids: this.list(), madeAt: Date.now() };
    }
    try {
      return await this.listing.ids;
    } catch (error) {
      this.listing = undefined;
      throw error;
    }
  }

  private async list(): Promise<Map<string, string>> {
    const ids = new Map<string, string>();
    const query = { types: 'public_channel,private_channel', limit: 999 };
    for await (const page of pages((cursor) => this.client.conversations.list({ ...query, cursor }))) {
      for (const { id, name } of page.channels ?? []) {
        if (id && name) ids.set(name, id);
      }
    }
    return ids;
  }
}
