import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { makeWorld } from '../support/team.ts';
import { put } from '../support/world.ts';

export const GOOD_KEY = 'a-model-key-that-the-provider-knows';

/** Someone with an empty home, no git identity and nothing set. `world.remote` is a team that exists already. */
export function newcomer() {
  const world = makeWorld({ agents: { critic: {} } });
  const home = join(world.dir, 'new-home');
  const turnbot = (cwd: string, args: string[], env = {}) =>
    world.spawn(args, { cwd, env: { TURNBOT_HOME: home, ...env } }).result();
  const commit = (dir: string, files: Record<string, string>, author = 'Ada') => {
    for (const [path, text] of Object.entries(files)) put(join(dir, path), text);
    world.gitIn(dir, 'add', '-A');
    world.gitIn(dir, '-c', `user.name=${author}`, '-c', 'user.email=a@example.com', 'commit', '-qm', 'Work');
  };
  const repository = (name: string, ...flags: string[]) => {
    world.gitIn(world.dir, 'init', '-q', '--template=', '-b', 'main', ...flags, name);
    return join(world.dir, name);
  };
  return { world, home, turnbot, commit, repository };
}

/** Both providers' model lists, on loopback. */
export async function providers() {
  const server = createServer(({ headers }, response) => {
    const isKnown = headers['x-api-key'] === GOOD_KEY || headers.authorization === `Bearer ${GOOD_KEY}`;
    response.writeHead(isKnown ? 200 : 401).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` };
}
