import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import { type ChannelWish, ChatError, type Log } from '../port.ts';
import { errorCode, isTemporary, unless } from './api.ts';
import { channelName } from './channel-name.ts';
import { slackUsers } from './people.ts';
import { escapeText } from './to-mrkdwn.ts';

const NAME_SUFFIXES = ['', '-2', '-3', '-4', '-5', '-6', '-7', '-8', '-9'];
const ID_OR_LINK = /^(?:<#|#|https?:\/\/\S+\/)?([CG][A-Z0-9]{2,})(?:$|[|>/?])/;

const channelSchema = z.object({
  id: z.string(),
  is_archived: z.boolean().optional(),
  is_member: z.boolean().optional(),
  topic: z.object({ value: z.string().optional() }).optional(),
});

const listing = z.object({ channels: z.array(z.object({ id: z.string(), name: z.string().optional() })) });

type Channel = z.infer<typeof channelSchema>;

export class Channels {
  readonly #client: WebClient;
  readonly #log: Log;
  /** Who uses which channel: the team `book-critic` and the critic of `book` want the same name. */
  readonly #claims = new Map<string, string>();

  constructor(client: WebClient, log: Log) {
    this.#client = client;
    this.#log = log;
  }

  async ensure(wish: ChannelWish): Promise<string> {
    const claim = JSON.stringify([wish.team, wish.agent]).normalize('NFC').toLowerCase();
    const known = wish.known === undefined ? undefined : await this.#enter(await this.#inspect(wish.known));
    const channel = known ?? (await this.#findOrCreate(channelName(wish.team, wish.agent), claim));
    this.#claims.set(channel.id, claim);
    const invitations = slackUsers(wish.owners).map((owner) => this.#invite(channel.id, owner));
    await Promise.all([this.#describe(channel, wish.topic), ...invitations]);
    return channel.id;
  }

  async find(reference: string): Promise<string | undefined> {
    const text = reference.trim();
    const linked = ID_OR_LINK.exec(text)?.[1];
    const byId = linked === undefined ? undefined : await this.#inspect(linked);
    const channel = byId ?? (await this.#named(text.replace(/^#/, '').toLowerCase()));
    return channel?.is_archived ? undefined : (await this.#enter(channel))?.id;
  }

  async #findOrCreate(wanted: string, claim: string): Promise<Channel> {
    for (const suffix of NAME_SUFFIXES) {
      const channel = await this.#createOrAdopt(wanted + suffix, claim);
      if (channel) return channel;
    }
    throw new ChatError({ kind: 'refused' }, `#${wanted} and its numbered variants are taken. Rename one of them.`);
  }

  /** Creating comes first: listing a large workspace takes more calls than Slack allows in a minute. */
  async #createOrAdopt(name: string, claim: string): Promise<Channel | undefined> {
    try {
      const created = await this.#client.conversations.create({ name, is_private: true });
      return channelSchema.parse(created.channel);
    } catch (cause) {
      const code = errorCode(cause);
      if (code !== 'name_taken' && code !== 'restricted_action') throw cause;
      const adopted = await this.#adopt(name, claim);
      if (adopted || code === 'name_taken') return adopted;
      const fix = `Create #${name} yourself and type /invite @turnbot in it.`;
      throw new ChatError({ kind: 'refused' }, `This workspace does not let apps create channels. ${fix}`, { cause });
    }
  }

  /** A channel that merely has the name is somebody else's, unless the bot is in it. */
  async #adopt(name: string, claim: string): Promise<Channel | undefined> {
    const channel = await this.#named(name);
    if (channel === undefined || channel.is_member === false) return undefined;
    const isFree = (this.#claims.get(channel.id) ?? claim) === claim;
    return isFree ? this.#enter(channel) : undefined;
  }

  async #named(name: string): Promise<Channel | undefined> {
    const query = { types: 'public_channel,private_channel', limit: 999 };
    for await (const page of this.#client.paginate('conversations.list', query)) {
      const found = listing.parse(page).channels.find((channel) => channel.name === name);
      if (found) return this.#inspect(found.id);
    }
    return undefined;
  }

  async #inspect(id: string): Promise<Channel | undefined> {
    const answer = await unless(['channel_not_found'], this.#client.conversations.info({ channel: id }));
    return answer && channelSchema.parse({ id, ...answer.channel });
  }

  /** Resolves with nothing when Slack will not let the bot post there. */
  async #enter(channel: Channel | undefined): Promise<Channel | undefined> {
    if (channel === undefined) return undefined;
    const { conversations } = this.#client;
    try {
      // Archiving can take the bot out of the channel, and Slack then refuses to unarchive it.
      if (channel.is_archived) await unless(['not_archived'], conversations.unarchive({ channel: channel.id }));
      if (channel.is_member === false) await conversations.join({ channel: channel.id });
      return channel;
    } catch (error) {
      if (isTemporary(error)) throw error;
      this.#log(`Slack does not let the bot into channel ${channel.id} (${errorCode(error)})`, error);
      return undefined;
    }
  }

  /** An owner cannot see a private channel without this, so a passing failure makes the caller try again. */
  async #invite(channel: string, owner: string): Promise<void> {
    try {
      await unless(['already_in_channel'], this.#client.conversations.invite({ channel, users: owner }));
    } catch (error) {
      if (isTemporary(error)) throw error;
      this.#log(`Could not invite ${owner} to Slack channel ${channel}. Check TURNBOT_OWNERS.`, error);
    }
  }

  /** A topic that is already there may be a person's, and stays. */
  async #describe(channel: Channel, wanted: string): Promise<void> {
    if (channel.topic?.value || wanted === '') return;
    const topic = escapeText(wanted)
      .slice(0, 250)
      .replace(/(&\w*|\p{Surrogate})$/u, '');
    try {
      await this.#client.conversations.setTopic({ channel: channel.id, topic });
    } catch (error) {
      this.#log(`Could not set the topic of Slack channel ${channel.id}`, error);
    }
  }
}
