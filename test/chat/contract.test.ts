import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createDiscordChat } from '../../src/chat/discord/chat.ts';
import { Outbox } from '../../src/chat/outbox.ts';
import {
  type Chat,
  ChatError,
  type Invocation,
  type Listener,
  type Message,
  type Post,
  type VerbSpec,
} from '../../src/chat/port.ts';
import { createSlackChat } from '../../src/chat/slack/chat.ts';
import { createTerminalChat } from '../../src/chat/terminal/chat.ts';
import { type Card, code, type Form, note, strong } from '../../src/views/card.ts';
import type { ChatDriver } from '../support/chat-driver.ts';
import { startDiscord } from '../support/discord/server.ts';
import { startSlack } from '../support/slack/server.ts';
import { createTerminalDriver } from '../support/terminal-driver.ts';

type Failure = 'rate-limit' | 'server-error' | 'lost-response';
type Driver = ChatDriver & {
  failNext?(kind: Failure): void;
  deleteChannel?(id: string): void;
  unacknowledged?(): number;
};

const verbs: VerbSpec[] = ['status', 'assign'].map((name) => ({ name, description: name, options: [] }));
const form: Form = {
  id: 'assign',
  title: 'Assign',
  fields: [
    { name: 'agent', label: 'Agent', kind: 'choice', choices: ['critic', 'tłumacz'] },
    { name: 'text', label: 'Order', kind: 'text', value: 'Read' },
  ],
};
const buttons = [{ label: 'Wake', action: 'wake tłumacz' }];
const sender = { name: 'tłumacz', emoji: '🌍' };
const log = () => undefined;

const platforms: Record<string, (stateDir: string) => Promise<{ chat: Chat; driver: Driver; ready?(): void }>> = {
  async slack() {
    const driver = await startSlack();
    const { SLACK_BOT_TOKEN: botToken = '', SLACK_APP_TOKEN: appToken = '', SLACK_API_URL: apiUrl } = driver.env;
    return { driver, chat: createSlackChat({ botToken, appToken, apiUrl, slash: '/turn', verbs, log }) };
  },
  async discord(stateDir) {
    const driver = await startDiscord();
    const { DISCORD_TOKEN: token = '', DISCORD_API_URL: apiUrl } = driver.env;
    return { driver, chat: createDiscordChat({ token, apiUrl, verbs, stateDir, log }) };
  },
  async terminal() {
    const streams = { input: new PassThrough(), output: new PassThrough() };
    const driver = createTerminalDriver(streams);
    const chat = createTerminalChat({ ...streams, user: { id: driver.owner, name: 'Ada' }, onEnd: () => undefined });
    return { driver, chat, ready: chat.ready.bind(chat) };
  },
};

describe.each(Object.entries(platforms))('the %s chat', (platform, open) => {
  let chat: Chat;
  let driver: Driver;
  let stateDir: string;
  /** Answers wait for it. */
  let working = Promise.resolve();
  const messages: Message[] = [];
  const invocations: Invocation[] = [];
  const listener: Listener = {
    message: (message) => void messages.push(message),
    invoke(invocation) {
      invocations.push(invocation);
      const { input } = invocation;
      const verb = (input.kind === 'text' && input.text) || (input.kind === 'options' && input.verb);
      if (verb === 'assign') return { kind: 'form', form };
      const card = { ...note(`Got ${verb || input.kind}`), buttons };
      return { kind: 'answer', answer: () => working.then(() => [card]) };
    },
    complete: () => [],
    connection: () => undefined,
  };

  beforeAll(async () => {
    stateDir = mkdtempSync(join(tmpdir(), 'tb-'));
    const opened = await open(stateDir);
    ({ chat, driver } = opened);
    await chat.connect(listener);
    opened.ready?.();
  });
  afterAll(async () => {
    await chat.close();
    await driver.close();
    rmSync(stateDir, { recursive: true });
  });

  const ensure = (agent: string, known?: string) =>
    chat.ensureChannel({ team: 'book', agent, known, topic: 'A topic', owners: [driver.owner, 'elsewhere'] });
  const newChannel = () => ensure(`agent${randomUUID().slice(0, 8)}`);
  const newPost = (channel: string, card: Card, rest?: Partial<Post>) => ({
    channel,
    key: randomUUID(),
    card,
    ...rest,
  });
  const texts = (channel: string) => driver.posts(channel).map(({ text }) => text);
  const heardIn = (channel: string) => messages.filter((message) => message.channel === channel);

  async function seen(channel: string, count = 1) {
    await expect.poll(() => driver.posts(channel).length).toBe(count);
    return driver.posts(channel);
  }

  function newOutbox(restoreChannel: (channel: string) => Promise<string> = newChannel) {
    const outbox = new Outbox({ chat, restoreChannel, log });
    onTestFinished(() => outbox.close());
    return outbox;
  }

  test('finds the same channel again, with or without its id', async () => {
    const channel = await ensure('tłumacz');
    await expect.poll(() => driver.channel('book', 'tłumacz')).toBe(channel);
    expect([await ensure('tłumacz'), await ensure('tłumacz', channel)]).toEqual([channel, channel]);
    expect([await chat.findChannel(channel), await chat.findChannel('nowhere')]).toEqual([channel, undefined]);
  });

  test("shows a post under its sender's name, with its text taken literally", async () => {
    const channel = await newChannel();
    const literal = '*a* _b_ `c` <d> &amp; [e](f) żółć';
    await chat.post(newPost(channel, { lines: [[strong('Done'), ' ', code('a1b2c3d')], [literal]] }, { sender }));
    expect(await seen(channel)).toMatchObject([{ sender: 'tłumacz', text: `Done a1b2c3d\n${literal}`, notified: [] }]);
  });

  test('notifies only those whom a post mentions, whatever its text says', async () => {
    const channel = await newChannel();
    const bait = `<!channel> <!here> <!everyone> @everyone @here @channel <@${driver.stranger}> <@${driver.owner}>`;
    const link = { kind: 'link', text: bait, url: `https://example.com/>${bait}` } as const;
    const card = { lines: [[bait], [strong(bait), code(`\`${bait}`), link]], body: `${bait}\n\`\`\`\n${bait}` };
    await chat.post(newPost(channel, card, { sender }));
    await chat.post(newPost(channel, card));
    await chat.post(newPost(channel, card, { mentions: [driver.owner, 'elsewhere'] }));
    expect((await seen(channel, 3)).map(({ notified }) => notified)).toEqual([[], [], [driver.owner]]);
  });

  test('carries the longest post that it promises, however much escaping it needs', async () => {
    const channel = await newChannel();
    const [line, body] = ['*'.repeat(chat.maxChars), '&'.repeat(chat.maxChars)];
    await chat.post(newPost(channel, note(line), { mentions: [driver.owner] }));
    await chat.post(newPost(channel, { lines: [], body }, { sender }));
    const [first, second] = await seen(channel, 2);
    expect([first?.text.replace(/[^*]/g, ''), second?.text.replace(/[^&]/g, '')]).toEqual([line, body]);
  });

  test('finds a post by its key, and only if it went out', async () => {
    const channel = await newChannel();
    const post = newPost(channel, note('Once'), { sender });
    const message = await chat.post(post);
    const next = newPost(channel, note('Next'));
    const nextMessage = await chat.post(next);
    const found = await chat.findPosts(channel, [post, { ...post, key: `${post.key}~2` }, next]);
    expect(Object.fromEntries(found)).toEqual({ [post.key]: message, [next.key]: nextMessage });
  });

  test('edits a post without notifying, and pins it', async () => {
    const channel = await newChannel();
    const message = await chat.post(newPost(channel, { ...note('Stalled'), buttons }));
    await chat.edit(message, note('Resolved @everyone <!here>'));
    await chat.pin(message);
    await expect
      .poll(() => driver.posts(channel).findLast(({ edits }) => edits > 0))
      .toMatchObject({ text: 'Resolved @everyone <!here>', buttons: [], notified: [] });
  });

  test("hears a person's messages in order, and never its own", async () => {
    const channel = await newChannel();
    await chat.post(newPost(channel, note('Mine'), { sender }));
    driver.say(channel, 'a < b & żółć\nsecond line');
    driver.say(channel, 'more');
    await expect.poll(() => heardIn(channel).map(({ text }) => text)).toEqual(['a < b & żółć\nsecond line', 'more']);
    const [first, second] = heardIn(channel);
    expect(first?.author.id).toBe(driver.owner);
    expect(first?.id).not.toBe(second?.id);
    expect(Number(first?.cursor)).toBeLessThanOrEqual(Number(second?.cursor));
  });

  test('answers a command privately, and a button brings back its action', async () => {
    const channel = await newChannel();
    const answer = await driver.command(channel, 'status');
    expect(answer).toMatchObject({ text: 'Got status', buttons: ['Wake'] });
    expect(await driver.press(channel, answer, 'Wake')).toMatchObject({ text: 'Got button' });
    expect(texts(channel)).toEqual([]);

    await chat.post(newPost(channel, { ...note('Held'), buttons }, { sender }));
    for (const post of await seen(channel)) await driver.press(channel, post, 'Wake');
    const pressed = { channel, user: { id: driver.owner }, input: { kind: 'button', action: 'wake tłumacz' } };
    expect(invocations.slice(-2)).toMatchObject([pressed, pressed]);
    expect(new Set(invocations.map(({ id }) => id)).size).toBe(invocations.length);
  });

  test('opens a form, and brings back its answers with the channel where it began', async () => {
    const channel = await newChannel();
    const opened = (await driver.command(channel, 'assign')).form;
    expect(opened).toMatchObject({ title: 'Assign', fields: [{ name: 'agent' }, { name: 'text', value: 'Read' }] });
    const answers = { agent: 'tłumacz', text: 'One\n\ntwo' };
    expect(opened && (await driver.submit(opened, answers))).toMatchObject({ text: 'Got form' });
    expect(invocations.at(-1)).toMatchObject({ channel, input: { kind: 'form', id: 'assign', answers } });
  });

  test('delivers a text that is too long for three posts as a file', async () => {
    const channel = await newChannel();
    const body = 'żółć\n'.repeat(chat.maxChars);
    await newOutbox().post(newPost(channel, { lines: [], body }, { sender }));
    const attached = () => driver.posts(channel).flatMap(({ files }) => files);
    await expect.poll(() => attached().map(({ bytes }) => new TextDecoder().decode(bytes))).toEqual([body]);
  });

  describe.skipIf(platform === 'terminal')('over a network', () => {
    test.each<Failure>(['rate-limit', 'server-error', 'lost-response'])(
      'posts once and in order after a %s',
      async (kind) => {
        const channel = await newChannel();
        const outbox = newOutbox();
        driver.failNext?.(kind);
        for (const text of ['1', '2', '3'])
          void outbox.post(newPost(channel, note(text), text === '2' ? {} : { sender }));
        await outbox.idle();
        expect(texts(channel)).toEqual(['1', '2', '3']);
      },
    );

    test.each([sender, undefined])('sends nothing once the lead is lost on the way, as %j', async (sender) => {
      const channel = await newChannel();
      const files = [{ name: 'a.txt', bytes: Uint8Array.of(1, 2, 3) }];
      const lost = () => Promise.reject(new Error('No longer leads'));
      for (const card of [note('Late'), { ...note('Late'), files }]) {
        await expect(chat.post(newPost(channel, card, { sender }), lost)).rejects.toThrow(ChatError);
      }
      await chat.post(newPost(channel, { ...note('Żółć'), files }, { sender }), () => Promise.resolve());
      expect(await seen(channel)).toMatchObject([{ text: 'Żółć', files }]);
    });

    test('acknowledges a command while its answer is still being worked out', async () => {
      const channel = await newChannel();
      let finish = (): void => undefined;
      working = new Promise((resolve) => {
        finish = resolve;
      });
      const answer = driver.command(channel, 'status');
      expect(driver.unacknowledged?.()).toBe(1);
      await expect.poll(() => driver.unacknowledged?.()).toBe(0);
      finish();
      expect((await answer).text).toBe('Got status');
    });

    test('finds an edit in history, once, and under the name that it had live', async () => {
      const channel = await newChannel();
      const id = driver.say(channel, 'in 1998');
      const { cursor } = await chat.history(channel, undefined);
      driver.editMessage(channel, id, 'in 1989');
      await expect.poll(() => heardIn(channel)).toMatchObject([{ id }, { id, edit: expect.any(String) }]);
      const missed = await chat.history(channel, cursor);
      expect(missed.messages).toMatchObject([{ id, text: 'in 1989', edit: heardIn(channel)[1]?.edit }]);
      expect((await chat.history(channel, missed.cursor)).messages).toEqual([]);
    });

    test('goes on in a new channel when one is deleted', async () => {
      const gone = await ensure('typesetter');
      const message = await chat.post(newPost(gone, note('Before')));
      driver.deleteChannel?.(gone);
      const outbox = newOutbox((known) => ensure('typesetter', known));
      const after = await outbox.post(newPost(gone, note('After'), { sender }));
      expect(texts(after?.channel ?? '')).toEqual(['After']);
      expect(await outbox.edit(message, note('Edited'))).toBe('gone');
    });

    test('replays nothing at first, then finds in history what it heard live, and reacts to it', async () => {
      const channel = await newChannel();
      driver.say(channel, 'old');
      const start = await chat.history(channel, undefined);
      expect(start.messages).toEqual([]);

      const id = driver.say(channel, 'new');
      await expect.poll(() => heardIn(channel).length).toBe(2);
      const live = { channel, id: heardIn(channel)[1]?.id ?? '' };
      const later = await chat.history(channel, start.cursor);
      expect(later.messages).toMatchObject([{ ...live, text: 'new' }]);
      expect((await chat.history(channel, later.cursor)).messages).toEqual([]);

      for (const reaction of ['recorded', 'recorded', 'read'] as const) await chat.react(live, reaction);
      expect(driver.reactions(channel, id)).toEqual(['recorded', 'read']);
    });
  });
});
