// What goes wrong in an agent's order, and how the agent puts it right. It repairs only what it is told of.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fractionOf, gitOf, pathOf, TURN_SHARES, work } from './work.mjs';

/** The remote takes no file with this word. Its reason does not repeat the word, so that the reason can be recorded. */
export const FORBIDDEN = 'NOT-FOR-GIT';
export const POLICY = 'House rule 9 forbids the word after';

const ORDERS_PER_MISHAP = 4;
const CUE_PATIENCE_MS = 3000;
const MOST_HAND_INS = 6;
/** In a briefing, or in the order's file. */
const SENT_BACK = /^(## What went wrong last time|findings:)/m;
const CONFLICT_MARKER = /^(<{7} |={7}$|>{7} )/;

/**
 * @typedef {object} Job
 * @property {string} dir The run's folder, which every process of the soak can write to.
 * @property {number} seed
 * @property {string} clone
 * @property {string} agent
 * @property {string} order
 * @property {boolean} isLaunched
 */

const fileOf = ({ clone, agent }) => join(clone, pathOf(agent));
const isRebasing = ({ clone }) => existsSync(join(clone, '.git/rebase-merge'));

export function writeJournal(dir, who, text) {
  const stamp = new Date().toISOString().slice(11, 23);
  appendFileSync(join(dir, 'journal.log'), `${text.trimEnd().replace(/^/gm, `${stamp} ${who}: `)}\n`);
}

/** False if the order has had this before, in whichever process. */
function note({ dir, agent, order }, what) {
  const folder = join(dir, 'mishaps', what);
  if (existsSync(join(folder, order))) return false;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, order), '');
  writeJournal(dir, agent, `order ${order}: ${what}`);
  return true;
}

/** How many orders met each mishap, and each repair. */
export function countMishaps(dir) {
  const folder = join(dir, 'mishaps');
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return new Map(names.map((name) => [name, readdirSync(join(folder, name)).length]));
}

/** A turn is too short to meet a colleague's push by chance, so the agent names the file that one should change now. */
function cue({ dir }, path) {
  const file = join(dir, 'cues', encodeURIComponent(path));
  writeFileSync(file, '');
  return file;
}

async function cueAndWait(job, path) {
  const file = cue(job, path);
  const deadline = Date.now() + CUE_PATIENCE_MS;
  while (existsSync(file) && Date.now() < deadline) await sleep(20);
}

export function isCited(clone, source) {
  const files = readdirSync(join(clone, 'work'));
  return files.some((name) => readFileSync(join(clone, 'work', name), 'utf8').includes(` cites ${source}\n`));
}

function cite(job, source) {
  appendFileSync(fileOf(job), `order ${job.order} cites ${source}\n`);
  return source;
}

/** Colleagues see to it that there always is one. */
function uncitedSource({ clone }) {
  const sources = readdirSync(join(clone, 'sources')).map((name) => `sources/${name}`);
  return sources.find((source) => !isCited(clone, source));
}

const collide = (job) => cueAndWait(job, pathOf(job.agent));

async function stopInRebase(job) {
  const git = gitOf(job.clone);
  git('commit', '-q', '-a', '-m', `Wrote line ${job.order}`);
  await collide(job);
  try {
    git('pull', '-q', '--rebase');
  } catch (error) {
    if (!isRebasing(job)) writeJournal(job.dir, job.agent, error.message);
  }
}

const MISHAPS = Object.entries({
  'met a colleague at the same line': collide,
  'cited a source that never was': (job) => cite(job, `sources/imagined-${job.order}.md`),
  'finished in the middle of a rebase': stopInRebase,
  'had its source renamed during the gate': (job) => cue(job, cite(job, uncitedSource(job))),
  'wrote what the remote refuses': (job) => appendFileSync(fileOf(job), `order-${job.order} ${FORBIDDEN}\n`),
  'had its source renamed before it finished': (job) => cueAndWait(job, cite(job, uncitedSource(job))),
});

/** The kinds take turns, so that a short run misses none. An agent with few turns has one in most of them. */
function mishapOf({ seed, agent, order, isLaunched }) {
  const isDue = Number(order) % ORDERS_PER_MISHAP === 0;
  const isExtra = TURN_SHARES[agent] < 10 && fractionOf(seed, order, 'mishap') < 0.6;
  if (!isDue && !isExtra) return undefined;
  const place = isDue ? seed + Number(order) / ORDERS_PER_MISHAP : fractionOf(seed, order, 'kind') * MISHAPS.length;
  const mishap = MISHAPS[Math.floor(place) % MISHAPS.length];
  return mishap[1] === stopInRebase && !isLaunched ? MISHAPS[0] : mishap;
}

/** False if no line matched. */
function dropLines(job, isUnwanted) {
  const lines = readFileSync(fileOf(job), 'utf8').split('\n');
  if (!lines.some(isUnwanted)) return false;
  writeFileSync(fileOf(job), lines.filter((line) => !isUnwanted(line)).join('\n'));
  return true;
}

export function keepBothSides(job) {
  if (!dropLines(job, (line) => CONFLICT_MARKER.test(line))) return false;
  gitOf(job.clone)('add', pathOf(job.agent));
  return true;
}

function endRebase(job) {
  if (!isRebasing(job)) return false;
  const goesOn = fractionOf(job.seed, job.order, 'rebase') < 0.5 && keepBothSides(job);
  gitOf(job.clone)('-c', 'core.editor=true', 'rebase', goesOn ? '--continue' : '--abort');
  return true;
}

const REPAIRS = Object.entries({
  'was told, and ended its rebase': (job, told) => told.includes('git rebase --abort') && endRebase(job),
  'was told, and resolved a conflict': (job, told) => /conflict/i.test(told) && keepBothSides(job),
  'was told, and took out what the remote refuses': (job, told) =>
    told.includes(POLICY) && dropLines(job, (line) => line.includes(FORBIDDEN)),
  'was told, and fixed what the gate found': (job, told) =>
    dropLines(job, (line) => line.includes(' cites ') && told.includes(`${line.split(' ').at(-1)} does not exist`)),
});

/** False if the text names nothing that the agent can repair. */
export function putRight(job, told) {
  const made = REPAIRS.filter(([, repair]) => repair(job, told));
  for (const [what] of made) note(job, what);
  return made.length > 0;
}

/**
 * All that the agent does before it hands in. An order meets its mishap once, however often it is begun.
 * @param {Job} job
 */
export async function carryOut(job, briefing) {
  // The agent may have been killed in the middle of a git command.
  if (job.isLaunched) rmSync(join(job.clone, '.git/index.lock'), { force: true });
  putRight(job, briefing);
  // Work that an agent pushed by itself stays on the branch when the gate sends it back.
  work(job.clone, job.agent, job.order, { mayHaveLanded: !job.isLaunched && SENT_BACK.test(briefing) });
  const [what, meet] = mishapOf(job) ?? [];
  if (meet && note(job, what)) await meet(job);
}

/** Calls `done` for as long as its refusals can be put right. False if the last one could not. */
export async function handIn(job, done) {
  for (let tries = 0; tries < MOST_HAND_INS; tries++) {
    const { text, isError } = await done();
    if (!isError) return true;
    writeJournal(job.dir, job.agent, `order ${job.order} was refused: ${text}`);
    if (!putRight(job, text)) return false;
  }
  return false;
}
