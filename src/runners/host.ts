import type { Log } from '../chat/port.ts';
import type { ToolListener } from '../mcp/listener.ts';
import type { Confinement } from '../process/confinement.ts';
import type { Env } from '../record/git.ts';
import type { Team } from '../team/team.ts';
import type { McpServer, Program } from './acp/conversation.ts';

/** `reads` are hidden paths that this runner may read. */
export type Runner = { reads: string[] } & (
  | { kind: 'command'; command: string[] }
  | { kind: 'acp'; program: Program; mcpServers: Record<string, McpServer> }
);

export type AcpRunner = Extract<Runner, { kind: 'acp' }>;

/** What a machine lends to the agents that it runs. */
export interface RunnerHost {
  /** Stays the same across restarts, so that a conversation finds its way back. */
  workerId: string;
  runners: Map<string, Runner>;
  /** Free of the bot's secrets, and with `turnbot` on its PATH. */
  env: Env;
  /** What a process of this runner can see, besides its own clone. */
  confinementFor(runner: Runner): Confinement;
  registry: string;
  adaptersDir: string;
  assetsDir: string;
  secretsDir: string;
  /** How long a conversation's process outlives its last run. */
  idleMs: number;
  tools: ToolListener;
  log: Log;
}

export function confinementOf(host: RunnerHost, runner: Runner, team: Team, clone: string): Confinement {
  const { visible = [], frozen, ...rest } = host.confinementFor(runner);
  // The user's own program writes where the user may, and so can add a file to the home.
  const isUsersOwn = runner.kind === 'command' || runner.program.kind === 'other';
  return {
    ...rest,
    visible: [...visible, team.repo.objects.dir],
    writable: [clone],
    frozen: isUsersOwn ? undefined : frozen,
  };
}
