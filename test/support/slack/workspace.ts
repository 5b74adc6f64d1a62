export const BOT = { user: 'UTURNBOT', bot_id: 'BTURNBOT', app_id: 'ATURNBOT' };
export const OWNER = 'UOWNER';
export const STRANGER = 'USTRANGER';
export const TEAM = 'TLOOPBACK';

export const USERS = [
  { id: 'USLACKBOT', name: 'slackbot' },
  { id: STRANGER, name: 'stranger', profile: { display_name: '', real_name: 'Stranger' } },
  { id: BOT.user, name: 'turnbot', is_bot: true },
  { id: 'ULEFT', name: 'left', deleted: true },
  { id: OWNER, name: 'owner', is_owner: true, is_primary_owner: true, profile: { display_name: 'Owner' } },
];

/** The parts of Block Kit that the loopback reads, for blocks and their elements alike. */
export interface Block {
  type: string;
  text?: string | { type: string; text: string; verbatim?: boolean };
  elements?: Block[];
  element?: Block;
  label?: { text: string };
  block_id?: string;
  action_id?: string;
  user_id?: string;
  range?: string;
  value?: string;
  style?: unknown;
  optional?: boolean;
  initial_value?: string;
  options?: { text: { text: string }; value: string }[];
  initial_option?: { value: string };
}

export interface View {
  title: { text: string };
  submit?: { text: string };
  callback_id?: string;
  private_metadata?: string;
  blocks: Block[];
}

/** A message as Slack sends it. */
export interface Wire {
  ts: string;
  text: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  username?: string;
  thread_ts?: string;
  latest_reply?: string;
  blocks?: Block[];
  files?: { id: string }[];
  edited?: { user?: string; ts: string };
  [field: string]: unknown;
}

export interface Stored {
  wire: Wire;
  /** Set for what the bot posted. */
  post?: { notified: string[]; edits: number; fileIds: string[] };
  isPinned?: boolean;
  reactions?: string[];
}

export interface Channel {
  id: string;
  name: string;
  isPrivate: boolean;
  isArchived: boolean;
  topic: string;
  members: Set<string>;
  /** By time, oldest first, thread replies included. */
  messages: Map<string, Stored>;
}

/** The channels and their messages, as JSON can hold them. Files are left out. */
export interface SavedWorkspace {
  serial: number;
  lastMicroseconds: number;
  channels: (Omit<Channel, 'members' | 'messages'> & { members: string[]; messages: Stored[] })[];
}

/** Thrown with Slack's error code. `detail` marks a call as malformed, which no correct client sends. */
export class Refusal extends Error {
  readonly detail?: string;

  constructor(code: string, detail?: string) {
    super(code);
    this.detail = detail;
  }
}

export class Workspace {
  readonly channels = new Map<string, Channel>();
  readonly names = new Map<string, Channel>();
  readonly files = new Map<string, { name: string; bytes: Uint8Array }>();
  origin = '';
  pageSize = 999;
  private readonly emit: (event: object) => void;
  private lastMicroseconds = 0;
  private serial = 0;

  constructor(emit: (event: object) => void) {
    this.emit = emit;
  }

  save(): SavedWorkspace {
    const channels = [...this.channels.values()].map((channel) => ({
      ...channel,
      members: [...channel.members],
      messages: [...channel.messages.values()],
    }));
    return { serial: this.serial, lastMicroseconds: this.lastMicroseconds, channels };
  }

  /** Later ids and times follow on from the saved ones, whatever the clock says. */
  restore({ serial, lastMicroseconds, channels }: SavedWorkspace): void {
    this.serial = serial;
    this.lastMicroseconds = lastMicroseconds;
    for (const saved of channels) {
      const messages = new Map(saved.messages.map((stored) => [stored.wire.ts, stored]));
      const channel = { ...saved, members: new Set(saved.members), messages };
      this.channels.set(channel.id, channel);
      this.names.set(channel.name, channel);
    }
  }

  id(prefix: string): string {
    this.serial += 1;
    return prefix + String(this.serial).padStart(9, '0');
  }

  now(): string {
    this.lastMicroseconds = Math.max(this.lastMicroseconds + 1, Date.now() * 1000);
    return String(this.lastMicroseconds).replace(/\d{6}$/, '.$&');
  }

  createChannel(name: string, isPrivate: boolean, members: string[]): Channel {
    if (this.names.has(name)) throw new Refusal('name_taken');
    const id = this.id('C');
    const channel = {
      id,
      name,
      isPrivate,
      isArchived: false,
      topic: '',
      members: new Set(members),
      messages: new Map(),
    };
    this.channels.set(id, channel);
    this.names.set(name, channel);
    return channel;
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Refusal('channel_not_found');
    return channel;
  }

  message(channel: string, ts: string): Stored {
    const stored = this.channel(channel).messages.get(ts);
    if (!stored) throw new Refusal('message_not_found');
    return stored;
  }

  add(channel: Channel, fields: Partial<Wire>, post?: Stored['post']): Stored {
    const stored = { wire: { type: 'message', text: '', ...fields, ts: this.now() }, post };
    channel.messages.set(stored.wire.ts, stored);
    const parent = channel.messages.get(fields.thread_ts ?? '')?.wire;
    if (parent) Object.assign(parent, { thread_ts: parent.ts, latest_reply: stored.wire.ts });
    this.announce(channel, stored.wire);
    return stored;
  }

  change(channel: Channel, stored: Stored, fields: Partial<Wire>): void {
    const previous_message = stored.wire;
    stored.wire = { ...previous_message, ...fields };
    const change = { subtype: 'message_changed', hidden: true, message: stored.wire, previous_message };
    this.announce(channel, { ...change, ts: this.now() });
  }

  announce(channel: Channel, fields: { ts: string }): void {
    if (!channel.members.has(BOT.user)) return;
    const channel_type = channel.isPrivate ? 'group' : 'channel';
    this.emit({ ...fields, type: 'message', channel: channel.id, channel_type, event_ts: fields.ts });
  }

  store(name: string, bytes: Uint8Array): string {
    const id = this.id('F');
    this.files.set(id, { name, bytes });
    return id;
  }

  describeFile(id: string): { id: string; [field: string]: unknown } {
    const file = this.files.get(id);
    if (!file) throw new Refusal('file_not_found', id);
    const url_private_download = `${this.origin}/files/${id}`;
    return { id, name: file.name, title: file.name, size: file.bytes.length, mode: 'hosted', url_private_download };
  }
}
