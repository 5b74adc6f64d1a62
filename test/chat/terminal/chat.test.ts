import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Invocation, Listener } from '../../../src/chat/port.ts';
import { createTerminalChat } from '../../../src/chat/terminal/chat.ts';
import { type Form, note } from '../../../src/views/card.ts';

const form: Form = {
  id: 'assign',
  title: 'Assign',
  fields: [
    { name: 'agent', label: 'Agent', kind: 'choice', choices: ['critic', 'tłumacz'] },
    { name: 'text', label: 'Order', kind: 'text' },
    { name: 'runner', label: 'Runner', kind: 'line', value: 'claude' },
  ],
};

async function start(isTTY = false) {
  const input = Object.assign(new PassThrough(), { isTTY });
  const output = Object.assign(new PassThrough(), { isTTY, columns: 70, hasColors: () => true });
  let printed = '';
  output.setEncoding('utf8').on('data', (text) => {
    printed += text;
  });
  const heard: unknown[] = [];
  const answer = async ({ channel, input }: Invocation) => {
    await nextTurn();
    heard.push([channel, input]);
    return [note('Answered')];
  };
  const listener: Listener = {
    message: ({ channel, text }) => void heard.push([channel, text]),
    invoke: (invocation) =>
      invocation.input.kind === 'text' && invocation.input.text === ''
        ? { kind: 'form', form }
        : { kind: 'answer', answer: () => answer(invocation) },
    complete: () => [],
    connection: () => undefined,
  };
  const onEnd = vi.fn();
  const chat = createTerminalChat({ input, output, user: { id: 'ada', name: 'Ada' }, onEnd });
  onTestFinished(() => chat.close());
  await chat.connect(listener);
  for (const agent of [undefined, 'critic', 'tłumacz']) {
    await chat.ensureChannel({ team: 'book', agent, topic: '', owners: [] });
  }
  async function pipe(text: string) {
    chat.ready();
    input.end(text);
    await expect.poll(() => onEnd.mock.calls.length, { interval: 1 }).toBe(1);
    return heard;
  }
  return { chat, input, listener, heard, onEnd, pipe, printed: () => printed };
}

test('piped lines wait for the channels, and each waits for the answer before it', async () => {
  const { input, heard, onEnd, pipe } = await start();
  input.write('\uFEFF/turn status\r\n\r\nhello\r\n#critic /turn wake\r\n');
  await nextTurn();
  expect([heard, onEnd.mock.calls]).toEqual([[], []]);
  expect(await pipe('#critic one \\\ntwo')).toEqual([
    ['book', { kind: 'text', text: 'status' }],
    ['book', 'hello'],
    ['book-critic', { kind: 'text', text: 'wake' }],
    ['book-critic', 'one\ntwo'],
  ]);
});

test.each([
  ['#Book-Critic', 'book-critic'],
  ['#critic:', 'book-critic'],
  ['#TLUMACZ', 'book-tłumacz'],
  ['#team', 'book'],
  ['#book', 'book'],
])('%s names the channel %s', async (name, channel) => {
  expect(await (await start()).pipe(`${name} /etc/hosts is wrong`)).toEqual([[channel, '/etc/hosts is wrong']]);
});

test.each([
  ['#nobody hello', 'There is no channel #nobody. Write to one of #book #book-critic'],
  ['#critic', 'Put your text on the same line'],
  ['/trun status', 'Type /turn help'],
  ['/press 9', 'There is no button 9'],
])('"%s" gets a hint and nothing else', async (line, hint) => {
  const { pipe, printed } = await start();
  expect(await pipe(line)).toEqual([]);
  expect(printed()).toContain(hint);
});

test('a short name means the team that was addressed last', async () => {
  const { chat, pipe } = await start();
  for (const agent of [undefined, 'critic']) await chat.ensureChannel({ team: 'app', agent, topic: '', owners: [] });
  expect(await pipe('#critic a\n#app b\n#critic c\nd')).toEqual([
    ['book-critic', 'a'],
    ['app', 'b'],
    ['app-critic', 'c'],
    ['app', 'd'],
  ]);
});

test('a post is printed in columns, and its text can neither leave its column nor steer the terminal', async () => {
  const { chat, printed } = await start();
  const card = {
    ...note('Your turn · order 42'),
    body: '\u001b[2Jone\r#book\u0008\u009d\u202e',
    buttons: [{ label: 'Wake', action: 'wake' }],
  };
  await chat.post({ channel: 'book-critic', key: '1', card, sender: { name: 'editor', emoji: '' }, mentions: ['ada'] });
  expect(printed().split('\n')).toEqual([
    '#book-critic    editor       @Ada Your turn · order 42',
    '                             one',
    '                             #book\uFFFD\uFFFD\uFFFD',
    '                /press 1     [Wake]',
    '',
  ]);
});

test('an edit is printed unless it is a repeat or pinned, and takes its old buttons away', async () => {
  const { chat, pipe, printed } = await start();
  const card = { ...note('Stalled'), buttons: [{ label: 'Wake', action: 'wake' }] };
  const message = await chat.post({ channel: 'book', key: '1', card });
  await chat.edit(message, card);
  await chat.edit(message, note('Resolved'));
  await chat.pin(message);
  await chat.edit(message, note('Board'));
  expect(printed().match(/Stalled|\(edited\) \w+/g)).toEqual(['Stalled', '(edited) Resolved']);
  expect(await pipe('/press 1')).toEqual([]);
});

test('a form asks again for what is wrong or missing, keeps values, and can be left', async () => {
  const { pipe } = await start();
  expect(await pipe('/turn\n/cancel\n#critic /turn\nnobody\nTlumacz\n\nRead \\\nit\n\n')).toEqual([
    ['book-critic', { kind: 'form', id: 'assign', answers: { agent: 'tłumacz', text: 'Read\nit', runner: 'claude' } }],
  ]);
});

test('lines that arrive while the chat is closed are handled when it connects again', async () => {
  const { chat, input, listener, pipe } = await start();
  await chat.close();
  input.write('early\n');
  await chat.connect(listener);
  expect(await pipe('late')).toEqual([
    ['book', 'early'],
    ['book', 'late'],
  ]);
});

test('on a terminal a post is wrapped, and the half-typed line is drawn again below it', async () => {
  const { chat, input, pipe, printed } = await start(true);
  input.write('half a li');
  await nextTurn();
  await chat.post({ channel: 'book', key: '1', card: note(`${'word '.repeat(9)}end`) });
  expect(printed()).toMatch(/\[36m#book.*\n {29}word end\n.*> half a li/);
  expect(await pipe('ne\r')).toEqual([['book', 'half a line']]);
});
