import { expect, test } from 'vitest';
import { type Card, type Form, note } from '../../../src/views/card.ts';
import { connected } from './connected.ts';

function answering(...cards: Card[]): ReturnType<typeof connected> {
  return connected({ respond: () => ({ kind: 'answer', answer: async () => cards }) });
}

function opening(form: Form): ReturnType<typeof connected> {
  return connected({
    respond: ({ input }) =>
      input.kind === 'text' ? { kind: 'form', form } : { kind: 'answer', answer: async () => [note('Saved.')] },
  });
}

test('a command arrives as typed, under the owner’s display name, which costs it no call', async () => {
  const { slack, channel, invoked } = await connected();
  slack.calls.clear();
  await slack.command(channel, 'assign critic *A* & <B> :x:');
  const input = { kind: 'text', text: 'assign critic *A* & <B> :x:' };
  expect(invoked).toMatchObject([{ user: { id: slack.owner, name: 'Owner' }, channel, input }]);
  expect(slack.calls.has('users.info')).toBe(false);
});

test('an answer of more cards than a response address takes arrives whole', async () => {
  const texts = ['1', '2', '3', '4', '5', '6', '7'];
  const { slack, channel } = await answering(...texts.map((text) => note(text)));
  await slack.command(channel, 'log');
  await expect.poll(() => slack.answers(channel).map((answer) => answer.text)).toEqual(texts);
  expect(slack.posts(channel)).toEqual([]);
});

test('an answer’s file goes to the channel, and the answer says when it cannot', async () => {
  const files = [{ name: 'rozdział.md', bytes: Uint8Array.of(1, 2) }];
  const { slack, channel } = await answering({ ...note('Here'), files });
  expect(await slack.command(channel, 'show 1')).toMatchObject({ text: 'Here', files });
  expect(slack.posts(channel)).toMatchObject([{ text: 'Asked for by Owner', files }]);
  expect((await slack.command(slack.createChannel('general'), 'show 1')).text).toContain('could not attach');
});

test('a button in a private answer and a message shortcut reach the listener', async () => {
  const { slack, channel, invoked } = await answering({
    ...note('Sure?'),
    buttons: [{ label: 'Yes', action: 'undo 4' }],
  });
  await slack.press(channel, await slack.command(channel, 'undo 4'), 'Yes');
  await slack.shortcut(channel, slack.say(channel, 'A & B'), 'Assign this');
  expect(invoked.slice(1).map(({ input }) => input)).toEqual([
    { kind: 'button', action: 'undo 4' },
    { kind: 'shortcut', verb: 'assign', message: { text: 'A & B', files: [] } },
  ]);
});

test('a form that was opened in a channel without the bot is answered there', async () => {
  const form: Form = { id: 'fact', title: 'Fact', fields: [{ name: 'text', label: 'Text', kind: 'line' }] };
  const { slack } = await opening(form);
  const opened = (await slack.command(slack.createChannel('general'), 'fact')).form ?? expect.unreachable();
  expect((await slack.submit(opened, { text: '1989' })).text).toBe('Saved.');
});

test('a value too long for one input comes back from its form unchanged', async () => {
  const value = `${'A line.\n\n'.repeat(600)}${'🧐'.repeat(2000)}\nThe end.`;
  const form: Form = {
    id: 'agent edit',
    title: 'Edit an agent',
    fields: [
      { name: 'agent', label: 'Agent', kind: 'choice', choices: ['critic', 'editor'] },
      { name: 'instruction', label: 'Instruction', kind: 'text', value },
      { name: 'owns', label: 'Owns', kind: 'line', optional: true },
    ],
  };
  const { slack, channel, invoked } = await opening(form);
  const opened = (await slack.command(channel, 'agent edit')).form ?? expect.unreachable();
  expect((await slack.submit(opened, { agent: 'editor' })).text).toBe('Saved.');
  const answers = { agent: 'editor', instruction: value, owns: '' };
  expect(invoked[1]).toMatchObject({ channel, input: { kind: 'form', id: 'agent edit', answers } });

  slack.failCall('views.open', 'expired_trigger_id');
  expect((await slack.command(channel, 'agent edit')).text).toContain('did not open the form');
});
