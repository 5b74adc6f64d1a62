import type { Outage } from './alert.ts';
import type { Watches } from './watches.ts';

/** Signs of life that left no commit: a run's output, or a command that only read. */
interface LiveSigns {
  agent: string;
  count: number;
  /** The agent's `signals` at the latest of them. */
  seen: number;
}

interface Run {
  agent: string;
  /** The order that it works on. Absent for a run without the turn. */
  order?: number;
  /** A script's run has lasted longer than its limit. */
  isOverdue?: boolean;
}

/** What the bot knows beyond the record. */
export interface Observed {
  /** Counts only the time in which a leading bot was awake, so that sleep and downtime are never a stall. */
  clockMs: number;
  watches: Watches;
  signs: LiveSigns[];
  runs: Run[];
  /** The runners that some live worker offers. */
  runners: string[];
  outages: Outage[];
}
