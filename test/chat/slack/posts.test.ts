import { expect, test } from 'vitest';
import { iconName } from '../../../src/chat/slack/emoji.ts';
import { toSections } from '../../../src/chat/slack/to-mrkdwn.ts';
import { type Card, code, note, plainText, strong } from '../../../src/views/card.ts';
import { connected } from './connected.ts';

test.each([
  ['🧐', ':face_with_monocle:'],
  ['✍️', ':writing_hand:'],
  ['✍🏽', ':writing_hand:'],
  ['🕵️', ':sleuth_or_spy:'],
  ['⚖', ':scales:'],
  ['no emoji', ':robot_face:'],
])('the icon %s is sent as %s', (emoji, name) => {
  expect(iconName(emoji)).toBe(name);
});

test('a body’s Markdown becomes mrkdwn, except inside code', () => {
  const body =
    '# Report\n- **weak** *opening*, ~~cut~~ [source](https://a.example/x)\n```js\na **b** < c\n```\n`**d**`';
  expect(toSections(body)).toEqual([
    '*Report*\n• *weak* _opening_, ~cut~ <https://a.example/x|source>\n```\na **b** &lt; c\n```\n`**d**`',
  ]);
});

test('the notification text holds the mention and the whole message, and a plain card has no blocks', async () => {
  const { slack, chat, channel } = await connected();
  const lines = [[strong('Done'), ' · ', code('a1b2c3d')]];
  const mentions = [slack.owner, '123456789012345678'];
  const plain = await chat.post({ channel, key: 'a', card: { lines } });
  const rich = await chat.post({ channel, key: 'b', card: { lines, body: 'A & B' }, mentions });
  expect(slack.workspace.message(channel, plain.id).wire).toMatchObject({ blocks: undefined });
  expect(slack.workspace.message(channel, rich.id).wire.text).toBe('<@UOWNER> *Done* · `a1b2c3d`\nA &amp; B');
  expect(slack.posts(channel).map((post) => post.notified)).toEqual([[], [slack.owner]]);
});

test('no part of a card can mention anyone, and its lines stay literal', async () => {
  const { slack, chat, channel } = await connected();
  const text = '<!channel> <@UOWNER> @here *not bold* `x` &amp;';
  const card: Card = {
    lines: [[text], [{ kind: 'link', text: 'all', url: '!everyone' }]],
    body: `${text} [all](!channel) [<!here>](https://a.example/><!here>)`,
  };
  await chat.post({ channel, key: 'k', card });
  expect(slack.posts(channel)).toMatchObject([{ notified: [], text: expect.stringContaining(`${text}\nall\n`) }]);
});

test('a card of maxChars is posted and edited whole, however much of it needs escaping or several bytes', async () => {
  const { slack, chat, channel } = await connected();
  const cards = [
    note('&'.repeat(chat.maxChars)),
    note('書'.repeat(chat.maxChars)),
    { lines: [], body: '<'.repeat(chat.maxChars) },
  ];
  for (const [index, card] of cards.entries()) {
    const post = await chat.post({ channel, key: `k${index}`, card });
    await chat.edit(post, card);
    expect(slack.posts(channel)[index]?.text.replaceAll('\n', '')).toBe(plainText(card));
  }
});

test('a long code block is closed and reopened in each section', () => {
  const sections = toSections(`\`\`\`\n${'a < b\n'.repeat(500)}\`\`\``);
  expect(sections).toHaveLength(2);
  for (const section of sections) expect(section).toMatch(/^```\n(a &lt; b\n)+```$/);
});

test('a post whose file was not uploaded is uncertain, and finding it uploads the file once', async () => {
  const { slack, chat, channel } = await connected();
  const files = [{ name: 'diff.txt', bytes: Uint8Array.of(1, 2, 3) }];
  const post = { channel, key: 'k', card: { ...note('The diff'), files } };
  slack.failCall('files.getUploadURLExternal', 'rate-limit');
  await expect(chat.post(post)).rejects.toMatchObject({ fault: { kind: 'uncertain' } });
  slack.shortenPages(1);
  const found = await chat.findPosts(channel, [post]);
  expect(await chat.findPosts(channel, [post])).toEqual(found);
  expect(slack.posts(channel)).toMatchObject([{ id: found.get('k')?.id, files }]);
});

test.each([
  ['rate-limit', { kind: 'rate-limited', retryAfterMs: 1000 }],
  ['server-error', { kind: 'uncertain' }],
  ['lost-response', { kind: 'uncertain' }],
  ['internal_error', { kind: 'uncertain' }],
  ['is_archived', { kind: 'channel-gone' }],
  ['restricted_action', { kind: 'refused' }],
])('a post that meets %s is tried once', async (failure, fault) => {
  const { slack, chat, channel } = await connected();
  slack.failCall('chat.postMessage', failure);
  await expect(chat.post({ channel, key: 'k', card: note('Hello') })).rejects.toMatchObject({ fault });
  expect(slack.calls.get('chat.postMessage')).toBe(1);
});
