import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { Answer, ChatDriver, SeenForm, SeenPost } from './chat-driver.ts';

interface Entry {
  place: string;
  rows: { label: string; text: string }[];
}

export interface TerminalDriver extends ChatDriver {
  /** Everything that the bot has printed. */
  transcript(): string;
}

const ROW = /^(\(to you\)|\S*)( {3,})(\S.*?)( {3,})(.*)$/;

/**
 * Types into a bot's `input` and reads its `output`, as a person would. A terminal has one user and shows less than
 * a chat: an edit is a further post with `edits: 1`, and pins and reactions are never seen. What it cannot do throws.
 */
export function createTerminalDriver(options: { input: Writable; output: Readable; owner?: string }): TerminalDriver {
  const { input, output, owner = 'you' } = options;
  const entries: Entry[] = [];
  let transcript = '';
  let unread = '';
  let textColumn = Number.POSITIVE_INFINITY;
  let hasEnded = false;
  let isFormOpen = false;
  let messageCount = 0;
  /** One for each answer that is due, in order. */
  const waiting: { resolve(index: number): void; reject(error: Error): void }[] = [];

  function readLine(line: string): void {
    const lastRow = entries.at(-1)?.rows.at(-1);
    if (lastRow && line.length >= textColumn && line.slice(0, textColumn).trim() === '') {
      lastRow.text += `\n${line.slice(textColumn)}`;
      return;
    }
    const [, place, , label, , text = ''] = ROW.exec(line) ?? [];
    if (label === undefined) return;
    textColumn = line.length - text.length;
    if (place) entries.push({ place, rows: [] });
    entries.at(-1)?.rows.push({ label, text });
    // A promise continues only after the rest of this chunk, which holds the rest of the entry, has been read.
    if (place === '(to you)' || place === '(form)') waiting.shift()?.resolve(entries.length - 1);
  }

  output.setEncoding('utf8');
  output.on('data', (chunk: string) => {
    transcript += chunk;
    const lines = (unread + chunk).split('\n');
    unread = lines.pop() ?? '';
    for (const line of lines) readLine(line);
  });
  const noAnswer = () => new Error(`The bot ended without an answer:\n${transcript}`);
  output.on('close', () => {
    hasEnded = true;
    for (const { reject } of waiting.splice(0)) reject(noAnswer());
  });
  // A bot that was killed no longer reads.
  input.on('error', () => input.destroy());

  /** The rows of the entry's first card. */
  function rowsOf(index: number): Entry['rows'] {
    const rows = entries[index]?.rows ?? [];
    const next = rows.findIndex(({ label }, position) => position > 0 && label === 'turnbot');
    return next < 0 ? rows : rows.slice(0, next);
  }

  function seenPost(index: number): SeenPost {
    const [first, ...rest] = rowsOf(index);
    const text = first?.text ?? '';
    const paths = rest.filter(({ label }) => label === 'file').map((row) => row.text);
    return {
      id: String(index),
      sender: first?.label ?? '',
      text: text.replace(/^\(edited\) /, ''),
      notified: /^@\S+ /.test(text) ? [owner] : [],
      buttons: rest.filter(({ label }) => label.startsWith('/press ')).map((row) => row.text.slice(1, -1)),
      files: paths.map((path) => ({ name: basename(path), bytes: new Uint8Array(readFileSync(path)) })),
      isPinned: false,
      edits: text.startsWith('(edited) ') ? 1 : 0,
    };
  }

  function seenForm(index: number): SeenForm {
    const rows = rowsOf(index);
    const fields = rows.flatMap(({ label, text }, position) => {
      if (label !== 'field') return [];
      const [, name = '', fieldLabel = ''] = /^(.*?): (.*)$/.exec(text) ?? [];
      const next = rows[position + 1];
      return [{ name, label: fieldLabel, ...(next?.label === 'now' && { value: next.text }) }];
    });
    return { title: rows[0]?.text ?? '', fields };
  }

  function type(lines: string[], user = owner): void {
    if (user !== owner) unsupported('a second user');
    if (isFormOpen) {
      isFormOpen = false;
      waiting.push({ resolve: () => undefined, reject: () => undefined });
      input.write('/cancel\n');
    }
    for (const line of lines) input.write(`${line.replaceAll('\n', ' \\\n')}\n`);
  }

  async function ask(lines: string[], user: string | undefined): Promise<Answer> {
    if (hasEnded) throw noAnswer();
    const sentAt = performance.now();
    // Typing is queued so that the answer is awaited before an in-process bot can give it.
    const index = await new Promise<number>((resolve, reject) => {
      input.cork();
      process.nextTick(() => input.uncork());
      type(lines, user);
      waiting.push({ resolve, reject });
    });
    isFormOpen = entries[index]?.place === '(form)';
    return { ...seenPost(index), form: isFormOpen ? seenForm(index) : undefined, ackMs: performance.now() - sentAt };
  }

  return {
    platform: 'terminal',
    env: { TURNBOT_OWNERS: owner },
    owner,
    stranger: 'stranger',
    transcript: () => transcript,
    channel(team, agent) {
      const id = agent === undefined ? team : `${team}-${agent}`;
      const lists = entries.filter(({ place }) => place === '(channels)');
      return lists.some(({ rows }) => rows[0]?.text.split(' ').includes(`#${id}`)) ? id : undefined;
    },
    posts: (channel) => entries.flatMap(({ place }, index) => (place === `#${channel}` ? [seenPost(index)] : [])),
    command: (channel, line, as) => ask([`#${channel} /turn ${line}`], as?.user),
    async press(_channel, post, label, as) {
      const row = rowsOf(Number(post.id)).find((other) => other.label.startsWith('/') && other.text === `[${label}]`);
      if (!row) throw new Error(`No button "${label}" on: ${post.text}`);
      return ask([row.label], as?.user);
    },
    submit(form, answers, as) {
      isFormOpen = false;
      const lines = form.fields.map(({ name }) => answers[name] ?? '');
      return ask(lines, as?.user);
    },
    say(channel, text, as) {
      if (as?.thread || as?.files) unsupported('threads and uploads');
      type([`#${channel} ${text}`], as?.user);
      return `typed-${++messageCount}`;
    },
    shortcut: async () => unsupported('shortcuts'),
    editMessage: () => unsupported('editing'),
    reactions: () => unsupported('reactions'),
    close: async () => void input.end(),
  };
}

function unsupported(what: string): never {
  throw new Error(`The terminal chat does not have ${what}.`);
}
