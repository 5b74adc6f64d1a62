import { expect, test } from 'vitest';
import { channelName } from '../../../src/chat/slack/channel-name.ts';
import { BOT } from '../../support/slack/workspace.ts';
import { chatFor, connected } from './connected.ts';

const wish = { team: 'book', agent: 'critic', topic: 'The critic', owners: ['UOWNER', '123456789012345678'] };

test('every agent name gives a valid channel name of its own', () => {
  const agents = ['tłumacz', 'tlumacz', 'tłumącz', '翻訳', '編集', 'a b', 'a.b', 'a-b', 'x'.repeat(90), 'x'.repeat(91)];
  const names = agents.map((agent) => channelName('book', agent));
  expect(new Set(names).size).toBe(agents.length);
  for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9_-]{0,77}$/);
  expect(names[0]).toMatch(/^book-tlumacz-\w{4}$/);
  expect(channelName('Book', 'Żółć'.normalize('NFD'))).toBe(channelName('book', 'żółć'));
});

test('a channel is private, holds the owner, and is found by name after a restart', async () => {
  const { slack, chat } = await connected();
  const id = await chat.ensureChannel(wish);
  expect(slack.workspace.channel(id)).toMatchObject({ name: 'book-critic', isPrivate: true, topic: 'The critic' });
  expect(slack.workspace.channel(id).members).toContain(slack.owner);
  slack.shortenPages(1);
  expect(await chatFor(slack).ensureChannel(wish)).toBe(id);
});

test('a first start does not list the workspace’s channels', async () => {
  const { slack, chat } = await connected();
  await chat.ensureChannel(wish);
  expect(slack.calls.has('conversations.list')).toBe(false);
});

test('where apps may not create channels, the owner is told to make one, and it is used', async () => {
  const { slack, chat } = await connected();
  slack.failCall('conversations.create', 'restricted_action', 2);
  await expect(chat.ensureChannel(wish)).rejects.toThrow('Create #book-critic yourself and type /invite @turnbot');
  const made = slack.workspace.createChannel('book-critic', true, [slack.owner, BOT.user]);
  expect(await chat.ensureChannel(wish)).toBe(made.id);
});

test('an archived channel is unarchived, or replaced when archiving took the bot out of it', async () => {
  const { slack, chat } = await connected();
  const known = await chat.ensureChannel(wish);
  slack.archiveChannel(known);
  expect(await chat.ensureChannel({ ...wish, known })).toBe(known);
  expect(slack.workspace.channel(known).isArchived).toBe(false);
  slack.workspace.channel(known).isPrivate = false;
  slack.archiveChannel(known);
  expect(slack.workspace.channel(await chat.ensureChannel({ ...wish, known })).name).toBe('book-critic-2');
});

test('a name that people or another team already use is left to them', async () => {
  const { slack, chat } = await connected();
  slack.createChannel('book-critic');
  slack.createChannel('book-critic-2', { isPrivate: true });
  const agents = await chat.ensureChannel(wish);
  const teams = await chat.ensureChannel({ ...wish, team: 'book-critic', agent: undefined });
  expect([agents, teams].map((id) => slack.workspace.channel(id).name)).toEqual(['book-critic-3', 'book-critic-4']);
});

test('a creation whose answer was lost makes no second channel', async () => {
  const { slack, chat } = await connected();
  slack.failCall('conversations.create', 'lost-response');
  await expect(chat.ensureChannel(wish)).rejects.toMatchObject({ fault: { kind: 'uncertain' } });
  expect(await chat.ensureChannel(wish)).toBe(slack.channel('book', 'critic'));
});

test('a failed topic blocks nothing, but an invitation that may yet work is tried again', async () => {
  const { slack, chat } = await connected();
  slack.failCall('conversations.setTopic', 'server-error', 2);
  slack.failCall('conversations.invite', 'rate-limit');
  await expect(chat.ensureChannel(wish)).rejects.toMatchObject({ fault: { kind: 'rate-limited' } });
  expect(slack.workspace.channel(await chat.ensureChannel(wish)).members).toContain(slack.owner);
});

test('an existing public channel is found by name, id or link, and joined', async () => {
  const { slack, chat } = await connected();
  const id = slack.createChannel('reviews');
  slack.createChannel('secret', { isPrivate: true });
  for (const reference of ['#Reviews', id, `<#${id}|reviews>`, `#${id}`, `https://a.slack.com/archives/${id}`]) {
    expect(await chat.findChannel(reference)).toBe(id);
  }
  expect(slack.workspace.channel(id).members).toContain('UTURNBOT');
  expect(await chat.findChannel('secret')).toBeUndefined();
});
