import { type ParseArgsConfig, parseArgs } from 'node:util';
import { CHATS } from '../chat/platforms.ts';
import type { Environment } from '../host/environment.ts';
import { reasonOf } from '../rules/reason.ts';

/** Resolves with the exit code. A thrown error's message is shown, and the exit code is 1. */
export type Command = (environment: Environment, argv: string[]) => Promise<number>;

/** Exit code 2. */
export class UsageError extends Error {}

interface MachineCommand {
  name: string;
  usage: string;
  summary: string;
  load(): Promise<{ run: Command }>;
}

/** The commands that set up or run a machine, and so are not verbs of a team. */
export const MACHINE_COMMANDS: MachineCommand[] = [
  {
    name: 'init',
    usage:
      '[--template book|software|blank] [--name <name>] [--runner <runner>] [--from <folder>] [<repository folder>]',
    summary: 'Turn a repository into a team',
    load: () => import('./init.ts'),
  },
  {
    name: 'setup',
    usage: `[--repo <folder or URL>] [--template <name>] [--name <name>] [--chat ${CHATS.join('|')}] [--owner <name or id>] [--daily-usd <n>|none] [--daily-tokens <n>|none] [--yes] [--test-alert]`,
    summary: 'Connect a team to Slack or Discord and to the models',
    load: () => import('./setup.ts'),
  },
  {
    name: 'doctor',
    usage: '',
    summary: 'Check this host, the repository and the chat, and say how to fix what fails',
    load: () => import('./doctor.ts'),
  },
  {
    name: 'start',
    usage: '[--take-over] [--runners <names>|none] [--concurrency <n>]',
    summary: 'Run the bot',
    load: () => import('./start.ts'),
  },
  {
    name: 'worker',
    usage: '[--runners <names>] [--concurrency <n>]',
    summary: "Run agents for a bot on another machine, through the bot's Redis",
    load: () => import('./worker.ts'),
  },
  { name: 'health', usage: '', summary: 'Ask the bot on this host how it is', load: () => import('./health.ts') },
  { name: 'mcp', usage: '', summary: "Serve the team's tools over stdio, in a clone", load: () => import('./mcp.ts') },
  {
    name: 'hook',
    usage: '[--role]',
    summary: 'Wake Claude Code, or print the role: the hooks that join --connect sets up',
    load: () => import('./hook.ts'),
  },
];

export function readOptions<Options extends NonNullable<ParseArgsConfig['options']>>(
  name: string,
  args: string[],
  options: Options,
  allowPositionals = false,
): ReturnType<typeof parseArgs<{ options: Options; allowPositionals: boolean }>> {
  try {
    return parseArgs({ args, options, allowPositionals });
  } catch (cause) {
    const problem = reasonOf(cause).split('. ', 1).join('');
    const usage = MACHINE_COMMANDS.find((one) => one.name === name)?.usage;
    throw new UsageError(`${problem}. Type: turnbot ${name} ${usage}`, { cause });
  }
}

export function readCount(option: string, value: string): number {
  if (/^[1-9]\d{0,3}$/.test(value)) return Number(value);
  throw new UsageError(`--${option} takes a number, such as 4.`);
}

/** Whatever an agent or a commit says, it cannot move the cursor or retitle the window. */
export function print(stream: NodeJS.WriteStream, text: string): Promise<void> {
  const harmless = text.replace(/\r\n/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
  return new Promise((resolve, reject) =>
    stream.write(`${harmless}\n`, (error) => (error ? reject(error) : resolve())),
  );
}
