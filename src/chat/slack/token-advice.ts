import { chatError, errorCode, isTemporary } from './api.ts';

export const TOKENS = {
  bot: {
    variable: 'SLACK_BOT_TOKEN',
    fix: 'Open your app at https://api.slack.com/apps, then OAuth & Permissions, and put its Bot User OAuth Token (xoxb-…) in SLACK_BOT_TOKEN.',
  },
  app: {
    variable: 'SLACK_APP_TOKEN',
    fix: 'Open your app at https://api.slack.com/apps and turn on Socket Mode. Under Basic Information, make an App-Level Token (xapp-…) with the scope connections:write, and put it in SLACK_APP_TOKEN.',
  },
};

export const NETWORK_FIX = 'Check the network, and SLACK_API_URL if it is set. Then try again.';

export function tokenAdvice(token: keyof typeof TOKENS, error: unknown): { problem: string; fix: string } {
  const { variable, fix } = TOKENS[token];
  const code = errorCode(error);
  if (code === undefined || isTemporary(error)) {
    return { problem: `${chatError(`check ${variable}`, error).message}.`, fix: NETWORK_FIX };
  }
  return { problem: `Slack refused ${variable} (${code}).`, fix };
}
