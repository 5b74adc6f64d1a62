import type { Log } from '../chat/port.ts';
import type { Bus } from './bus.ts';
import type { Checks } from './checks.ts';
import type { Connection } from './connection.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { RunsFile } from './run-register.ts';

/** What all of a bot's teams share. */
export interface BotParts {
  bus: Bus;
  checks: Checks;
  dispatcher: Dispatcher;
  connections: Connection[];
  assetsDir: string;
  log: Log;
  /** The runners that only poke a conversation which someone else runs. */
  pokers: Map<string, (about: { team: string; agent: string; text: string }) => void>;
  runsFile: RunsFile;
  pushAlert(title: string, text: string): void;
}
