import { finished } from 'node:stream/promises';
import { simpleGit } from 'simple-git';
import { runAsGroup } from '../process/group.ts';

export type Env = Record<string, string>;

export interface GitResult {
  isOk: boolean;
  stdout: string;
  stderr: string;
}

export interface GitOptions {
  env?: Env;
  input?: string;
}

interface Ending {
  exitCode: number;
  stdOut: Buffer[];
  stdErr: Buffer[];
  hasTimedOut: boolean;
}

/** These would point git at the repository of a hook or shell that happened to start us. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX|NAMESPACE|CONFIG_PARAMETERS)$/;
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'force',
  SSH_ASKPASS: 'false',
};
const NO_HOOKS = { 'core.hooksPath': '/dev/null', 'core.fsmonitor': 'false', 'maintenance.auto': 'false' };
const LOCAL_PATIENCE_MS = 300_000;

/** Input for a command that was given `-z`. */
export function nulList(items: string[]): string {
  return items.map((item) => `${item}\0`).join('');
}

function silentFor(ms: number): GitResult {
  return { isOk: false, stdout: '', stderr: `no answer within ${Math.round(ms / 1000)} seconds` };
}

/** Runs git in one place, with the user's credentials and SSH set-up but no prompt, hook or translation. */
export class Git {
  readonly cwd: string;
  readonly env: Env;
  readonly #config: Env;

  constructor(cwd: string, userEnv: Env, own: { env?: Env; config?: Env } = {}) {
    const inherited = Object.entries(userEnv).filter(([name]) => !LOCATING.test(name));
    this.cwd = cwd;
    this.env = { ...Object.fromEntries(inherited), ...NO_PROMPTS, LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...own.env };
    this.#config = { ...NO_HOOKS, ...own.config };
  }

  async try(args: string[], { env: more, input }: GitOptions = {}): Promise<GitResult> {
    const env = { ...this.env, ...more };
    let ending: Ending | undefined;
    let outputEnded: Promise<unknown> | undefined;
    const git = simpleGit({
      baseDir: this.cwd,
      config: this.#settings,
      // Both come from the host, never from a repository or a chat.
      allowEnvironment: Object.keys(env),
      allowConfig: Object.keys(this.#config),
      unsafe: { allowUnsafeConfigEnvCount: true, allowUnsafeUrlRewrite: true, allowUnsafeCredentialHelper: true },
      timeout: { block: LOCAL_PATIENCE_MS },
      // After an empty string simple-git would leave standard input open, and git would wait.
      input: () => (input === undefined ? undefined : Buffer.from(input)),
      errors(error, { exitCode, stdOut, stdErr }) {
        const hasTimedOut = error instanceof Error && error.message.includes('block timeout');
        ending = { exitCode, stdOut, stdErr, hasTimedOut };
        return undefined;
      },
    });
    git.outputHandler((_command, stdout) => {
      outputEnded = Promise.allSettled([finished(stdout, { writable: false })]);
      // simple-git sleeps 50 ms after a command that printed nothing. An empty chunk counts as output.
      queueMicrotask(() => stdout.emit('data', Buffer.alloc(0)));
    });
    await git.env(env).raw(args);
    if (!ending) throw new Error(`git ${args[0]} gave no result`);
    const { exitCode, stdOut, stdErr, hasTimedOut } = ending;
    if (hasTimedOut) return silentFor(LOCAL_PATIENCE_MS);
    // simple-git gives up on the output 50 ms after the exit, when a busy process may not have read it yet.
    await outputEnded;
    return { isOk: exitCode === 0, stdout: Buffer.concat(stdOut).toString(), stderr: Buffer.concat(stdErr).toString() };
  }

  /** For a command that talks to a remote. When simple-git gives up it ends only git, and leaves git's ssh running. */
  async tryRemote(args: string[], patienceMs: number, more: Env = {}): Promise<GitResult> {
    const settings = this.#settings.flatMap((setting) => ['-c', setting]);
    const options = { cwd: this.cwd, env: { ...this.env, ...more }, silenceMs: patienceMs };
    const output = await runAsGroup('git', [...settings, ...args], options);
    return output ? { isOk: output.code === 0, stdout: output.stdout, stderr: output.stderr } : silentFor(patienceMs);
  }

  get #settings(): string[] {
    return Object.entries(this.#config).map(([key, value]) => `${key}=${value}`);
  }

  /** Standard output without its final newline. */
  async run(args: string[], options?: GitOptions): Promise<string> {
    const { isOk, stdout, stderr } = await this.try(args, options);
    if (!isOk) throw new Error(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.replace(/\n$/, '');
  }
}
