// What the shells of Claude Code and Codex have in common.
import { mkdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { shellEnv } from '../../process/shell-env.ts';
import { shellWord } from '../../process/shell-word.ts';
import type { ConversationOptions } from './conversation.ts';

type Env = Record<string, string>;

/** A sandbox sets these to its own proxy. A command that may leave the sandbox needs the host's. */
export const PROXY_NAMES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY'].flatMap((name) => [
  name,
  name.toLowerCase(),
]);

/** Where tools that do not follow `XDG_CACHE_HOME` are told to keep their downloads. */
const CACHE_FOLDERS = {
  XDG_CACHE_HOME: 'xdg',
  XDG_DATA_HOME: 'data',
  XDG_STATE_HOME: 'state',
  npm_config_cache: 'npm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  BUNDLE_USER_HOME: 'bundler',
  DOTNET_CLI_HOME: 'dotnet',
};

/** Codex ends a command at its first refused connection, even one that the tool would shrug off. */
const NO_CALLS_HOME = {
  npm_config_update_notifier: 'false',
  NO_UPDATE_NOTIFIER: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  DO_NOT_TRACK: '1',
  CHECKPOINT_DISABLE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
};

export interface Shell {
  /** The only part of the private home that it may write to. The rest holds what runs outside the sandbox. */
  cacheDir: string;
  /** The host's variables that it sees. */
  inherited: Env;
  /** Only for the shell: an MCP server that `npx` starts must not come from a cache that the model can write to. */
  added: Env;
}

export async function prepareShell({ env, stateDir }: ConversationOptions): Promise<Shell> {
  const cacheDir = join(stateDir, 'cache');
  await mkdir(cacheDir, { recursive: true });
  const caches = Object.entries(CACHE_FOLDERS).map(([name, folder]) => [name, join(cacheDir, folder)]);
  return { cacheDir, inherited: shellEnv(env), added: { ...Object.fromEntries(caches), ...NO_CALLS_HOME } };
}

/** A refused connection looks like a broken network to most tools, so the model is told the cause beforehand. */
export function networkNote({ hosts }: ConversationOptions): string {
  const reach = hosts.length > 0 ? `only these hosts: ${hosts.join(', ')}` : 'no host';
  return (
    `Your shell's sandbox reaches ${reach}. Any other connection is refused at once, and trying again does not help. ` +
    'If the work needs another host, ask the owners to add it to `hosts` in your agent file. ' +
    'A request to leave the sandbox waits for an owner, who may be asleep. Put temporary files in $TMPDIR.'
  );
}

/** The command of the hook that keeps `rm` from asking inside the sandbox. */
export function removalHook({ assetsDir, program }: ConversationOptions, node: string): string {
  return `${shellWord(node)} ${shellWord(join(assetsDir, 'adapters', 'removal-hook.mjs'))} ${program.kind}`;
}

/** Without a target, it only removes the link that an earlier start made. */
export async function replaceLink(link: string, target: string | undefined): Promise<void> {
  await rm(link, { recursive: true, force: true });
  if (target !== undefined) await symlink(target, link);
}
