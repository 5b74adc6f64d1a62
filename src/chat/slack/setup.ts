import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import type { Diagnosis, Person } from '../port.ts';
import { attempt, chatError, createClient, isTemporary } from './api.ts';
import { BOT_SCOPES } from './manifest.ts';
import { displayName } from './people.ts';
import { NETWORK_FIX, TOKENS, tokenAdvice } from './token-advice.ts';

export { slackCreateAppLink, slackManifest } from './manifest.ts';

interface BotAccess {
  botToken: string;
  apiUrl?: string;
}

interface AppAccess {
  appToken: string;
  apiUrl?: string;
}

const flag = z.boolean().optional();
const text = z.string().optional();
const memberSchema = z.object({
  id: z.string(),
  name: text,
  real_name: text,
  profile: z.object({ display_name: text, real_name: text }).optional(),
  deleted: flag,
  is_bot: flag,
  is_app_user: flag,
  is_primary_owner: flag,
  is_owner: flag,
  is_admin: flag,
});
const memberPage = z.object({ members: z.array(memberSchema) });

type Member = z.infer<typeof memberSchema>;

const REINSTALL = 'Add them under OAuth & Permissions at https://api.slack.com/apps, then reinstall the app.';

/** `scopes` is absent when the token was refused, or when the answer did not list them. */
async function inspectBotToken({ botToken, apiUrl }: BotAccess): Promise<{ token: Diagnosis; scopes?: string[] }> {
  const check = 'Slack bot token';
  try {
    const auth = await createClient(botToken, apiUrl).auth.test();
    if (!botToken.startsWith('xoxb-') && auth.bot_id === undefined) {
      return { token: { check, ok: false, problem: 'SLACK_BOT_TOKEN is not a bot’s token.', fix: TOKENS.bot.fix } };
    }
    const detail = `${auth.user ?? 'the bot'} in ${auth.team ?? 'your workspace'}`;
    return { token: { check, ok: true, detail }, scopes: auth.response_metadata?.scopes };
  } catch (error) {
    return { token: { check, ok: false, ...tokenAdvice('bot', error) } };
  }
}

function checkScopes(granted: string[]): Diagnosis {
  const check = 'Slack scopes';
  const missing = BOT_SCOPES.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return { check, ok: true, detail: `all ${BOT_SCOPES.length} granted` };
  return { check, ok: false, problem: `The app lacks these bot scopes: ${missing.join(', ')}.`, fix: REINSTALL };
}

/** Fails for a token that Slack refuses, and for one that lacks a scope. */
export async function checkSlackBotToken(access: BotAccess): Promise<Diagnosis> {
  const { token, scopes } = await inspectBotToken(access);
  const scopeCheck = scopes && checkScopes(scopes);
  return scopeCheck?.ok === false ? scopeCheck : token;
}

/** Asks for a socket address without opening it, so a running bot loses no event. */
export async function checkSlackAppToken({ appToken, apiUrl }: AppAccess): Promise<Diagnosis> {
  const check = 'Slack app token';
  try {
    await createClient(appToken, apiUrl).apps.connections.open();
    return { check, ok: true, detail: 'can open a Socket Mode connection' };
  } catch (error) {
    return { check, ok: false, ...tokenAdvice('app', error) };
  }
}

function isHuman(member: Member): boolean {
  // Slackbot is not marked as a bot.
  return !member.deleted && !member.is_bot && !member.is_app_user && member.id !== 'USLACKBOT';
}

function rank(member: Member): number {
  return [member.is_primary_owner, member.is_owner, member.is_admin, true].indexOf(true);
}

async function listMembers(client: WebClient): Promise<Member[]> {
  const members: Member[] = [];
  for await (const page of client.paginate('users.list', { limit: 500 })) {
    members.push(...memberPage.parse(page).members);
  }
  return members;
}

/** The workspace's humans: its owners first, then its admins, then the rest. */
export async function listSlackPeople({ botToken, apiUrl }: BotAccess): Promise<Person[]> {
  const members = await attempt('list people', listMembers(createClient(botToken, apiUrl)));
  return members
    .filter(isHuman)
    .sort((a, b) => rank(a) - rank(b))
    .map((member) => ({ id: member.id, name: displayName(member) ?? member.id }));
}

async function checkChannel(client: WebClient, id: string): Promise<Diagnosis> {
  const check = `Slack channel ${id}`;
  try {
    const { channel } = await client.conversations.info({ channel: id });
    const name = `#${channel?.name ?? id}`;
    if (channel?.is_archived) {
      const fix = 'Unarchive it, or start the bot, which restores or replaces it.';
      return { check, ok: false, problem: `${name} is archived.`, fix };
    }
    if (channel?.is_member === false) {
      return { check, ok: false, problem: `The bot is not in ${name}.`, fix: `Type /invite @turnbot in ${name}.` };
    }
    await client.conversations.history({ channel: id, limit: 1 });
    return { check, ok: true, detail: name };
  } catch (error) {
    const { fault, message } = chatError('read the channel', error);
    if (fault.kind === 'channel-gone') {
      const fix = 'Type /invite @turnbot in it, or start the bot, which makes a new one.';
      return { check, ok: false, problem: 'The channel was deleted, or the bot was removed from it.', fix };
    }
    const fix = isTemporary(error) ? NETWORK_FIX : `Compare the app’s scopes with docs/slack.md. ${REINSTALL}`;
    return { check, ok: false, problem: `${message}.`, fix };
  }
}

/** `channels` are ids. */
export async function diagnoseSlack(options: BotAccess & AppAccess & { channels: string[] }): Promise<Diagnosis[]> {
  const [{ token, scopes }, appToken] = await Promise.all([inspectBotToken(options), checkSlackAppToken(options)]);
  const diagnoses = [token, appToken];
  if (!token.ok) return diagnoses;
  if (scopes) diagnoses.push(checkScopes(scopes));
  const client = createClient(options.botToken, options.apiUrl);
  for (const id of options.channels) diagnoses.push(await checkChannel(client, id));
  return diagnoses;
}
