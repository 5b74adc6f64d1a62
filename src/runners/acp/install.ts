import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runToEnd } from '../../process/run.ts';
import { MINUTE_MS, SECOND_MS } from '../../rules/units.ts';
import type { ConversationOptions } from './conversation.ts';
import { PRESETS, type PresetKind, pathWithNode, presetDir, presetEntry } from './presets.ts';

const HEARTBEAT_MS = 2000;
const ABANDONED_AFTER_MS = 20_000;
const LOOK_AGAIN_MS = 200;
const INSTALL_LIMIT_MS = 20 * MINUTE_MS;

type InstallOptions = Pick<ConversationOptions, 'adaptersDir' | 'assetsDir' | 'registry' | 'env' | 'onActivity'>;

/** Making the folder is the lock, between processes too. Its holder keeps touching it. */
async function claim(lock: string): Promise<boolean> {
  if (await mkdir(lock, { recursive: true })) return true;
  const held = await stat(lock).catch(() => undefined);
  if (held && Date.now() - held.mtimeMs > ABANDONED_AFTER_MS) await rm(lock, { recursive: true, force: true });
  return false;
}

async function download(kind: PresetKind, node: string, draft: string, options: InstallOptions): Promise<void> {
  const { title, binaryPackage } = PRESETS[kind];
  for (const file of ['package.json', 'package-lock.json']) {
    await copyFile(join(options.assetsDir, 'adapters', kind, file), join(draft, file));
  }
  const result = await runToEnd({
    command: ['npm', 'ci', '--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--loglevel=error'],
    cwd: draft,
    env: { ...options.env, PATH: pathWithNode(node, options.env), npm_config_update_notifier: 'false' },
    registry: options.registry,
    timeoutMs: INSTALL_LIMIT_MS,
  });
  const failure = `Could not install the ${title} adapter. Check this host's network, npm and disk space.`;
  if (result.code !== 0) throw new Error(`${failure} ${result.stderr.trim().slice(0, 600)}`.trim());
  // npm succeeds even when an optional package, here the agent itself, fails to download.
  const binary = join(draft, 'node_modules', `${binaryPackage}-${process.platform}-${process.arch}`);
  if (!existsSync(binary) && !existsSync(`${binary}-musl`)) {
    throw new Error(`${failure} Its program for ${process.platform} on ${process.arch} did not arrive.`);
  }
}

/** Returns the adapter's entry file. The install gets its final name only when it is whole. */
export async function installPreset(kind: PresetKind, node: string, options: InstallOptions): Promise<string> {
  const entry = presetEntry(kind, options.adaptersDir);
  if (existsSync(entry)) return entry;

  const dir = presetDir(kind, options.adaptersDir);
  const lock = `${dir}.installing`;
  const doing = `Installing ${PRESETS[kind].title} (about 400 MB, only this once)`;
  const startedAt = Date.now();
  let isHolder = false;
  options.onActivity(doing);
  const heartbeat = setInterval(() => {
    options.onActivity(`${doing}: ${Math.round((Date.now() - startedAt) / SECOND_MS)} s`);
    // If the lock is gone, so is the draft inside it, and the install fails with its own error.
    if (isHolder) utimes(lock, new Date(), new Date()).catch(() => undefined);
  }, HEARTBEAT_MS);

  try {
    await mkdir(options.adaptersDir, { recursive: true });
    while (!(await claim(lock))) await sleep(LOOK_AGAIN_MS);
    isHolder = true;
    if (existsSync(entry)) return entry;
    const draft = await mkdtemp(join(lock, 'draft-'));
    await download(kind, node, draft, options);
    await rm(dir, { recursive: true, force: true });
    await rename(draft, dir);
    return entry;
  } finally {
    clearInterval(heartbeat);
    if (isHolder) await rm(lock, { recursive: true, force: true });
  }
}
