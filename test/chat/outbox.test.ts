import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Outbox } from '../../src/chat/outbox.ts';
import { type Chat, ChatError, type ChatFault, type MessageRef, type Post } from '../../src/chat/port.ts';
import { type Card, note, plainText } from '../../src/views/card.ts';

type Mishap = ChatFault | 'lost-answer' | 'bug' | undefined;

const RECENT_MESSAGES = 20;
const uncertain: ChatFault = { kind: 'uncertain' };
const refused: ChatFault = { kind: 'refused' };
const limited: ChatFault = { kind: 'rate-limited', retryAfterMs: 30_000 };
const board = { channel: 'a', id: 'board' };
const post = (key: string, channel = 'a'): Post => ({ channel, key, card: note(key) });

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

/** A chat whose calls to channel `a` meet these mishaps in turn. */
function setUp(...mishaps: Mishap[]) {
  const posts: Post[] = [];
  const edits: string[] = [];
  async function attempt({ channel }: { channel: string }, effect: () => unknown) {
    const mishap = channel === 'a' ? mishaps.shift() : undefined;
    if (mishap === undefined || mishap === 'lost-answer') effect();
    if (mishap === 'bug') throw new TypeError('bug');
    if (mishap) throw new ChatError(mishap === 'lost-answer' ? uncertain : mishap, 'mishap');
  }
  const findPosts = vi.fn(async (channel: string, sought: Post[]) => {
    const recent = posts.filter((one) => one.channel === channel).slice(-RECENT_MESSAGES);
    const found = recent.filter(({ key }) => sought.some((one) => one.key === key));
    return new Map(found.map(({ key }) => [key, { channel, id: key }]));
  });
  const chat = {
    platform: 'slack',
    maxChars: 100,
    findPosts,
    post: (sent: Post) => attempt(sent, () => posts.push(sent)).then(() => ({ channel: sent.channel, id: sent.key })),
    edit: (message: MessageRef, card: Card) => attempt(message, () => edits.push(plainText(card))),
    pin: (message: MessageRef) => attempt(message, () => edits.push('pinned')),
  } as unknown as Chat;
  const log = vi.fn();
  const restoreChannel = vi.fn(async () => 'restored');
  const outbox = new Outbox({ chat, restoreChannel, log });
  onTestFinished(() => outbox.close());
  return { outbox, chat, posts, edits, log, restoreChannel, keys: () => posts.map(({ key }) => key) };
}

async function settled<T>(promise: Promise<T>): Promise<T> {
  await vi.runAllTimersAsync();
  return promise;
}

test('posts go out once and in order, whatever happens on the way', async () => {
  const { outbox, keys } = setUp(limited, 'lost-answer', ...Array(30).fill(uncertain), undefined, 'lost-answer');
  const refs = await settled(Promise.all(['1', '2', '3'].map((key) => outbox.post(post(key)))));
  expect(keys()).toEqual(['1', '2', '3']);
  expect(refs.map((ref) => ref?.id)).toEqual(['1', '2', '3']);
});

test('a rate limit holds its own channel for as long as asked, and then urgent posts go first', async () => {
  const { outbox, keys } = setUp(limited);
  void outbox.post(post('routine'));
  await vi.advanceTimersByTimeAsync(1);
  void outbox.post(post('alert'), { isUrgent: true });
  void outbox.post(post('elsewhere', 'b'));
  await vi.advanceTimersByTimeAsync(29_000);
  expect(keys()).toEqual(['elsewhere']);
  await settled(outbox.idle());
  expect(keys()).toEqual(['elsewhere', 'alert', 'routine']);
});

test('an urgent post does not wait for a routine one that keeps failing', async () => {
  const { outbox, keys } = setUp(uncertain);
  void outbox.post(post('routine'));
  await vi.advanceTimersByTimeAsync(1);
  await outbox.post(post('alert'), { isUrgent: true });
  expect(keys()[0]).toBe('alert');
});

test('a split post notifies once, resolves with its buttons, and is completed after a restart', async () => {
  const { outbox, posts } = setUp();
  const card = { lines: [], body: 'word '.repeat(50), buttons: [{ label: 'Go', action: 'go' }] };
  const long = { ...post('long'), card, mentions: ['ada'] };
  const ref = await outbox.post(long);
  expect(posts.map(({ mentions }) => mentions)).toEqual([['ada'], [], []]);
  expect(ref?.id).toBe(posts.find((part) => part.card.buttons)?.key);

  const whole = [...posts];
  posts.pop();
  expect(await outbox.post(long, { mayExist: true })).toEqual(ref);
  expect(posts).toEqual(whole);
});

test('after a restart one search serves a whole backlog, through rate limits too', async () => {
  const { outbox, chat, posts, keys } = setUp(limited, limited);
  const backlog = Array.from({ length: 50 }, (_, index) => post(String(index)));
  posts.push(post('49'), post('0'));
  await settled(Promise.all(backlog.map((one) => outbox.post(one, { mayExist: true }))));
  expect(keys().sort()).toEqual(backlog.map(({ key }) => key).sort());
  // The first post sets out alone, before the others are handed in.
  expect(chat.findPosts).toHaveBeenCalledTimes(2);
});

test('an urgent post does not wait for the search for a routine one', async () => {
  const { outbox, chat, keys } = setUp();
  vi.mocked(chat.findPosts).mockImplementation(async (_channel, sought) => {
    if (sought.some(({ key }) => key === 'routine')) throw new ChatError(uncertain, 'No uploads today');
    return new Map();
  });
  outbox.post(post('routine'), { mayExist: true }).catch(() => undefined);
  await outbox.post(post('alert'), { isUrgent: true, mayExist: true });
  expect(keys()).toEqual(['alert']);
});

test('a post that is handed in again while it waits goes out once', async () => {
  const { outbox, keys } = setUp(limited);
  const refs = await settled(Promise.all(['1', '2', '2'].map((key) => outbox.post(post(key), { mayExist: true }))));
  expect(keys()).toEqual(['1', '2']);
  expect(refs.map((ref) => ref?.id)).toEqual(['1', '2', '2']);
});

test('a channel that is gone is restored, and its posts go on there in order', async () => {
  const { outbox, posts, restoreChannel } = setUp({ kind: 'channel-gone' });
  restoreChannel.mockRejectedValueOnce(new ChatError(refused, 'not yet'));
  await settled(Promise.all([outbox.post(post('1')), outbox.post(post('2'))]));
  expect(posts).toEqual([post('1', 'restored'), post('2', 'restored')]);
});

test('a refused post is tried as bare text that names its missing files', async () => {
  const { outbox, posts } = setUp(refused);
  const card = { lines: [], body: '**Report**', files: [{ name: 'a.pdf', bytes: new Uint8Array(1) }] };
  await outbox.post({ ...post('1'), card });
  expect(posts[0]?.card).toEqual(note('**Report**', '(a.pdf could not be attached.)'));
});

test.each([[[refused, refused]], [Array(6).fill('bug')]])('a hopeless post is logged and passed over', async (all) => {
  const { outbox, keys, log } = setUp(...all);
  const refs = await settled(Promise.all([outbox.post(post('1')), outbox.post(post('2'))]));
  expect([refs[0], keys()]).toEqual([undefined, ['2']]);
  expect(log).toHaveBeenCalledExactlyOnceWith('A post to a was refused', expect.any(Error));
});

test('edits of one message are spaced, the newest wins, and it is cut to fit', async () => {
  const { outbox, edits } = setUp(undefined, limited);
  await outbox.edit(board, note('1'));
  const later = Promise.all([outbox.edit(board, note('2')), outbox.edit(board, note('3'.repeat(500)))]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(edits).toEqual(['1']);
  expect(await settled(later)).toEqual(['edited', 'edited']);
  expect(edits).toEqual(['1', `${'3'.repeat(97)}\n …`]);
});

test.each(['message-gone', 'channel-gone'] as const)('an edit that meets %s says so', async (kind) => {
  expect(await setUp({ kind }).outbox.edit(board, note('1'))).toBe('gone');
});

test('a pin is retried, and only logged when it is refused', async () => {
  const { outbox, edits, log } = setUp(limited, undefined, refused);
  await settled(outbox.pin(board));
  await outbox.pin(board);
  expect([edits, log.mock.calls.length]).toEqual([['pinned'], 1]);
});

test('other calls are retried a few times, not for ever', async () => {
  const { outbox, chat } = setUp(limited, uncertain, undefined, ...Array(5).fill(uncertain));
  expect(await settled(outbox.retrying(() => chat.post(post('1'))))).toEqual({ channel: 'a', id: '1' });
  await expect(settled(outbox.retrying(() => chat.post(post('2'))))).rejects.toThrow('mishap');
});

test('closing rejects what is pending, sends nothing more and leaves no timer', async () => {
  const { outbox, keys } = setUp(limited, limited);
  const pending = [outbox.post(post('1')), outbox.post(post('2')), outbox.edit(board, note('x'))];
  await vi.advanceTimersByTimeAsync(1);
  outbox.close();
  for (const promise of [...pending, outbox.post(post('3'))]) await expect(promise).rejects.toThrow('closed');
  await outbox.idle();
  expect([keys(), vi.getTimerCount()]).toEqual([[], 0]);
});
