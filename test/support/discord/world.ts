import { PermissionFlagsBits } from 'discord.js';

export interface User {
  id: string;
  username: string;
  global_name: string | null;
  bot?: boolean;
}

export interface Overwrite {
  id: string;
  type: number;
  allow: string;
  deny: string;
}

export interface Channel {
  id: string;
  type: number;
  guild_id: string;
  name: string;
  parent_id: string | null;
  topic?: string;
  last_message_id: string | null;
  permission_overwrites: Overwrite[];
  thread_metadata?: { archived: boolean; archive_timestamp: string };
}

export interface Component {
  type: number;
  custom_id?: string;
  label?: string;
  value?: string;
  required?: boolean;
  options?: { value: string; default?: boolean }[];
  component?: Component;
  components?: Component[];
}

export interface Upload {
  name: string;
  bytes: Uint8Array;
}

export interface MessageBody {
  content?: string;
  embeds?: { description?: string }[];
  components?: Component[];
  attachments?: unknown[];
  allowed_mentions?: { parse?: string[]; users?: string[] };
  flags?: number;
  nonce?: string;
  enforce_nonce?: boolean;
  username?: string;
}

/** A message as the API returns it. */
export interface WireMessage {
  id: string;
  type: number;
  channel_id: string;
  author: User;
  content: string;
  timestamp: string;
  edited_timestamp: string | null;
  mentions: User[];
  attachments: { id: string; filename: string; size: number; url: string }[];
  embeds: { description?: string }[];
  components: Component[];
  flags: number;
  pinned: boolean;
  webhook_id?: string;
  message_reference?: { type: number; channel_id: string; message_id: string };
  referenced_message?: WireMessage;
  message_snapshots?: { message: Partial<WireMessage> }[];
}

export interface Stored {
  wire: WireMessage;
  files: Upload[];
  notified: string[];
  reactions: string[];
  edits: number;
  /** Made by the bot under test, as itself or through its webhook. */
  isPost: boolean;
}

export interface Command {
  type: number;
  name: string;
  description?: string;
  required?: boolean;
  autocomplete?: boolean;
  options?: Command[];
}

export class ApiError extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const TOKEN = 'loopback.discord.token';
export const GUILD = '900000000000000001';
export const BOT: User = { id: '900000000000000002', username: 'turnbot', global_name: null, bot: true };
export const OWNER: User = { id: '900000000000000003', username: 'ada', global_name: 'Ada' };
export const STRANGER: User = { id: '900000000000000004', username: 'stranger', global_name: null };
export const OTHER_BOT: User = { id: '900000000000000005', username: 'other-bot', global_name: null, bot: true };
const TEXT = 0;
export const CATEGORY = 4;
export const THREAD = 11;

const EPOCH_MS = 1_420_070_400_000n;
const INVITED_PERMISSIONS = 2252075497016400n;

/** Everything that the loopback Discord remembers. */
export class World {
  /** What a test may change, as a person would in the portal or the server's settings. */
  readonly settings = {
    token: TOKEN,
    hasContentIntent: true,
    permissions: INVITED_PERMISSIONS,
    guilds: [{ id: GUILD, name: 'Writing room' }],
    guildOwner: OWNER.id,
  };
  readonly channels = new Map<string, Channel>();
  readonly messages = new Map<string, Stored>();
  readonly timelines = new Map<string, Stored[]>();
  readonly webhooks = new Map<string, { id: string; token: string; name: string; channel_id: string }>();
  readonly uploads = new Map<string, Uint8Array>();
  commands: Command[] = [];
  origin = '';
  dispatch: (event: string, data: unknown) => void = () => undefined;
  #lastId = 0n;

  newId(): string {
    const now = (BigInt(Date.now()) - EPOCH_MS) << 22n;
    this.#lastId = now > this.#lastId ? now : this.#lastId + 1n;
    return String(this.#lastId);
  }

  /** By the clock that ids are made from. */
  now(): string {
    return new Date(Number((BigInt(this.newId()) >> 22n) + EPOCH_MS)).toISOString();
  }

  user(id: string): User {
    return [BOT, OWNER, STRANGER].find((user) => user.id === id) ?? { id, username: `user${id}`, global_name: null };
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new ApiError(404, 10003, 'Unknown Channel');
    return channel;
  }

  canSee(user: string, channel: Channel): boolean {
    if (channel.type === THREAD) return this.canSee(user, this.channel(channel.parent_id ?? ''));
    const has = (id: string, side: 'allow' | 'deny'): boolean =>
      channel.permission_overwrites.some(
        (overwrite) => overwrite.id === id && (BigInt(overwrite[side]) & PermissionFlagsBits.ViewChannel) !== 0n,
      );
    return has(user, 'allow') || !(has(user, 'deny') || has(GUILD, 'deny'));
  }

  message(channel: string, id: string): Stored {
    const stored = this.messages.get(id);
    if (stored?.wire.channel_id !== channel) throw new ApiError(404, 10008, 'Unknown Message');
    return stored;
  }

  addChannel(fields: Partial<Channel> & { name: string }): Channel {
    const defaults = { type: TEXT, parent_id: null, last_message_id: null, permission_overwrites: [] };
    const channel: Channel = { id: this.newId(), guild_id: GUILD, ...defaults, ...fields };
    if (channel.type === TEXT) channel.name = storedName(channel.name);
    this.channels.set(channel.id, channel);
    this.timelines.set(channel.id, []);
    this.dispatch(channel.type === THREAD ? 'THREAD_CREATE' : 'CHANNEL_CREATE', channel);
    return channel;
  }

  /** A message that is in no channel's history yet. */
  draft(channel: string, author: User, body: MessageBody, files: Upload[] = []): Stored {
    const wire: WireMessage = {
      id: this.newId(),
      type: 0,
      channel_id: channel,
      author,
      timestamp: new Date().toISOString(),
      edited_timestamp: null,
      pinned: false,
      ...{ content: '', mentions: [], attachments: [], embeds: [], components: [], flags: 0 },
    };
    const stored: Stored = { wire, files: [], notified: [], reactions: [], edits: 0, isPost: false };
    this.fill(stored, body, files);
    return stored;
  }

  /** As in an edit, what the body does not name stays as it is. */
  fill(stored: Stored, body: MessageBody, files: Upload[]): void {
    const { wire } = stored;
    wire.content = body.content?.trim() ?? wire.content;
    wire.embeds = body.embeds ?? wire.embeds;
    wire.components = body.components ?? wire.components;
    wire.flags = body.flags ?? wire.flags;
    wire.mentions = [...wire.content.matchAll(/<@!?(\d+)>/g)].map(([, id = '']) => this.user(id));
    if (!body.attachments && files.length === 0) return;
    stored.files = files;
    wire.attachments = files.map(({ name, bytes }) => {
      const id = this.newId();
      this.uploads.set(id, bytes);
      return { id, filename: name, size: bytes.length, url: `${this.origin}/attachments/${id}` };
    });
  }

  publish(stored: Stored): void {
    const { wire } = stored;
    this.channel(wire.channel_id).last_message_id = wire.id;
    this.messages.set(wire.id, stored);
    this.timelines.get(wire.channel_id)?.push(stored);
    this.announce('MESSAGE_CREATE', stored);
  }

  announce(event: 'MESSAGE_CREATE' | 'MESSAGE_UPDATE', { wire }: Stored): void {
    if (this.canSee(BOT.id, this.channel(wire.channel_id))) this.dispatch(event, { ...wire, guild_id: GUILD });
  }

  /** An edit has a millisecond to itself, so that its order among messages and edits is certain. */
  markEdited(stored: Stored): void {
    stored.edits++;
    this.#lastId += 1n << 22n;
    stored.wire.edited_timestamp = this.now();
    this.#lastId += 1n << 22n;
    this.announce('MESSAGE_UPDATE', stored);
  }
}

export function storedName(name: string): string {
  return name.toLowerCase().replace(/[\s-]+/g, '-');
}
