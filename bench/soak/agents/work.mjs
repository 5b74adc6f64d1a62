// What every agent of the soak does with an order, whichever way it is run.
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Launched ACP agents take most turns, because they are the fastest. */
export const TURN_SHARES = { coordinator: 22, author: 24, editor: 24, critic: 22, typesetter: 3, laptop: 2, cloud: 3 };
const BY_SHARE = Object.entries(TURN_SHARES).flatMap(([agent, share]) => Array(share).fill(agent));

/** `fraction` is from 0 up to 1. */
export const agentAt = (fraction) => BY_SHARE[Math.floor(fraction * BY_SHARE.length)];

/** From 0 up to 1, and the same for the same words in any process. */
export const fractionOf = (...words) => createHash('sha256').update(words.join(' ')).digest().readUInt32BE() / 2 ** 32;

export const orderIn = (briefing) => /^## Order (\d+) from/m.exec(briefing)?.[1];

export const pathOf = (agent) => `work/${agent}.log`;

export function gitOf(clone) {
  return (...args) => execFileSync('git', args, { cwd: clone, encoding: 'utf8', stdio: 'pipe' });
}

/**
 * Appends the order's line, unless an earlier attempt left it in the clone without landing it.
 * A line that has landed is written again, so that an order that is given twice shows.
 */
export function work(clone, agent, order, { mayHaveLanded }) {
  const path = pathOf(agent);
  const file = join(clone, path);
  const line = `order ${order} by ${agent}`;
  const isThere = readFileSync(file, 'utf8').split('\n').includes(line);
  const isOwn = () => gitOf(clone)('diff', '--merge-base', 'origin/main', '--', path).includes(`\n+${line}\n`);
  if (isThere && (mayHaveLanded || isOwn())) return;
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
