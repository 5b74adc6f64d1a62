import { PermissionFlagsBits } from 'discord.js';
import { describe, expect, test } from 'vitest';
import { code, note, strong } from '../../../src/views/card.ts';
import { bot, connected } from './connected.ts';

const sender = { name: 'tłumacz', emoji: '🌍' };

describe('posts', () => {
  test("an agent's post has its exact name, its emoji and ordinary text unescaped", async () => {
    const { discord, chat, channel } = await connected();
    const text = 'Read chapters 1-10 of rozdziały/żółć_1.md (see #critic), 2.5 pages: https://example.com/_a_';
    const { id } = await chat.post({ channel, key: 'a', card: note(text), sender });
    const { wire } = discord.world.message(channel, id);
    expect(wire.author.username).toBe('tłumacz');
    expect(wire.content).toContain(`🌍 ${text}`);
  });

  test.each([
    '**bold** _slanted_ __under__ ~~struck~~ ||hidden|| `code` a\\*b',
    '# heading\n> quote\n-# small\n[label](https://example.com)',
    '@everyone @here <@900000000000000003> żółć_x_ż',
  ])('literal text stays text and notifies nobody: %s', async (text) => {
    const { discord, chat, channel } = await connected();
    await chat.post({ channel, key: 'a', card: note(text) });
    expect(discord.posts(channel)).toMatchObject([{ text, notified: [] }]);
  });

  test('the longest card fits however much markup it needs, and an edit leaves nothing of it', async () => {
    const { discord, chat, channel } = await connected();
    const stars = '*'.repeat(chat.maxChars);
    const spans = Array.from(stars, (star, index) => (index % 2 ? strong(star) : code(star)));
    const first = await chat.post({ channel, key: 'a', card: note(stars) });
    await chat.post({ channel, key: 'b', card: { lines: [spans] }, sender, mentions: [discord.owner, 'U0SLACK'] });
    expect(discord.posts(channel)).toMatchObject([
      { text: stars },
      { text: `@Ada\n${stars}`, notified: [discord.owner] },
    ]);
    await chat.edit(first, note('Short'));
    expect(discord.posts(channel)[0]?.text).toBe('Short');
  });

  test('a name that Discord reserves is still readable', async () => {
    const { discord, chat, channel } = await connected();
    await chat.post({ channel, key: 'a', card: note('Hello'), sender: { name: 'discord-mod', emoji: '🛡️' } });
    expect(discord.posts(channel)).toMatchObject([{ sender: 'd·iscord-mod', text: 'Hello' }]);
  });

  test('after a restart a lost webhook post is found by its key, not by its words', async () => {
    const { discord, chat, channel } = await connected();
    const post = { channel, key: 'second', card: note('Your turn'), sender };
    await chat.post({ ...post, key: 'first' });
    expect(await chat.findPosts(channel, [post])).toEqual(new Map());
    discord.failNext('lost-response');
    await expect(chat.post(post)).rejects.toMatchObject({ fault: { kind: 'uncertain' } });
    for (let count = 0; count < 150; count++) discord.say(channel, 'Your turn');
    const found = await bot(discord).chat.findPosts(channel, [post]);
    expect([...found]).toEqual([['second', { channel, id: discord.posts(channel)[1]?.id }]]);
  });

  test("a 429 is not retried, and the bot's own post goes out once when it is sent twice", async () => {
    const { discord, chat, channel } = await connected();
    const post = { channel, key: 'a', card: note('Alert') };
    discord.failNext('rate-limit');
    await expect(chat.post(post)).rejects.toMatchObject({ fault: { kind: 'rate-limited', retryAfterMs: 50 } });
    expect(discord.posts(channel)).toEqual([]);
    expect(await chat.post(post)).toEqual(await chat.post(post));
  });

  test('a deleted webhook is made again, and without the permission the bot names the agent itself', async () => {
    const { discord, chat, channel, heard } = await connected();
    for (const key of ['a', 'b', 'c']) {
      if (key === 'c') discord.settings.permissions &= ~PermissionFlagsBits.ManageWebhooks;
      await chat.post({ channel, key, card: note(key), sender });
      discord.deleteWebhooks(channel);
    }
    const seen = discord.posts(channel).map((post) => `${post.sender}: ${post.text}`);
    expect(seen).toEqual(['tłumacz: a', 'tłumacz: b', 'turnbot: 🌍 tłumacz c']);
    expect(heard.problems).toEqual([expect.stringContaining('Manage Webhooks')]);
  });
});

describe('channels', () => {
  test('they are private, and a full category overflows into a second', async () => {
    const { discord, ensure, channel } = await connected();
    const { world } = discord;
    const seers = [discord.bot, discord.owner, discord.stranger].map((id) => world.canSee(id, world.channel(channel)));
    expect(seers).toEqual([true, true, false]);
    const parent_id = world.channel(channel).parent_id;
    for (let count = 1; count < 50; count++) world.addChannel({ name: `agent-${count}`, parent_id });
    const [editor = '', author = ''] = await Promise.all([ensure('editor'), ensure('Author One')]);
    expect(world.channel(editor).parent_id).toBe(world.channel(author).parent_id);
    expect(world.channel(world.channel(editor).parent_id ?? '').name).toBe('book (2)');
    expect(await ensure('Author One')).toBe(author);
  });

  test('a public channel that only has the right name is not taken over', async () => {
    const { discord, ensure, channel } = await connected();
    const open = discord.world.addChannel({ name: 'editor', parent_id: discord.world.channel(channel).parent_id });
    expect(await ensure('editor')).not.toBe(open.id);
  });

  test('the invite suffices to let a later owner in, and a passing failure is passed on for another try', async () => {
    const { discord, ensure, channel } = await connected();
    const owners = [discord.owner, discord.stranger];
    discord.failNext('server-error');
    await expect(ensure('critic', channel, owners)).rejects.toMatchObject({ fault: { kind: 'uncertain' } });
    expect(await ensure('critic', channel, owners)).toBe(channel);
    expect(discord.world.canSee(discord.stranger, discord.world.channel(channel))).toBe(true);
  });

  test('without Manage Roles a later owner is reported, and the channel is still used', async () => {
    const { discord, ensure, channel, heard } = await connected();
    discord.settings.permissions &= ~PermissionFlagsBits.ManageRoles;
    expect(await ensure('critic', channel, [discord.stranger])).toBe(channel);
    expect(heard.problems).toEqual([expect.stringContaining('Manage Roles')]);
  });

  test('one is found by its name, mention or link, but not by a name that two share', async () => {
    const { discord, chat } = await connected();
    const id = discord.createChannel('notes');
    for (const typed of ['#Notes', id, `<#${id}>`, `https://discord.com/channels/1/${id}`]) {
      expect(await chat.findChannel(typed)).toBe(id);
    }
    discord.createChannel('notes');
    expect(await chat.findChannel('notes')).toBeUndefined();
  });
});

describe('replies', () => {
  test('threads, replies and forwards arrive in order, with what they answer', async () => {
    const { discord, chat, channel, heard } = await connected();
    const { id } = await chat.post({ channel, key: 'a', card: note('Is 2*3 right?') });
    const parent = { id, text: 'Is 2*3 right?' };
    const inThread = discord.say(channel, 'Yes', { thread: id });
    discord.say(channel, `Ask <@${discord.owner}> in <#${channel}>`, { replyTo: id });
    discord.forward(channel, inThread);
    await expect.poll(() => heard.messages.length).toBe(3);
    expect(heard.messages).toMatchObject([
      { id: inThread, channel, text: 'Yes', parent },
      { text: 'Ask @Ada in #critic', parent },
      { text: '> Yes' },
    ]);
    expect(heard.messages[2]?.parent).toBeUndefined();
    await chat.react({ channel, id: inThread }, 'recorded');
    expect(discord.reactions(channel, inThread)).toEqual(['recorded']);
  });

  test('an update that changes no words is no edit', async () => {
    const { discord, chat, channel, heard } = await connected();
    const id = discord.say(channel, '1918');
    await chat.pin({ channel, id });
    discord.editMessage(channel, id, '1919');
    await expect.poll(() => heard.messages.map((message) => message.text)).toEqual(['1918', '1919']);
  });

  test('history finds an edit in a thread, and none from before the first start', async () => {
    const { discord, chat, channel } = await connected();
    const thread = discord.say(channel, '1918');
    const reply = discord.say(channel, 'In May', { thread });
    discord.editMessage(channel, thread, '1919');
    const { cursor } = await chat.history(channel, undefined);
    await chat.close();
    discord.editMessage(channel, reply, 'In June');
    const history = await chat.history(channel, cursor);
    expect(history.messages).toMatchObject([{ id: reply, text: 'In June', edit: expect.any(String) }]);
  });

  test('a message that was written and edited during downtime arrives once, as it now reads', async () => {
    const { discord, chat, channel } = await connected();
    const { cursor } = await chat.history(channel, undefined);
    await chat.close();
    discord.editMessage(channel, discord.say(channel, '1918'), '1919');
    const history = await chat.history(channel, cursor);
    expect(history.messages.map(({ text, edit }) => [text, edit])).toEqual([['1919', undefined]]);
    expect((await chat.history(channel, history.cursor)).messages).toEqual([]);
  });

  test('history merges pages with active and archived threads', async () => {
    const { discord, chat, channel } = await connected();
    const [first, second] = [discord.say(channel, 'One'), discord.say(channel, 'Two')];
    discord.say(channel, 'Before the first start', { thread: first });
    const { cursor } = await chat.history(channel, undefined);
    await chat.close();
    const said = [discord.say(channel, 'Archived', { thread: first })];
    for (let count = 0; count < 230; count++) said.push(discord.say(channel, `Reply ${count}`));
    said.push(discord.say(channel, 'Active', { thread: second }));
    discord.archiveThread(first);
    const history = await chat.history(channel, cursor);
    expect(history.messages.map((message) => message.id)).toEqual(said);
    expect((await chat.history(channel, history.cursor)).messages).toEqual([]);
  });
});

describe('commands', () => {
  test('options arrive typed, under their declared names', async () => {
    const { discord, channel, heard } = await connected();
    await discord.command(channel, 'assign --first critic Read chapters 1-10');
    await discord.command(channel, 'relay a,b --max-rounds 3 Some text');
    await discord.command(channel, `agent budget <#${channel}> 30`);
    expect(heard.invocations.map((invocation) => invocation.input)).toEqual([
      { kind: 'options', verb: 'assign', options: { first: true, agent: 'critic', text: 'Read chapters 1-10' } },
      { kind: 'options', verb: 'relay', options: { agents: 'a,b', maxRounds: 3, text: 'Some text' } },
      { kind: 'options', verb: 'agent budget', options: { agent: '#critic', signals: 30 } },
    ]);
  });

  test('autocomplete offers the 25 names that Discord allows', async () => {
    const { discord, channel } = await connected();
    const names = await discord.autocomplete(channel, 'agent budget', 'agent', 'cr');
    expect([names.length, names[0]]).toEqual([25, 'cr0']);
  });

  test("a command in a thread belongs to the thread's channel, and every card of its answer is shown", async () => {
    const { discord, channel, heard } = await connected();
    const thread = discord.say(channel, 'A topic');
    discord.say(channel, 'A thought', { thread });
    heard.response = { kind: 'answer', answer: async () => [note('One'), note('x'.repeat(5000))] };
    expect((await discord.command(thread, 'agent list')).text).toBe('One');
    expect(heard.invocations[0]?.channel).toBe(channel);
    await expect.poll(() => discord.followUps[0]?.files[0]?.bytes.length).toBe(5000);
  });

  test('a form takes a choice from a long list as text, and never cuts a value short', async () => {
    const { discord, channel, heard } = await connected();
    const choices = Array.from({ length: 26 }, (_, index) => `agent-${index}`);
    const formWith = (value: string) => ({
      id: 'edit',
      title: 'Edit',
      fields: [
        { name: 'many', label: 'Many', kind: 'choice' as const, choices },
        { name: 'few', label: 'Few', kind: 'choice' as const, choices: ['a', 'b'], value: 'b' },
        { name: 'text', label: 'Text', kind: 'text' as const, value },
      ],
    });
    heard.response = { kind: 'form', form: formWith('Old') };
    const { form } = await discord.command(channel, 'agent list');
    heard.response = { kind: 'form', form: formWith('x'.repeat(4001)) };
    expect((await discord.command(channel, 'agent list')).text).toContain('4,000 characters');
    if (form) await discord.submit(form, { many: 'agent-25' });
    const answers = { many: 'agent-25', few: 'b', text: 'Old' };
    expect(heard.invocations[2]?.input).toEqual({ kind: 'form', id: 'edit', answers });
  });
});
