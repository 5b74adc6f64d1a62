import type PQueue from 'p-queue';
import type { Chat } from '../chat/port.ts';

/** One platform, as all of the bot's teams share it. */
export interface Connection {
  chat: Chat;
  /** What an owner types before a verb. */
  prefix: string;
  /** Each event reaches just one of the bots that are connected. */
  splitsEvents: boolean;
  /** For calls that nobody waits for, so that many teams do not flood the platform. */
  background: PQueue;
  isUp: boolean;
  /** Another bot leads some of this one's teams, and so is connected too. */
  isShared: boolean;
  /** Who may steer the teams that name no owners of their own. */
  owners: string[];
}
