// Installs what is missing before `npm start` (with --build) and `npm test`.
// Standard input and output belong to the bot that runs next, so nothing here touches them.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');
const isStart = process.argv.includes('--build');
const isMac = process.platform === 'darwin';
const isRoot = process.getuid?.() === 0;

function say(text) {
  process.stderr.write(`${text}\n`);
}

function stop(text) {
  say(text);
  process.exit(1);
}

function has(program) {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}

function run([program, ...args], output = process.stderr.fd) {
  return spawnSync(program, args, { cwd: root, stdio: ['ignore', output, output] }).status === 0;
}

/** The latest change in a file or a folder, or 0 if there is none. */
function changedAt(path) {
  const stat = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat?.mtimeMs ?? 0;
  return Math.max(stat.mtimeMs, ...readdirSync(join(root, path)).map((name) => changedAt(join(path, name))));
}

function installCommand(packages) {
  const sudo = isRoot ? '' : 'sudo ';
  const names = packages.join(' ');
  const shortNames = names.replace('redis-server', 'redis');
  if (isMac) return `brew install ${shortNames}`;
  if (has('dnf')) return `${sudo}dnf install ${shortNames}`;
  if (has('pacman')) return `${sudo}pacman -S ${shortNames}`;
  if (has('apk')) return `${sudo}apk add ${shortNames}`;
  return `${sudo}apt-get update && ${sudo}apt-get install ${names}`;
}

/** sudo asks for a password on the terminal itself, and fails at once where there is none. */
function installWithApt(packages, purpose) {
  if (!has('apt-get') || !(isRoot || has('sudo'))) return false;
  say(`Installing ${packages.join(' and ')} with ${isRoot ? '' : 'sudo '}apt-get, ${purpose}.`);
  const sudo = isRoot ? [] : ['sudo'];
  if (!isRoot && !run(['sudo', 'true'])) return false;
  const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
  const install = [...apt, 'install', '-y', '--no-install-recommends', ...packages];
  if (run(install, 'ignore')) return true;
  // A fresh machine has no package lists. One broken source fails the update, but not the install.
  run([...apt, 'update']);
  return run(install);
}

function checkBasics() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    stop(`turnbot needs Node 20.19 or newer, and this is ${process.versions.node}. Get it from https://nodejs.org`);
  }
  // On macOS a `git` is always there, but it works only with the developer tools.
  if (!run(['git', '--version'], 'ignore')) {
    stop(`turnbot needs git. Install it with: ${isMac ? 'xcode-select --install' : installCommand(['git'])}`);
  }
}

function installPackages() {
  // npm writes this file last, so an install that was interrupted counts as missing.
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return;
  say('Installing packages with npm ci.');
  if (!run(['npm', 'ci', '--include=dev', '--no-audit', '--no-fund'])) {
    stop('The packages could not be installed. Fix the cause above, then run: npm ci');
  }
}

function installRedis() {
  const isThere = () => has('redis-server') || has('valkey-server');
  if (isThere() || (isStart && process.env.REDIS_URL)) return;
  const purpose = "for the bot's queues";
  if (!installWithApt(['redis-server'], purpose) && has('brew')) {
    say(`Installing redis with Homebrew, ${purpose}.`);
    run(['brew', 'install', 'redis']);
  }
  if (!isThere()) stop(`turnbot needs Redis. Install it with: ${installCommand(['redis-server'])}`);
}

/** Tried once for each install of the packages, so that a host without it is not asked at every start. */
function installSandbox() {
  const programs = { bubblewrap: 'bwrap', socat: 'socat' };
  const missing = Object.keys(programs).filter((name) => !has(programs[name]));
  const triedMark = join(root, 'node_modules/.cache/turnbot-sandbox-tried');
  if (process.platform !== 'linux' || missing.length === 0 || existsSync(triedMark)) return;
  if (installWithApt(missing, "for the agents' sandbox")) return;
  say(`Going on without ${missing.join(' and ')}. To sandbox the agents, run: ${installCommand(missing)}`);
  mkdirSync(dirname(triedMark), { recursive: true });
  writeFileSync(triedMark, '');
}

function build() {
  const sources = ['src', 'commands', 'scripts', 'package-lock.json'];
  if (changedAt('dist/turnbot.js') >= Math.max(...sources.map(changedAt))) return;
  if (!run([process.execPath, 'scripts/build.mjs'])) stop('The build failed.');
}

checkBasics();
installPackages();
installRedis();
installSandbox();
if (isStart) build();
