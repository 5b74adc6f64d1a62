import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';

/** A copy of the script in a ready checkout, on a host whose only programs are stand-ins. */
function checkout() {
  const root = scratch();
  const write = (path: string, text = '') => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  };
  const program = (name: string, script = '') => write(`bin/${name}`, `#!/bin/sh\n${script}`);
  write('scripts/build.mjs', 'console.log("built")');
  copyFileSync(join(import.meta.dirname, '../../scripts/set-up.mjs'), join(root, 'scripts/set-up.mjs'));
  for (const path of ['package-lock.json', 'src/a/b.ts', 'node_modules/.package-lock.json', 'dist/turnbot.js']) {
    write(path);
  }
  for (const name of ['git', 'redis-server', 'bwrap', 'socat']) program(name);
  program('npm', 'echo "npm $1"; /bin/cat');
  program('sudo', 'exec "$@"');
  symlinkSync('/usr/bin/env', join(root, 'bin/env'));

  return {
    program,
    remove: (path: string) => rmSync(join(root, path)),
    change: (path: string) => utimesSync(join(root, path), new Date(), new Date(Date.now() + 60_000)),
    /** Standard output then holds what is left of the input for the bot. */
    run(flag = '', env = {}) {
      const line = `"${process.execPath}" scripts/set-up.mjs ${flag} && /bin/cat`;
      const options = { cwd: root, env: { ...env, PATH: join(root, 'bin') }, input: '/turn status' };
      const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', line], options);
      return { status, stdout: String(stdout), stderr: String(stderr) };
    },
  };
}

test('set-up is silent when nothing is missing', () => {
  expect(checkout().run('--build')).toEqual({ status: 0, stdout: '/turn status', stderr: '' });
});

test('a newer lock installs the packages, and leaves input and output to the bot', () => {
  const { change, run } = checkout();
  change('package-lock.json');
  expect(run()).toEqual({ status: 0, stdout: '/turn status', stderr: 'Installing packages with npm ci.\nnpm ci\n' });
});

test('a changed source file is built only for a start', () => {
  const { change, run } = checkout();
  change('src/a/b.ts');
  expect([run('--build').stderr, run().stderr]).toEqual(['built\n', '']);
});

test('a missing Redis is announced and installed, after an update if the first try fails', () => {
  const { remove, program, run } = checkout();
  remove('bin/redis-server');
  program('apt-get', 'case "$*" in *update) : > lists;; *redis-server) [ -e lists ] && : > bin/redis-server;; esac');
  expect(run()).toMatchObject({ status: 0, stderr: expect.stringMatching(/^Installing redis-server with .*apt-get/) });
});

test('where Redis cannot be installed, the command is printed, unless a start has REDIS_URL', () => {
  const { remove, run } = checkout();
  remove('bin/redis-server');
  const env = { REDIS_URL: 'redis://localhost' };
  expect(run('', env)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^turnbot needs Redis.*install redis/),
  });
  expect(run('--build', env)).toMatchObject({ status: 0, stderr: '' });
});

test('a missing git stops the set-up', () => {
  const { remove, run } = checkout();
  remove('bin/git');
  expect(run()).toMatchObject({ status: 1, stderr: expect.stringContaining('turnbot needs git') });
});

test.runIf(process.platform === 'linux')('a sandbox that cannot be installed is mentioned once', () => {
  const { remove, run } = checkout();
  remove('bin/bwrap');
  expect(run()).toMatchObject({ status: 0, stderr: expect.stringContaining('Going on without bubblewrap') });
  expect(run()).toMatchObject({ status: 0, stderr: '' });
});
