import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { createServer as createHttpServer, type IncomingHttpHeaders } from 'node:http';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { until } from './until.ts';
import { put, type World } from './world.ts';

type Weather = 'well' | 'down' | 'hanging' | 'refusing' | 'losing-answers';

/** Stands in for ssh, and so for the network: git runs it with the host and the command for the other side. */
const SSH = `#!/bin/sh
here=$(dirname "$0")
echo "$2" >> "$here/trips"
while [ "$(cat "$here/weather")" = hanging ]; do sleep 0.1; done
case "$(cat "$here/weather") $2" in
  down*) echo 'ssh: connect to host forge port 22: Network is unreachable' >&2; exit 255 ;;
  'refusing git-receive-pack'*) echo 'ERROR: Permission to book.git denied.' >&2; exit 1 ;;
  'losing-answers git-receive-pack'*) sh -c "$2"; exit 255 ;;
esac
exec sh -c "$2"
`;

/** One machine's route to a remote. No file watch sees through it. */
export function link(world: World, remote = world.remote) {
  const dir = mkdtempSync(join(world.dir, 'link-'));
  const set = (weather: Weather) => {
    put(join(dir, 'next'), weather);
    renameSync(join(dir, 'next'), join(dir, 'weather'));
  };
  put(join(dir, 'ssh'), SSH);
  put(join(dir, 'trips'), '');
  set('well');
  return {
    set,
    env: { TURNBOT_REPO: `forge:${remote}`, GIT_SSH_COMMAND: join(dir, 'ssh'), GIT_SSH_VARIANT: 'simple' },
    /** Queries and fetches so far. */
    reads: () => readFileSync(join(dir, 'trips'), 'utf8').match(/upload-pack/g)?.length ?? 0,
  };
}

/** Makes the remote refuse any push whose new commits have `pattern` in their patch, with this reason. */
export function refuseContent(world: World, pattern: string, reason: string) {
  const script = `#!/bin/sh
while read old new ref; do
  echo "$ref" >> '${join(world.dir, 'pushes')}'
  if git log -p --format=%B "$new" --not --all | grep -q -e '${pattern}'; then printf '%s\\n' '${reason}' >&2; exit 1; fi
done
`;
  put(join(world.remote, 'hooks/pre-receive'), script);
  put(join(world.dir, 'pushes'), '');
  return { pushes: () => readFileSync(join(world.dir, 'pushes'), 'utf8').split('\n').length - 1 };
}

export function shiftedClock(hours: number) {
  const modules = ['loopback-only.cjs', 'shifted-clock.mjs'].map((name) =>
    fileURLToPath(new URL(name, import.meta.url)),
  );
  return { CLOCK_SHIFT_HOURS: String(hours), NODE_OPTIONS: modules.map((path) => `--import=${path}`).join(' ') };
}

/** A Redis that keeps nothing, and is not started yet. */
export function redisServer() {
  // A socket's path must be short.
  const dir = mkdtempSync('/tmp/redis-');
  const socket = join(dir, 'redis.sock');
  let stop = async (): Promise<unknown> => undefined;
  onTestFinished(async () => {
    await stop();
    rmSync(dir, { recursive: true });
  });
  return {
    socket,
    env: { REDIS_URL: socket },
    stop: () => stop(),
    async start() {
      const server = spawn('redis-server', ['--port', '0', '--unixsocket', socket, '--save', ''], { cwd: dir });
      const exited = once(server, 'exit');
      stop = () => {
        server.kill('SIGKILL');
        return exited;
      };
      let log = '';
      server.stdout.on('data', (chunk) => {
        log += chunk;
      });
      await until(() => /ready to accept connections/i.test(log));
    },
    async call(command: string, ...args: string[]) {
      const client = new Redis({ path: socket });
      return String(await client.call(command, ...args).finally(() => client.disconnect()));
    },
  };
}

/** Leads to a socket. Once it is cut, it carries nothing and closes nothing, as a pulled cable does. */
export async function cable(target: string) {
  const sockets: Socket[] = [];
  let isCut = false;
  const server = createServer((near) => {
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.push(from);
      from.on('data', (bytes) => isCut || to.write(bytes));
      from.on('error', () => to.destroy()).on('close', () => to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const reset = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    reset();
  });
  return {
    env: { REDIS_URL: `redis://127.0.0.1:${(server.address() as AddressInfo).port}` },
    cut() {
      isCut = true;
    },
    mend() {
      isCut = false;
      reset();
    },
  };
}

/** A web server that keeps what it is sent. */
export async function receiver() {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createHttpServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    at: (path: string) => requests.filter((request) => request.path === path),
  };
}

/** The bookkeeping on the team's `bot` ref. */
export function ledgerOf(world: World) {
  return JSON.parse(world.git('log', '-1', '--format=%b', 'refs/turnbot/teams/main/bot').split('\n')[0] ?? '').ledger;
}

/** Resolves once a bot has saved where it is in the history of that many channels. */
export function untilListening(world: World, platform: string, channels: number) {
  return until(() => Object.keys(ledgerOf(world).chats[platform]?.cursors ?? {}).length >= channels);
}

/** The text of every mail that the record has ever held for an agent, oldest first. */
export function mailEver(world: World, agent: string) {
  const options = ['--reverse', '--diff-filter=A', '--no-renames', '--format=', '-p'];
  return world.git('log', ...options, 'main', '--', `.turnbot/mail/${agent}`);
}

/** How many processes have `mark` in their command line. A sandbox has pids of its own, so those would not do. */
export function processesWith(mark: string) {
  const lines = execFileSync('ps', ['-axww', '-o', 'command='], { encoding: 'utf8' }).split('\n');
  return lines.filter((line) => line.startsWith(`${process.execPath} ${mark}`)).length;
}
