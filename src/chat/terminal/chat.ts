import { randomUUID } from 'node:crypto';
import { type Card, note } from '../../views/card.ts';
import type { ChannelWish, Chat, Found, Input, Listener, MessageRef, Person, Post } from '../port.ts';
import { Channels } from './channels.ts';
import { OpenForm } from './form.ts';
import { oneLine, type Row, renderEntry } from './render.ts';
import { type Display, type Keyboard, Screen } from './screen.ts';
import { Transcript } from './transcript.ts';
import { readTypedLine } from './typed-line.ts';

interface TerminalOptions {
  input: Keyboard;
  output: Display;
  user: Person;
  /** Called once, when input has ended and its last command is answered. */
  onEnd(hasHadInput: boolean): void;
}

export interface TerminalChat extends Chat {
  /** Call once the channels exist. No line is handled before. */
  ready(): void;
}

const PRIVATE = '(to you)';
const NARROWEST_COLUMN = '(channels)'.length;

export function createTerminalChat(options: TerminalOptions): TerminalChat {
  return new Terminal(options);
}

class Terminal implements TerminalChat {
  readonly platform = 'terminal';
  readonly maxChars = 20_000;
  readonly #options: TerminalOptions;
  readonly #screen: Screen;
  readonly #channels = new Channels();
  readonly #transcript = new Transcript();
  #listener: Listener | undefined;
  #state: 'starting' | 'waiting' | 'handling' | 'ended' = 'starting';
  #form: OpenForm | undefined;
  #cursor = 0;
  #hasHadInput = false;

  constructor(options: TerminalOptions) {
    this.#options = options;
    this.#screen = new Screen(options.input, options.output, () => void this.#handleLines());
  }

  async connect(listener: Listener): Promise<void> {
    this.#listener = listener;
    listener.connection(true);
    this.#screen.open();
    void this.#handleLines();
  }

  async close(): Promise<void> {
    this.#listener = undefined;
    this.#screen.close();
  }

  ready(): void {
    if (this.#state !== 'starting') return;
    this.#state = 'waiting';
    this.#announce(this.#channels.ids);
    void this.#handleLines();
  }

  async ensureChannel(wish: ChannelWish): Promise<string> {
    const before = this.#channels.ids;
    const id = this.#channels.ensure(wish);
    if (this.#state !== 'starting' && !before.includes(id)) this.#announce([id]);
    return id;
  }

  async findChannel(name: string): Promise<string | undefined> {
    return this.#channels.find(name);
  }

  async post({ channel, key, card, sender, mentions }: Post): Promise<MessageRef> {
    const { user, output } = this.#options;
    const { message, rows } = this.#transcript.add(channel, sender?.name ?? 'turnbot', card, key);
    if (rows[0] && mentions?.includes(user.id)) {
      rows[0].text = `@${oneLine(user.name).replaceAll(' ', '-')} ${rows[0].text}`;
      if (output.isTTY) output.write('\u0007');
    }
    this.#print(`#${channel}`, rows);
    return message;
  }

  async findPosts(channel: string, posts: Post[]): Promise<Found> {
    const found: Found = new Map();
    for (const { key } of posts) {
      const message = this.#transcript.find(channel, key);
      if (message) found.set(key, message);
    }
    return found;
  }

  async edit(message: MessageRef, card: Card): Promise<void> {
    this.#print(`#${message.channel}`, this.#transcript.edit(message, card));
  }

  async pin(message: MessageRef): Promise<void> {
    this.#transcript.pin(message);
  }

  async react(): Promise<void> {
    // A line for every reaction would drown the transcript.
  }

  async history(_channel: string, after: string | undefined): Promise<{ messages: []; cursor: string }> {
    return { messages: [], cursor: after ?? this.#nextCursor() };
  }

  /** From the clock, so that cursors keep growing across restarts. */
  #nextCursor(): string {
    this.#cursor = Math.max(this.#cursor + 1, Date.now());
    return String(this.#cursor);
  }

  #announce(ids: string[]): void {
    this.#print('(channels)', [{ label: 'turnbot', text: ids.map((id) => `#${id}`).join(' ') }]);
  }

  #print(place: string, rows: Row[]): void {
    if (rows.length === 0) return;
    const { isTTY, columns } = this.#options.output;
    const layout = {
      placeWidth: Math.max(NARROWEST_COLUMN, ...this.#channels.ids.map((id) => id.length + 1)),
      labelWidth: Math.max(NARROWEST_COLUMN, ...this.#channels.agents.map((name) => name.length)),
      hasColour: Boolean(isTTY && this.#options.output.hasColors?.()),
      columns: isTTY ? columns : undefined,
    };
    this.#screen.print(renderEntry({ place, rows }, layout));
  }

  #tell(text: string): void {
    this.#print(PRIVATE, [{ label: 'turnbot', text }]);
  }

  async #handleLines(): Promise<void> {
    if (this.#state !== 'waiting') return;
    this.#state = 'handling';
    while (this.#listener) {
      const line = this.#screen.takeLine();
      if (line === undefined) break;
      this.#hasHadInput = true;
      await this.#handle(line, this.#listener).catch((error) => this.#tell(`That did not work. ${error}`));
    }
    this.#state = 'waiting';
    if (!this.#listener || !this.#screen.hasEnded) return;
    this.#state = 'ended';
    if (this.#form) this.#tell('The input ended before the form was complete, so nothing was sent.');
    this.#options.onEnd(this.#hasHadInput);
  }

  async #handle(line: string, listener: Listener): Promise<void> {
    if (this.#form) return this.#fillIn(this.#form, line, listener);
    const typed = readTypedLine(line, this.#channels);
    if (typed.kind === 'blank') return;
    if (typed.kind === 'hint') return this.#tell(typed.text);
    if (typed.kind === 'press') {
      const button = this.#transcript.button(typed.number);
      if (!button) return this.#tell(`There is no button ${typed.number} now.`);
      return this.#invoke(button.channel, { kind: 'button', action: button.action }, listener);
    }
    const { channel, text } = typed;
    this.#channels.address(channel);
    if (typed.kind === 'command') return this.#invoke(channel, { kind: 'text', text }, listener);
    const author = this.#options.user;
    listener.message({ channel, id: randomUUID(), author, text, files: [], cursor: this.#nextCursor() });
  }

  async #invoke(channel: string, input: Input, listener: Listener): Promise<void> {
    const response = listener.invoke({ id: randomUUID(), user: this.#options.user, channel, input });
    if (response.kind === 'form') {
      const form = new OpenForm(response.form, channel);
      this.#print('(form)', form.overview());
      return this.#ask(form, listener);
    }
    const cards = await response.answer();
    const shown = cards.length > 0 ? cards : [note('Done.')];
    const rows = shown.flatMap((card) => this.#transcript.add(channel, 'turnbot', card).rows);
    this.#print(PRIVATE, rows);
  }

  async #fillIn(form: OpenForm, line: string, listener: Listener): Promise<void> {
    this.#form = undefined;
    if (line.trim().toLowerCase() === '/cancel') return this.#tell('Nothing was sent.');
    if (!form.answer(line)) this.#tell('That is no answer to this field. /cancel leaves the form.');
    return this.#ask(form, listener);
  }

  async #ask(form: OpenForm, listener: Listener): Promise<void> {
    const question = form.question();
    if (!question) {
      return this.#invoke(form.channel, { kind: 'form', id: form.form.id, answers: form.answers }, listener);
    }
    this.#form = form;
    this.#print('(question)', [question]);
  }
}
