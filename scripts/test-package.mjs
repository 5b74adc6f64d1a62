// Installs turnbot outside the checkout, from `npm pack` and from a git URL, and runs the main job with each.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tb-package-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

function run(cwd, [program, ...args], options = {}) {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe', timeout: 600_000, ...options });
}

function folder(...names) {
  mkdirSync(join(scratch, ...names), { recursive: true });
  return join(scratch, ...names);
}

function commitAll(dir) {
  run(dir, ['git', 'init', '-q']);
  run(dir, ['git', 'add', '-A']);
  run(dir, ['git', '-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '-qm', 'Begin']);
}

/** The checkout as it is now, uncommitted changes included, without anything that was built or installed. */
function copyOfSource() {
  const source = folder('source');
  const files = run(root, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0');
  for (const file of files) {
    if (file !== '' && existsSync(join(root, file))) cpSync(join(root, file), join(source, file));
  }
  commitAll(source);
  return source;
}

function pack(source) {
  symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'));
  const [{ filename }] = JSON.parse(run(source, ['npm', 'pack', '--json', '--pack-destination', scratch]));
  return join(scratch, filename);
}

function runMainJob(way, turnbot) {
  const book = folder(way, 'book');
  const env = { PATH: process.env.PATH, HOME: folder(way, 'user'), TURNBOT_HOME: join(scratch, way, 'home') };
  const inBook = (command, input) => run(book, command, { env, input, timeout: 120_000 });
  const example = inBook([turnbot, 'start'], '/turn assign critic Read chapters 1-3\n');
  assert.match(example, /Done · order 1/);

  cpSync(join(root, 'assets/example/book'), book, { recursive: true });
  commitAll(book);
  inBook([turnbot, 'init', '--template', 'book', '--runner', 'example-script']);
  assert.match(inBook([turnbot, 'setup', '--chat', 'terminal']), /This is the team book already/);
  assert.match(inBook([turnbot, 'doctor']), /No check failed/);
  assert.match(inBook([turnbot, 'start'], '/turn assign critic Read chapter 1\n'), /Done · order 1/);
  inBook(['git', 'pull', '-q']);
  assert.match(inBook(['git', 'log', '--author=critic', '--name-only']), /^reports\//m);
  assert.equal(JSON.parse(inBook([turnbot, 'status', '--json'])).turn, null);
  console.log(`Installed from ${way}, turnbot runs the main job.`);
}

const source = copyOfSource();
const install = ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline'];

run(scratch, [...install, '--global', '--prefix', folder('tarball'), pack(source)]);
runMainJob('tarball', join(scratch, 'tarball/bin/turnbot'));

run(scratch, [...install, '--prefix', folder('git'), `git+${pathToFileURL(source)}`]);
runMainJob('git', join(scratch, 'git/node_modules/.bin/turnbot'));
