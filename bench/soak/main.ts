// Runs a team under injected faults, and checks that nothing was lost or doubled, and nothing unfit landed.
// Usage: node scripts/run-ts.mjs bench/soak/main.ts [--short] [--seed <n>] [--turns <n>] [--faults <n>] [--keep]
import { randomInt } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { countMishaps } from './agents/mishaps.mjs';
import { check, KINDS } from './checker.ts';
import { catchPlanted } from './planted.ts';
import { type Plan, soak } from './soak.ts';
import { foundTeam } from './team.ts';

const SHOWN = 10;
const number = { type: 'string' } as const;
const flag = { type: 'boolean' } as const;
const { values } = parseArgs({ options: { short: flag, keep: flag, seed: number, turns: number, faults: number } });
const usual = values.short ? { seed: 1, turns: 40, faults: 27 } : { seed: randomInt(1e6), turns: 2000, faults: 200 };
const count = z.coerce.number().int().min(0);
const asked = z.object({ seed: count, turns: count.min(1), faults: count }).parse({ ...usual, ...values });
const limitMs = 120_000 + 1000 * asked.turns + 3000 * asked.faults;
const interruption = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interruption.abort(new Error(`Stopped by ${name}`)));
const plan: Plan = { ...asked, limitMs, interruption: interruption.signal };

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'soak-')));
console.log(`Seed ${plan.seed}: ${plan.turns} turns and ${plan.faults} faults, in ${dir}`);
const startedAt = Date.now();
const world = foundTeam(dir, plan.seed);
const { log, turns, faults, ways, presses, problems } = await soak(world, plan);
const seconds = Math.round((Date.now() - startedAt) / 1000);
writeFileSync(join(dir, 'logs.json'), JSON.stringify(log, null, 1));

const row = (figure: number | string, label: string): void => console.log(`${String(figure).padStart(7)}  ${label}`);
const { violations, checked } = check(world.remote, log);
console.log(`\n${turns} turns and ${[...faults.values()].reduce((a, b) => a + b, 0)} faults in ${seconds} s`);
for (const name of [...faults.keys()].sort()) row(faults.get(name) ?? 0, name);
console.log('\nOrders in which the agent');
for (const [what, orders] of countMishaps(dir)) row(orders, what);
console.log('\nPushes of colleagues');
for (const [way, pushes] of ways) row(pushes, `as ${way}`);
console.log('\nChecked');
row(checked.orders, 'orders');
row(checked.commands, `commands, of which ${checked.unanswered} got no order number`);
row(checked.replies, `replies, of which ${log.replies.filter(({ thread }) => thread).length} in threads`);
row(log.refusedReplies.length, 'replies that the remote refuses');
row(log.pushed.length, 'lines of people');
row(checked.trees, 'landed trees');
row(checked.signals, 'signals due on the two platforms');
row(presses, 'presses on alerts');
console.log('\nFound');
for (const kind of KINDS) {
  row(violations[kind].length, kind);
  for (const violation of violations[kind].slice(0, SHOWN)) row('', `- ${violation}`);
}

if (problems.length === 0 && KINDS.every((kind) => violations[kind].length === 0)) {
  const missed = [...catchPlanted(world.remote, log, join(dir, 'planted'))].filter(([, caught]) => caught !== 1);
  console.log(
    `\nThe checker caught ${KINDS.length - missed.length} of ${KINDS.length} losses planted in this run's data.`,
  );
  problems.push(...missed.map(([kind]) => `The checker missed planted ${kind}`));
} else {
  problems.push(...KINDS.filter((kind) => violations[kind].length > 0).map((kind) => `There are ${kind}`));
}

if (problems.length > 0) {
  console.log(`\nFAILED with seed ${plan.seed}. See journal.log, logs.json and remote.git in ${dir}`);
  for (const problem of problems.slice(0, SHOWN)) console.log(`- ${problem}`);
  process.exitCode = 1;
} else if (!values.keep) {
  rmSync(dir, { recursive: true, maxRetries: 5 });
}
