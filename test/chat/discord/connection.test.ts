import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PermissionFlagsBits } from 'discord.js';
import { describe, expect, test } from 'vitest';
import { loginDelayMs } from '../../../src/chat/discord/logins.ts';
import {
  checkDiscordToken,
  diagnoseDiscord,
  discordInviteLink,
  listDiscordGuilds,
  listDiscordPeople,
} from '../../../src/chat/discord/setup.ts';
import { GUILD } from '../../support/discord/world.ts';
import { scratch } from '../../support/scratch.ts';
import { bot, connected, loopback } from './connected.ts';

const DAY_MS = 86_400_000;

describe('the connection', () => {
  test('a wrong token, a missing intent and an unclear server each say what to do', async () => {
    const discord = await loopback();
    await expect(bot(discord, { token: 'wrong' }).connect()).rejects.toThrow(/Reset Token/);
    discord.settings.hasContentIntent = false;
    await expect(bot(discord).connect()).rejects.toThrow(/switch on Bot > Message Content Intent/);
    discord.settings.hasContentIntent = true;
    discord.settings.guilds.push({ id: '77', name: 'Chess club' });
    await expect(bot(discord).connect()).rejects.toThrow(`${GUILD} (Writing room), 77 (Chess club)`);
    await bot(discord, { guildId: GUILD }).connect();
    await expect.poll(discord.connections).toBe(1);
  });

  test('it is reopened after close code 4004, even if the first logins fail', async () => {
    const { discord, channel, heard } = await connected();
    discord.settings.token = 'another';
    discord.closeSockets(4004);
    await expect.poll(() => heard.problems.join()).toContain('Could not reconnect');
    discord.settings.token = discord.token;
    await expect.poll(() => heard.connection).toEqual([true, false, true]);
    expect((await discord.command(channel, 'agent list')).text).toBe('Recorded');
  });

  test('a deaf socket is noticed, and what it missed is replayed', async () => {
    const { discord, channel, heard } = await connected(200);
    discord.deafenSockets();
    discord.say(channel, 'Anyone there?');
    await expect.poll(() => heard.messages.map((message) => message.text)).toEqual(['Anyone there?']);
    await expect.poll(() => heard.connection.slice(-2)).toEqual([false, true]);
  });

  test('an invalid session is reported, and a client closed between two sockets opens no second one', async () => {
    const { discord, heard, listener, chat, connect } = await connected();
    const report = listener.connection;
    await new Promise<void>((resolve) => {
      listener.connection = (isUp) => {
        report(isUp);
        // The SDK lets go of the old socket after it has told its listeners, and opens the next half a second later.
        setImmediate(() => resolve(chat.close()));
      };
      discord.invalidateSession();
    });
    listener.connection = report;
    await connect();
    discord.invalidateSession();
    await expect.poll(() => heard.connection).toEqual([true, false, true, false, true]);
    expect([discord.connections(), discord.logins()]).toEqual([1, 3]);
  });
});

describe('logins', () => {
  function loginsOfCrashLoop(lifeMs: (count: number) => number): number[] {
    const logins: number[] = [];
    for (let now = DAY_MS; now < 3 * DAY_MS; now += lifeMs(logins.length)) {
      now += loginDelayMs(logins, now);
      logins.push(now);
    }
    return logins;
  }

  test('ten restarts in a row are not delayed', () => {
    const logins = loginsOfCrashLoop(() => 1);
    expect(logins[10]).toBe(DAY_MS + 10);
  });

  test.each([
    ['at once', () => 1],
    ['every minute', () => 60_000],
    ['in bursts', (count: number) => (count % 12 === 0 ? 3_600_001 : 1)],
  ])('a bot that crashes %s stays under 1,000 a day', (_name, lifeMs) => {
    const logins = loginsOfCrashLoop(lifeMs);
    const daily = logins.map((start) => logins.filter((time) => time >= start && time <= start + DAY_MS).length);
    expect(Math.max(...daily)).toBeLessThan(1000);
  });

  test('the logins of earlier processes count, and closing ends the wait', async () => {
    const discord = await loopback();
    const stateDir = scratch();
    writeFileSync(join(stateDir, 'discord-logins'), `${Date.now()}\n`.repeat(30));
    const { chat, connect, heard } = bot(discord, { stateDir });
    const outcome = connect().catch(() => 'given up');
    await expect.poll(() => heard.problems.join()).toContain('Many recent logins');
    await chat.close();
    expect([await outcome, discord.logins()]).toEqual(['given up', 0]);
  });
});

describe('set-up', () => {
  test('the token alone gives the invite link, the server and its people', async () => {
    const discord = await loopback();
    const { token, apiUrl } = discord;
    discord.settings.guildOwner = discord.stranger;
    expect(await checkDiscordToken({ token, apiUrl })).toMatchObject({ ok: true, detail: 'belongs to turnbot' });
    expect(await discordInviteLink({ token, apiUrl })).toBe(
      `https://discord.com/oauth2/authorize?client_id=${discord.bot}&scope=bot&permissions=2252075497016400`,
    );
    expect(await listDiscordGuilds({ token, apiUrl })).toEqual([{ id: GUILD, name: 'Writing room' }]);
    expect(await listDiscordPeople({ token, apiUrl, guildId: GUILD })).toEqual([
      { id: discord.owner, name: 'Ada' },
      { id: discord.stranger, name: 'stranger' },
    ]);
  });

  test('each failure is diagnosed with its fix', async () => {
    const { discord, channel, ensure } = await connected();
    const editor = await ensure('editor');
    const failures = async (token = discord.token): Promise<string[]> => {
      const all = await diagnoseDiscord({ token, apiUrl: discord.apiUrl, channels: [channel, editor] });
      return all.flatMap((line) => (line.ok ? [] : `${line.check}: ${line.problem} ${line.fix}`));
    };
    expect(await failures()).toEqual([]);
    expect(await failures('wrong')).toEqual([expect.stringContaining('Reset Token')]);

    discord.settings.hasContentIntent = false;
    discord.settings.permissions &= ~PermissionFlagsBits.PinMessages;
    discord.deleteChannel(editor);
    const deny = String(PermissionFlagsBits.AddReactions);
    Object.assign(discord.world.channel(channel).permission_overwrites[1] ?? {}, { deny });
    expect(await failures()).toEqual([
      expect.stringContaining('switch on Bot > Message Content Intent'),
      expect.stringContaining('lacks Pin Messages. Invite it again: https://'),
      expect.stringContaining('#critic: The bot lacks Add Reactions, Pin Messages.'),
      expect.stringContaining('It was deleted'),
    ]);
  });
});
