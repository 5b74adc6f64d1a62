import type { Platform } from '../platform.ts';

export const platform: Platform = {
  name: 'slack',
  title: 'Slack',
  tokens: ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN'],
  userId: /^[UW][A-Z0-9]+$/,
  splitsEvents: true,
  prefixOf: (vars) => `/${(vars.TURNBOT_SLASH ?? 'turn').replace(/^\//, '')}`,
  load: () => import('./driver.ts'),
};
