import { inviteLink } from './permissions.ts';

export interface Guild {
  id: string;
  name: string;
}

export interface Problem {
  problem: string;
  fix: string;
}

/** Who the bot is and where it works, known once it has logged in. */
export interface Identity {
  applicationId: string;
  botId: string;
  guildId: string;
}

const PORTAL = 'https://discord.com/developers/applications';

export const BAD_TOKEN: Problem = {
  problem: 'Discord does not accept the token.',
  fix: `Open ${PORTAL}, choose the app, press Bot > Reset Token, and put the new one in DISCORD_TOKEN.`,
};

export const NO_INTENT: Problem = {
  problem: 'The Message Content intent is off, so the bot cannot read replies.',
  fix: `Open ${PORTAL}, choose the app, and switch on Bot > Message Content Intent.`,
};

export function chooseGuild(guilds: Guild[], wanted: string | undefined, applicationId: string): Guild | Problem {
  const invite = `Invite it: ${inviteLink(applicationId)}`;
  const [first] = guilds;
  if (!first) return { problem: 'The bot is in no Discord server.', fix: invite };
  const choose = `Set DISCORD_GUILD_ID to one of: ${guilds.map((guild) => `${guild.id} (${guild.name})`).join(', ')}.`;
  if (wanted) {
    const absent = { problem: `The bot is not in Discord server ${wanted}.`, fix: `${choose} ${invite}` };
    return guilds.find((guild) => guild.id === wanted) ?? absent;
  }
  return guilds.length === 1 ? first : { problem: 'The bot is in several Discord servers.', fix: choose };
}
