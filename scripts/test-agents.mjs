// Runs the real Claude Code and Codex adapters, and Gemini CLI, against a scripted model. Arguments are passed on to vitest.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const cache = join(root, 'node_modules', '.cache', 'turnbot-agents');
const adaptersDir = join(cache, 'adapters');
const GEMINI_VERSION = '0.72.0';

function newNode(candidate) {
  const question = 'parseInt(process.versions.node) >= 24 ? process.execPath : ""';
  return candidate && spawnSync(candidate, ['-p', question], { encoding: 'utf8' }).stdout?.trim();
}

function findNode() {
  const prefix = join(cache, 'node');
  const cached = join(prefix, 'bin', 'node');
  const found = newNode(process.env.TURNBOT_AGENT_NODE) || newNode('node') || newNode(cached);
  if (found) return found;
  console.log('Taking Node 24 from conda-forge');
  rmSync(prefix, { recursive: true, force: true });
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
  spawnSync('micromamba', [...create, 'nodejs=24'], { stdio: 'inherit' });
  return newNode(cached);
}

/** Uses the bot's own installer, which is thereby tested too. */
async function installAdapters(node) {
  const outfile = join(cache, 'install.mjs');
  const entryPoints = [join(root, 'src', 'runners', 'acp', 'install.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' });
  const { installPreset } = await import(pathToFileURL(outfile).href);
  const folders = { adaptersDir, assetsDir: join(root, 'assets'), registry: join(cache, 'processes') };
  for (const kind of ['claude', 'codex']) {
    await installPreset(kind, node, { ...folders, env: process.env, onActivity: console.log });
  }
}

/** Returns the folder of its command. The package is one bundle, so its version pins all of it. */
function installGemini() {
  const folder = join(cache, `gemini-${GEMINI_VERSION}`);
  if (!existsSync(folder)) {
    console.log(`Installing Gemini CLI ${GEMINI_VERSION}`);
    const draft = mkdtempSync(`${folder}-`);
    const flags = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund', '--prefix', draft];
    const { status } = spawnSync('npm', ['install', ...flags, `@google/gemini-cli@${GEMINI_VERSION}`], {
      stdio: 'inherit',
    });
    if (status === 0 && !existsSync(folder)) renameSync(draft, folder);
    rmSync(draft, { recursive: true, force: true });
    if (status !== 0) throw new Error('Could not install Gemini CLI.');
  }
  return join(folder, 'node_modules', '.bin');
}

/** The words to put before a command so that it can reach nothing but its own loopback. */
function loopbackOnly(env) {
  const raiseLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const ways = [['--net'], ['--net', '--map-root-user']].map((flags) => ['unshare', ...flags, ...raiseLoopback]);
  const way = ways.find(([program, ...args]) => spawnSync(program, [...args, 'true'], { env }).status === 0);
  if (!way) console.log('This host gives no network namespace, so only their settings keep the agents on loopback.');
  return way ?? [];
}

mkdirSync(cache, { recursive: true });
const node = findNode();
if (!node) {
  console.error('These tests need Node 24. Install it or micromamba, or set TURNBOT_AGENT_NODE to its path.');
  process.exit(1);
}
await installAdapters(node);

const home = mkdtempSync(join(tmpdir(), 'tb-home-'));
const env = {
  PATH: [process.env.PATH, ...['/usr/sbin', '/sbin'].filter(existsSync)].join(delimiter),
  HOME: home,
  TURNBOT_AGENT_NODE: node,
  TURNBOT_TEST_ADAPTERS: adaptersDir,
  TURNBOT_TEST_GEMINI: installGemini(),
  ANTHROPIC_API_KEY: 'dummy-anthropic-key',
  OPENAI_API_KEY: 'dummy-openai-key',
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
};
const vitest = [join(root, 'node_modules', 'vitest', 'vitest.mjs'), 'run', '--config', 'vitest.agents.config.ts'];
const [program, ...args] = [...loopbackOnly(env), process.execPath, ...vitest, ...process.argv.slice(2)];
const { status } = spawnSync(program, args, { cwd: root, env, stdio: 'inherit' });
rmSync(home, { recursive: true, force: true });
process.exit(status ?? 1);
