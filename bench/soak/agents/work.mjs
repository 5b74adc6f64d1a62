// What every agent of the soak does with an order, whichever way it is run.
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Launched ACP agents take most turns, because they are the fastest. */
export const TURN_SHARES = { coordinator: 22, author: 24, editor: 24, critic: 22, typesetter: 3, laptop: 2, cloud: 3 };
const BY_SHARE = Object.entries(TURN_SHARES).flatMap(([agent, share]) => Array(share).fill(agent));

/** `fraction` is from 0 up to 1. */
export const agentAt = (fraction) => BY_SHARE[Math.floor(fraction * BY_SHARE.length)];

/** From 0 up to 1, and the same for the same words in any process. */
export const fractionOf = (...words) => createHash('sha256').update(words.join(' ')).digest().readUInt32BE() / 2 ** 32;

export const orderIn = (briefing) => /^## Order (\d+) from/m.exec(briefing)?.[1];

/**
 * Appends the order's line, unless an interrupted attempt left it in the clone uncommitted.
 * A line that has already landed is written again, so that an order that is given twice shows.
 */
export function work(clone, agent, order) {
  const path = `work/${agent}.log`;
  const file = join(clone, path);
  const line = `order ${order} by ${agent}`;
  const git = (...args) => execFileSync('git', args, { cwd: clone, encoding: 'utf8' });
  const isThere = existsSync(file) && readFileSync(file, 'utf8').split('\n').includes(line);
  if (isThere && git('diff', 'HEAD', '--', path).includes(`\n+${line}\n`)) return;
  mkdirSync(join(clone, 'work'), { recursive: true });
  appendFileSync(file, `${line}\n`);
}

/** What the agent does besides the work. Fewer than one order follows from each, so the team comes to rest. */
export function extrasOf(seed, agent, order) {
  const someone = (purpose, chance) => {
    const other = agentAt(fractionOf(seed, order, purpose, 'who'));
    return fractionOf(seed, order, purpose) < chance && other !== agent ? other : undefined;
  };
  const to = someone('mail', 0.2);
  return { next: someone('next', 0.25), mail: to && { agent: to, text: `note-${order}-${randomUUID().slice(0, 8)}` } };
}
