// What the tests' `command` agents have to hand.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const { TURNBOT_AGENT: agent, TURNBOT_ORDER: order, WORLD_DIR: world } = process.env;
export const prompt = await text(process.stdin);
appendFileSync(
  join(world, 'runs.jsonl'),
  `${JSON.stringify({ agent, order: order && Number(order), prompt, pid: process.pid })}\n`,
);

export const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
export const git = (...args) => execFileSync('git', args, { encoding: 'utf8' }).trim();

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export function turnbot(...args) {
  const { status, stdout, stderr } = spawnSync('turnbot', args, { encoding: 'utf8' });
  return { code: status, said: stdout + stderr };
}

/** Waits for the test to call `world.flag(name)`. */
export async function flag(name) {
  while (!existsSync(join(world, name))) await sleep(10);
}

/** Leaves a value for the test to find with `world.noted(name)`. */
export function note(name, value) {
  writeFileSync(join(world, name), JSON.stringify(value));
}
