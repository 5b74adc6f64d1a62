import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type ListenOptions } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Confinement } from '../../src/process/confinement.ts';
import { runToEnd } from '../../src/process/run.ts';
import { hasSandbox } from '../../src/process/sandbox.ts';
import { withSandboxExec } from '../../src/process/sandbox-exec.ts';
import { scratch } from '../support/scratch.ts';
import { env, shell } from './fixtures.ts';

const isLinux = process.platform === 'linux';

function host(isStrict: boolean) {
  const dir = scratch();
  for (const folder of ['home/clone', 'home/bin']) mkdirSync(join(dir, folder), { recursive: true });
  for (const file of ['home/key', 'home/bin/key', '.env']) writeFileSync(join(dir, file), 'secret');
  for (const file of ['home/bin/tool', 'open']) writeFileSync(join(dir, file), 'public');
  symlinkSync('home', join(dir, 'link'));
  const confinement: Confinement = {
    hidden: ['link', '.env', 'home/bin/key', 'absent'].map((path) => join(dir, path)),
    visible: [join(dir, 'home/bin')],
    writable: [join(dir, 'home/clone')],
    isStrict,
  };
  const run = async (script: string) => (await runToEnd({ ...shell(script, dir), confinement })).stdout;
  return { dir, confinement, run };
}

/** Starts a server and says whether a confined process reaches it. */
async function reaches(options: ListenOptions, cwd: string, confinement: Confinement): Promise<boolean> {
  const server = createServer((socket) => socket.end()).listen(options);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const address = server.address();
  const target = JSON.stringify(typeof address === 'string' ? { path: address } : { ...options, port: address?.port });
  const script = `net.connect(${target}, () => console.log(true)).on('error', () => console.log(false))`;
  return JSON.parse((await runToEnd({ command: [process.execPath, '-e', script], cwd, env, confinement })).stdout);
}

describe.runIf(await hasSandbox())('a confined process', () => {
  describe.each([false, true])('with isStrict %s', (isStrict) => {
    test('reads everything but the hidden paths', async () => {
      expect(await host(isStrict).run('cat home/key .env home/bin/key home/bin/tool open')).toBe('publicpublic');
    });

    test('writes in a hidden folder only where it is allowed to', async () => {
      const { dir, run } = host(isStrict);
      const written = await run('for f in home/new home/bin/tool home/clone/work; do echo x > $f && echo $f; done');
      expect(written).toBe('home/clone/work\n');
      expect(readFileSync(join(dir, 'home/clone/work'), 'utf8')).toBe('x\n');
    });

    test('cannot connect to a socket in a hidden folder', async () => {
      const { dir, confinement } = host(isStrict);
      expect(await reaches({ path: join(dir, 'home/redis.sock') }, dir, confinement)).toBe(false);
    });

    test('has the network unless it is strict', async () => {
      const { dir, confinement } = host(isStrict);
      expect(await reaches({ host: '127.0.0.1', port: 0 }, dir, confinement)).toBe(!isStrict);
    });

    test('writes elsewhere unless it is strict, and always has a temp folder', async () => {
      const { dir, run } = host(isStrict);
      expect(await run('echo x > new; f=$(mktemp) && rm $f && echo temp')).toBe('temp\n');
      expect(existsSync(join(dir, 'new'))).toBe(!isStrict);
    });

    test.runIf(isLinux)('can neither look through its starter nor undo the mounts', async () => {
      const { dir, run } = host(isStrict);
      const starter = `/proc/${process.pid}`;
      const script = `cat ${starter}/environ ${starter}/root${dir}/home/key; umount -l home; cat home/key open`;
      expect(await run(script)).toBe('public');
    });
  });

  test.runIf(isLinux)('keeps its real pid, and can start a sandbox of its own that hides no less', async () => {
    const { run } = host(false);
    expect(await run(`test -d /proc/${process.pid} && echo shared`)).toBe('shared\n');
    const nested = 'bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --proc /proc';
    expect(await run(`${nested} sh -c 'umount -l home; cat home/key open'`)).toBe('public');
  });
});

test('the macOS profile takes real paths as parameters, and an inner path overrules an outer one', () => {
  const { dir, confinement } = host(false);
  const { command } = withSandboxExec(shell('true'), confinement);
  const profile = command[command.indexOf('-p') + 1];
  const paths = command.flatMap((word) => /^P\d+=(.*)/.exec(word)?.[1] ?? []);
  const writes = [...profile.matchAll(/^\((\w+) .*file-write\*.*"P(\d+)"/gm)];
  const mayWrite = (file: string) => writes.findLast(([, , at]) => join(dir, file).startsWith(paths[Number(at)]))?.[1];

  expect(['home/key', 'home/bin/tool', 'home/clone/work'].map(mayWrite)).toEqual(['deny', 'deny', 'allow']);
  expect(profile).not.toContain(dir);
});

test('the strict macOS profile leaves `mktemp` its place, but not the temp folders of the bot', () => {
  const { command, env, tempDir = '' } = withSandboxExec(shell('true'), { hidden: [], isStrict: true });
  rmSync(tempDir, { recursive: true });
  const [, pattern] = /allow file-write\* \(regex #"(.*)"/.exec(command.join('\n')) ?? [];
  const userTemp = '/private/var/folders/ab/cdef/T';

  expect(env.TMPDIR).toBe(tempDir);
  expect(`${userTemp}/tmp.x1Y2z3/file`).toMatch(new RegExp(pattern));
  expect(`${userTemp}/turnbot-merge-x1Y2z3`).not.toMatch(new RegExp(pattern));
});
