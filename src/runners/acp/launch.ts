import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Confinement } from '../../process/confinement.ts';
import { hasSandbox } from '../../process/sandbox.ts';
import { configureClaude } from './claude.ts';
import { configureCodex } from './codex.ts';
import type { ConversationOptions } from './conversation.ts';
import { installPreset } from './install.ts';
import { findAgentNode, PRESETS, type PresetKind, pathWithNode } from './presets.ts';
import { type SignedOutNote, type SignIn, signedOutNote, signInOf } from './sign-in.ts';

/** What a preset adds to a plain ACP launch. */
export interface PresetSettings {
  env: Record<string, string>;
  /** The `_meta` of every request that opens a session. */
  sessionMeta?: Record<string, unknown>;
  /** Set on every session, since a resumed one may have forgotten it. */
  mode: string;
  /** What the host's sandbox opens for the program's sign-in. Its own sandbox closes that to its shell. */
  opens?: { visible: string[]; writable: string[] };
  afterEnd?(): Promise<void>;
}

export interface Launch extends Partial<PresetSettings> {
  command: string[];
  env: Record<string, string>;
  confinement?: Confinement;
  /** The way in which a preset signs in and what to do about it, to follow the reason when it is signed out. */
  signedOutNote?: SignedOutNote;
}

/** What keeps a preset from the hidden paths: its own sandbox inside the host's, its own alone, or only asking. */
export type Guard = 'nested' | 'own' | 'none';

/** The paths that an agent must not read, and those inside them that it may. */
export type Reach = Confinement & { visible: string[]; writable: string[] };

/** What a preset's settings are made from, besides the conversation's options. */
export interface PresetHost {
  reach: Reach;
  guard: Guard;
  /** The Node that the adapter runs on. */
  node: string;
  signIn: SignIn | undefined;
}

export function reachOf({ confinement, adaptersDir, assetsDir, stateDir, clone }: ConversationOptions): Reach {
  return {
    ...confinement,
    visible: [...(confinement.visible ?? []), adaptersDir, join(assetsDir, 'adapters')],
    writable: [...(confinement.writable ?? []), stateDir, clone],
  };
}

/** Programs would otherwise look for their settings and sessions in the folders of the bot's user. */
function privateEnv({ env, stateDir }: ConversationOptions): Record<string, string> {
  const inherited = Object.entries(env).filter(([name]) => !/^(XDG_\w+_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME)$/.test(name));
  return { NO_BROWSER: '1', ...Object.fromEntries(inherited), HOME: stateDir };
}

async function guardOfHost(): Promise<Guard> {
  if (!(await hasSandbox())) return 'none';
  // A macOS sandbox cannot start inside another.
  return process.platform === 'linux' ? 'nested' : 'own';
}

/** Left alone, one program would ignore an unknown effort, and the other would fail at every request. */
function checkEffort(kind: PresetKind, effort: string | undefined): void {
  const { title, efforts } = PRESETS[kind];
  if (effort === undefined || efforts.includes(effort)) return;
  throw new Error(`${title} has no effort "${effort}". Give the agent one of: ${efforts.join(', ')}.`);
}

export async function prepareLaunch(options: ConversationOptions, chosenGuard?: Guard): Promise<Launch> {
  const { program } = options;
  await mkdir(options.stateDir, { recursive: true, mode: 0o700 });
  await mkdir(options.adaptersDir, { recursive: true });
  const guard = chosenGuard ?? (await guardOfHost());
  const reach = reachOf(options);
  const env = privateEnv(options);
  if (program.kind === 'other') {
    return { command: program.command, env, confinement: guard === 'none' ? undefined : reach };
  }

  checkEffort(program.kind, options.effort);
  const node = await findAgentNode(program.kind, options.env);
  if (!node.ok) throw new Error(`${node.problem} ${node.fix}`);
  const entry = await installPreset(program.kind, node.path, options);
  reach.visible.push(dirname(node.path), join(node.path, '..', '..', 'lib'));
  const configure = program.kind === 'claude' ? configureClaude : configureCodex;
  const signIn = signInOf(program.kind, options);
  const settings = await configure(options, { reach, guard, node: node.path, signIn });
  const { visible = [], writable = [] } = settings.opens ?? {};
  const opened = { ...reach, visible: [...reach.visible, ...visible], writable: [...reach.writable, ...writable] };
  return {
    ...settings,
    command: [node.path, entry],
    env: { ...env, PATH: pathWithNode(node.path, env), ...settings.env },
    confinement: guard === 'nested' ? opened : undefined,
    signedOutNote: signedOutNote(program.kind, signIn),
  };
}
