export interface Cap {
  tokens?: number;
  usd?: number;
}

/** What one run may take. A part that is switched off is `Infinity`. */
export interface RunLimit {
  timeMs: number;
  usd: number;
  tokens: number;
}

/** Durations are `Infinity` when they are switched off. */
export interface AgentSettings {
  name: string;
  runner: string;
  instruction: string;
  owns?: string[];
  budget: number;
  /** Absent unless it was set, because its default depends on who has the seat. */
  pickUpMs?: number;
  silenceMs: number;
  model?: string;
  effort?: string;
  emoji?: string;
  web: boolean;
  hosts: string[];
  dailyCap?: Cap;
  runLimit: RunLimit;
}

interface GateSettings {
  names?: { list: string; in: string[] };
  quotes?: { sources: string[]; in: string[] };
  scripts?: Record<string, { in: string[] }>;
  timeoutMs: number;
}

export interface Settings {
  name: string;
  coordinator?: string;
  humans: string[];
  owners: string[];
  checkEveryMs: number;
  parkAfterMs: number;
  permissionTimeoutMs: number;
  timeZone?: string;
  /** Minutes after midnight. */
  quietHours?: { from: number; to: number };
  notifyWhenDone: boolean;
  resumeAfterLimit: boolean;
  /** The owners say that strangers cannot read the repository. It counts where the bot cannot find that out. */
  isPrivate: boolean;
  dailyCap?: Cap;
  gates: GateSettings;
  agents: AgentSettings[];
}

export const EXTERNAL = 'external';

export function settingsOf(settings: Settings, agent: string): AgentSettings {
  const found = settings.agents.find(({ name }) => name === agent);
  if (!found) throw new Error(`The settings have no agent "${agent}"`);
  return found;
}
