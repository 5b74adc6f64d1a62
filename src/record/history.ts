import { type Event, eventSchema } from '../rules/event.ts';
import type { Commit, Objects, Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { isSignedWith, type TrailerName, trailersOf } from './trailers.ts';

/** One commit on the way from the believed state to the tip. A merge stands for everything that it brought in. */
export interface Link {
  from: Oid;
  commit: Commit;
  mergedIn: Commit[];
}

const SHORT_LINE = 20;
/** The search for earlier events gives up after this many commits in a row that hold none. */
const MAX_OTHER_COMMITS = 5000;

/** With the key, a commit is believed if it is signed. Without it, turnbot's own commits are the best there is. */
export function isBelieved(commit: Commit, key: string | undefined): boolean {
  return key === undefined ? trailersOf(commit, 'Request').length > 0 : isSignedWith(commit, key);
}

/** The latest commit with this trailer that passes the test. */
export async function latestWith(
  { git, objects }: Repository,
  tip: Oid,
  name: TrailerName,
  test: (commit: Commit) => boolean,
): Promise<Commit | undefined> {
  const passes = (commit: Commit): boolean => trailersOf(commit, name).length > 0 && test(commit);
  const newest = await objects.commit(tip);
  if (passes(newest)) return newest;
  for (const limit of [['-n', '1'], []]) {
    const listed = await git.run(['rev-list', ...limit, '-F', `--grep=Turnbot-${name}: `, tip]);
    if (listed === '') break;
    for (const oid of listed.split('\n')) {
      const commit = await objects.commit(oid);
      if (passes(commit)) return commit;
    }
  }
  return undefined;
}

/** The commits after `known`, newest first, if they are a short straight line. That usual case needs no process. */
export async function lineBetween(objects: Objects, known: Oid, tip: Oid): Promise<Commit[] | undefined> {
  const line: Commit[] = [];
  for (let oid: Oid | undefined = tip; oid && line.length < SHORT_LINE; ) {
    if (oid === known) return line;
    const commit = await objects.commit(oid);
    line.push(commit);
    oid = commit.parents.length === 1 ? commit.parents[0] : undefined;
  }
  return undefined;
}

/** Children before their parents. */
async function commitsBetween({ git, objects }: Repository, known: Oid, tip: Oid): Promise<Commit[]> {
  const line = await lineBetween(objects, known, tip);
  if (line) return line;
  const listed = await git.run(['rev-list', '--topo-order', tip, `^${known}`]);
  const oids = listed.split('\n').filter(Boolean);
  return Promise.all(oids.map((oid) => objects.commit(oid)));
}

/**
 * The newest believed commit from `known` on, and the links from it to the tip.
 * Undefined if the tip does not descend from `known`.
 */
export async function traceFrom(
  repo: Repository,
  known: Oid,
  tip: Oid,
  believes: (commit: Commit) => boolean,
): Promise<{ base: Oid; links: Link[] } | undefined> {
  const commits = await commitsBetween(repo, known, tip);
  const descendantsOf = (ancestor: Oid): Set<Oid> => {
    const found = new Set([ancestor]);
    for (const { oid, parents } of commits.toReversed()) {
      if (parents.some((parent) => found.has(parent))) found.add(oid);
    }
    return found;
  };
  const onward = descendantsOf(known);
  if (!onward.has(tip)) return undefined;
  const base = commits.find((commit) => onward.has(commit.oid) && believes(commit))?.oid ?? known;

  // `git pull` puts the remote's line second, so the way to the base is not always by first parents.
  const afterBase = descendantsOf(base);
  const links: Link[] = [];
  let wanted = tip;
  for (const commit of commits) {
    if (wanted === base) break;
    if (commit.oid !== wanted) continue;
    const ways = commit.parents.filter((parent) => afterBase.has(parent));
    wanted = ways.at(-1) ?? base;
    const mergedIn = commit.parents.length > 1 ? (await commitsBetween(repo, wanted, commit.oid)).slice(1) : [];
    links.unshift({ from: wanted, commit, mergedIn });
  }
  return { base, links };
}

function eventsOf(commit: Commit): Event[] {
  return trailersOf(commit, 'Event').map((json) => ({ commit: commit.oid, ...eventSchema.parse(JSON.parse(json)) }));
}

/** The recorded events, newest first, for as long as the caller reads on. */
export async function* eventsBack(objects: Objects, tip: Oid, key: string | undefined): AsyncGenerator<Event> {
  const ahead = [tip];
  const visited = new Set<Oid>();
  let below = Number.POSITIVE_INFINITY;
  for (let oid = ahead.shift(); oid && below > 1 && visited.size < MAX_OTHER_COMMITS; oid = ahead.shift()) {
    if (visited.has(oid)) continue;
    visited.add(oid);
    const commit = await objects.commit(oid);
    const events = isBelieved(commit, key) ? eventsOf(commit).filter(({ seq }) => seq < below) : [];
    ahead.push(...commit.parents);
    if (events.length > 0) visited.clear();
    for (const event of events.toReversed()) {
      below = event.seq;
      yield event;
    }
  }
}
