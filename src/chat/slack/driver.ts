import type { Env } from '../../record/git.ts';
import type { Context, Driver, Guide } from '../platform.ts';
import type { Chat } from '../port.ts';
import { createSlackChat } from './chat.ts';
import { slackCreateAppLink } from './manifest.ts';
import { platform } from './platform.ts';
import { checkSlackAppToken, checkSlackBotToken, diagnoseSlack, listSlackPeople } from './setup.ts';

function accessOf(vars: Env): { botToken: string; appToken: string; apiUrl?: string } {
  return { botToken: vars.SLACK_BOT_TOKEN ?? '', appToken: vars.SLACK_APP_TOKEN ?? '', apiUrl: vars.SLACK_API_URL };
}

function open({ vars, verbs, log }: Context): Chat {
  return createSlackChat({ ...accessOf(vars), slash: platform.prefixOf(vars), verbs, log });
}

async function setUp({ vars, verbs }: Omit<Context, 'log'>, guide: Guide): Promise<Env> {
  const { apiUrl } = accessOf(vars);
  if (!vars.SLACK_BOT_TOKEN) {
    guide.say('Create the Slack app from this link: pick your workspace, then Next and Create.');
    guide.showLink(slackCreateAppLink({ slash: platform.prefixOf(vars), verbs }));
    guide.say('Then open Install App, install it, and copy the Bot User OAuth Token.');
  }
  const botToken = await guide.token('SLACK_BOT_TOKEN', 'Bot User OAuth Token (xoxb-…)', (pasted) =>
    checkSlackBotToken({ botToken: pasted, apiUrl }),
  );
  if (!vars.SLACK_APP_TOKEN) {
    guide.say('Under Basic Information > App-Level Tokens, generate one with the scope connections:write.');
  }
  const appToken = await guide.token('SLACK_APP_TOKEN', 'App-level token (xapp-…)', (pasted) =>
    checkSlackAppToken({ appToken: pasted, apiUrl }),
  );
  const saved: Env = { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken };
  if (apiUrl) saved.SLACK_API_URL = apiUrl;
  if (vars.TURNBOT_SLASH) saved.TURNBOT_SLASH = vars.TURNBOT_SLASH;
  return saved;
}

export const driver: Driver = {
  open,
  openPoster: async (context) => open(context),
  setUp,
  people: (vars) => listSlackPeople(accessOf(vars)),
  diagnose: (vars, channels) => diagnoseSlack({ ...accessOf(vars), channels }),
};
