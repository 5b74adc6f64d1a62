import type { Person } from '../chat/port.ts';
import { slashOf } from '../host/chats.ts';
import { type Environment, listOf, SetupError } from '../host/environment.ts';
import { verbSpecs } from '../reconcile/verb-specs.ts';
import type { Env } from '../record/git.ts';
import { foldCase } from '../rules/names.ts';
import type { Dialogue } from './dialogue.ts';

export const CHATS = ['slack', 'discord', 'terminal'];

interface Connected {
  vars: Env;
  people: Person[];
}

export const USER_IDS = { slack: /^[UW][A-Z0-9]+$/, discord: /^\d+$/ };
const SOMEONE_ELSE = 'someone-else';

function given(vars: Env, ...names: string[]): Env {
  return Object.fromEntries(Object.entries(vars).filter(([name]) => names.includes(name)));
}

async function connectSlack(environment: Environment, dialogue: Dialogue): Promise<Connected> {
  const slack = await import('../chat/slack/setup.ts');
  const { vars } = environment;
  const apiUrl = vars.SLACK_API_URL;
  if (!vars.SLACK_BOT_TOKEN) {
    dialogue.say('Create the Slack app from this link: pick your workspace, then Next and Create.');
    dialogue.showLink(slack.slackCreateAppLink({ slash: slashOf(environment), verbs: verbSpecs() }));
    dialogue.say('Then open Install App, install it, and copy the Bot User OAuth Token.');
  }
  const botToken = await dialogue.token('SLACK_BOT_TOKEN', 'Bot User OAuth Token (xoxb-…)', (token) =>
    slack.checkSlackBotToken({ botToken: token, apiUrl }),
  );
  if (!vars.SLACK_APP_TOKEN)
    dialogue.say('Under Basic Information > App-Level Tokens, generate one with the scope connections:write.');
  const appToken = await dialogue.token('SLACK_APP_TOKEN', 'App-level token (xapp-…)', (token) =>
    slack.checkSlackAppToken({ appToken: token, apiUrl }),
  );
  return {
    vars: { ...given(vars, 'SLACK_API_URL', 'TURNBOT_SLASH'), SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken },
    people: await slack.listSlackPeople({ botToken, apiUrl }),
  };
}

async function connectDiscord({ vars }: Environment, dialogue: Dialogue): Promise<Connected> {
  const discord = await import('../chat/discord/setup.ts');
  const apiUrl = vars.DISCORD_API_URL;
  if (!vars.DISCORD_TOKEN) {
    dialogue.say('Create an application here. Under Bot, switch on Message Content Intent and press Reset Token.');
    dialogue.showLink('https://discord.com/developers/applications');
  }
  const token = await dialogue.token('DISCORD_TOKEN', 'Bot token', (pasted) =>
    discord.checkDiscordToken({ token: pasted, apiUrl }),
  );
  const credentials = { token, apiUrl };
  const untilDone = async (message: string): Promise<void> => {
    if (!dialogue.isAttended || !(await dialogue.confirm(message)))
      throw new SetupError('Run turnbot setup again when that is done.');
  };

  let guilds = await discord.listDiscordGuilds(credentials);
  if (guilds.length === 0) {
    dialogue.say(
      'Invite the bot to your server with this link. It asks for the permissions that it needs, and no more.',
    );
    dialogue.showLink(await discord.discordInviteLink(credentials));
  }
  while (guilds.length === 0) {
    await untilDone('The bot is in no server yet. Have you invited it?');
    guilds = await discord.listDiscordGuilds(credentials);
  }
  const otherwise = `Set DISCORD_GUILD_ID to one of: ${guilds.map(({ id, name }) => `${id} (${name})`).join(', ')}.`;
  const options = guilds.map(({ id, name }) => ({ value: id, label: name }));
  const guildId =
    vars.DISCORD_GUILD_ID ??
    (guilds.length === 1 ? guilds[0]?.id : undefined) ??
    (await dialogue.choose({ message: 'Which server?', otherwise }, options));

  for (;;) {
    const [, ...diagnoses] = await discord.diagnoseDiscord({ ...credentials, guildId, channels: [] });
    const failure = diagnoses.find(({ ok }) => !ok);
    if (!failure) break;
    dialogue.passes(failure);
    await untilDone('Look again?');
  }
  return {
    vars: { ...given(vars, 'DISCORD_API_URL'), DISCORD_TOKEN: token, DISCORD_GUILD_ID: guildId },
    people: await discord.listDiscordPeople({ ...credentials, guildId }),
  };
}

function findOwner(platform: keyof typeof USER_IDS, people: Person[], typed: string): string {
  const wanted = foldCase(typed.replace(/^@/, ''));
  const [first, second] = people.filter(({ id, name }) => id === typed || foldCase(name) === wanted);
  if (first && !second) return first.id;
  // Discord lists only the owners of the application and the server.
  if (platform === 'discord' && USER_IDS.discord.test(typed)) return typed;
  throw new SetupError(`"${typed}" is not exactly one person. ${ownerHint(people)}`);
}

function ownerHint(people: Person[]): string {
  const named = people.slice(0, 10).map(({ id, name }) => `${name} (${id})`);
  return `Pass --owner with a name or an id, such as: ${named.join(', ')}.`;
}

async function askOwner(dialogue: Dialogue, platform: keyof typeof USER_IDS, people: Person[]): Promise<string> {
  const otherwise = ownerHint(people);
  const options = people.map(({ id, name }) => ({ value: id, label: name }));
  if (platform === 'discord') options.push({ value: SOMEONE_ELSE, label: 'Someone else' });
  const suggested = people.length === 1 ? people[0]?.id : undefined;
  let owner = await dialogue.choose(
    { message: 'Who are you? Only owners steer the team.', suggested, otherwise },
    options,
  );
  while (platform === 'discord' && !USER_IDS.discord.test(owner))
    owner = await dialogue.text({
      message: 'Your user id (Developer Mode, then Copy User ID on your name)',
      otherwise,
    });
  return owner;
}

/** The variables to save, each of them verified. Owners who are set already stay. */
export async function chatStep(
  environment: Environment,
  dialogue: Dialogue,
  flags: { chat?: string; owner?: string },
): Promise<Env> {
  const { vars } = environment;
  const withToken = vars.DISCORD_TOKEN && !vars.SLACK_BOT_TOKEN ? 'discord' : 'slack';
  const hasToken = vars.SLACK_BOT_TOKEN ?? vars.SLACK_APP_TOKEN ?? vars.DISCORD_TOKEN;
  const question = {
    message: 'Where do you want to steer the team?',
    suggested: hasToken ? withToken : undefined,
    otherwise: 'Pass --chat slack, discord or terminal, or run turnbot setup in a terminal to be asked.',
  };
  const platform =
    flags.chat ??
    (await dialogue.choose(question, [
      { value: 'slack', label: 'Slack' },
      { value: 'discord', label: 'Discord' },
      { value: 'terminal', label: 'This terminal', hint: 'no alerts to your phone' },
    ]));
  if (platform !== 'slack' && platform !== 'discord') return {};

  const { vars: tokens, people } = await (platform === 'slack' ? connectSlack : connectDiscord)(environment, dialogue);
  const owners = new Set(listOf(vars.TURNBOT_OWNERS));
  const isHere = (id: string): boolean =>
    platform === 'slack' ? people.some((person) => person.id === id) : USER_IDS.discord.test(id);
  if (flags.owner !== undefined) owners.add(findOwner(platform, people, flags.owner));
  else if (![...owners].some(isHere)) owners.add(await askOwner(dialogue, platform, people));
  return { ...tokens, TURNBOT_OWNERS: [...owners].join(',') };
}
