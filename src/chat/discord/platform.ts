import type { Platform } from '../platform.ts';

export const platform: Platform = {
  name: 'discord',
  title: 'Discord',
  tokens: ['DISCORD_TOKEN'],
  userId: /^\d+$/,
  splitsEvents: false,
  prefixOf: () => '/turn',
  load: () => import('./driver.ts'),
};
