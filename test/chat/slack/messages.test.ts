import { expect, test } from 'vitest';
import { toMarkdown } from '../../../src/chat/slack/from-mrkdwn.ts';
import { note } from '../../../src/views/card.ts';
import { connected, loopback } from './connected.ts';

const bytes = new TextEncoder().encode('żółć');

test.each([
  ['*bold* _soft_ ~gone~ 2*3*4', '**bold** _soft_ ~~gone~~ 2*3*4'],
  ['a &amp;lt; b &lt;@U1&gt; &amp; c', 'a &lt; b <@U1> & c'],
  ['<@U1> in <#C1|book-critic> <!here>', '@name-of-U1 in #book-critic @here'],
  ['<https://a.example/?x=1&amp;y=2|the source>', '[the source](https://a.example/?x=1&y=2)'],
  ['<http://notes.md|notes.md> <mailto:a@b.example|a@b.example>', 'notes.md a@b.example'],
  ['<https://a.example/~a~/:x:/*b*>', 'https://a.example/~a~/:x:/*b*'],
  ['run ```a *b*``` and `*c* :x:`', 'run \n```\na *b*\n```\n and `*c* :x:`'],
  ['• one\n&gt; two', '- one\n> two'],
  [':+1::skin-tone-3: :our_own: :constructor: 12:100:5', '👍🏼 :our_own: :constructor: 12:100:5'],
])('Slack’s %j becomes plain Markdown', (slack, markdown) => {
  expect(toMarkdown(slack, (id) => `name-of-${id}`)).toBe(markdown);
});

test('every shape of reply is heard in arrival order, and history tells the same', async () => {
  const { slack, chat, channel, heard } = await connected();
  const sender = { name: 'critic', emoji: '🧐' };
  const question = await chat.post({ channel, key: 'q', card: note('Cut A & B?'), sender });
  const { cursor } = await chat.history(channel, undefined);
  slack.say(channel, 'yes', { thread: question.id });
  slack.say(channel, 'plain');
  slack.broadcast(channel, question.id, 'both');
  slack.forward(channel, question, 'see this');
  slack.say(channel, '', { files: [{ name: 'Untitled.txt', bytes }] });

  const parent = { id: question.id, text: 'Cut A & B?' };
  const expected = [
    { text: 'yes', parent, author: { id: slack.owner, name: 'Owner' } },
    { text: 'plain' },
    { text: 'both', parent },
    { text: 'see this\n\n> Forwarded from critic:\n> Cut A & B?' },
    { text: '', files: [{ name: 'Untitled.txt', sizeBytes: bytes.length }] },
  ];
  await expect.poll(() => heard).toMatchObject(expected);
  expect(await heard[4]?.files[0]?.download()).toEqual(bytes);

  slack.shortenPages(2);
  const missed = await chat.history(channel, cursor);
  expect(missed.messages).toMatchObject(expected);
  expect(missed.messages.map(({ id }) => id)).toEqual(heard.map(({ id }) => id));
  expect(await chat.history(channel, missed.cursor)).toEqual({ messages: [], cursor: missed.cursor });
});

test('apps, notices, link previews and the bot’s own files are not people speaking', async () => {
  const { slack, chat, channel, heard } = await connected();
  const link = slack.say(channel, 'a link');
  slack.workspace.change(slack.workspace.channel(channel), slack.workspace.message(channel, link), { attachments: [] });
  slack.sayRaw(channel, { text: 'with the owner’s token', app_id: 'A1' });
  slack.sayRaw(channel, { text: 'a reminder', user: 'USLACKBOT' });
  slack.renameChannel(channel, 'novel');
  await chat.post({ channel, key: 'k', card: { ...note('Report'), files: [{ name: 'a.txt', bytes }] } });
  slack.say(channel, 'last');
  await expect.poll(() => heard).toMatchObject([{ text: 'a link' }, { text: 'last' }]);
  expect((await chat.history(channel, '0')).messages).toMatchObject([{ text: 'a link' }, { text: 'last' }]);
});

test('history finds a reply under a message that 900 others have buried, in one call for the channel', async () => {
  const { slack, chat, channel } = await connected();
  await chat.close();
  const thread = slack.say(channel, 'old');
  for (let count = 0; count < 900; count++) slack.sayAsBot(channel, 'Your turn');
  const { cursor } = await chat.history(channel, undefined);
  slack.say(channel, 'late', { thread });
  slack.calls.clear();
  expect((await chat.history(channel, cursor)).messages).toMatchObject([{ text: 'late', parent: { id: thread } }]);
  expect(slack.calls.get('conversations.history')).toBe(1);
});

test('a first start replays no thread reply, even one newer than every channel message', async () => {
  const { slack, chat, channel } = await connected();
  const thread = slack.say(channel, 'old');
  slack.say(channel, 'newer');
  slack.say(channel, 'newest', { thread });
  const { cursor } = await chat.history(channel, undefined);
  expect((await chat.history(channel, cursor)).messages).toEqual([]);
});

test('a reply arrives although its author’s name and its parent cannot be read', async () => {
  const { slack, chat, channel, heard } = await connected();
  const { id } = await chat.post({ channel, key: 'q', card: note('Cut?') });
  slack.failCall('users.info', 'server-error');
  slack.failCall('conversations.replies', 'rate-limit');
  slack.say(channel, 'yes', { thread: id, user: slack.stranger });
  await expect.poll(() => heard).toMatchObject([{ text: 'yes', author: { name: slack.stranger }, parent: { id } }]);
});

test('a download is refused for a file on another server, and for Slack’s sign-in page', async () => {
  const { slack, channel, heard } = await connected();
  const other = await loopback();
  slack.sayRaw(channel, { files: [other.workspace.describeFile(other.workspace.store('elsewhere.txt', bytes))] });
  slack.say(channel, '', { files: [{ name: 'here.txt', bytes }] });
  await expect.poll(() => heard).toHaveLength(2);
  await expect(heard[0]?.files[0]?.download()).rejects.toThrow('not stored in Slack');
  slack.scopes.delete('files:read');
  await expect(heard[1]?.files[0]?.download()).rejects.toThrow('files:read');
});
