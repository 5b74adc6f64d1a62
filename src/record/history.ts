import { type Event, eventSchema } from '../rules/event.ts';
import type { Commit, Objects, Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { isSignedWith, type TrailerName, trailersOf } from './trailers.ts';

/** One commit on the way from the believed state to the tip. */
export interface Link {
  from: Oid;
  commit: Commit;
  /** For a merge: the commits that it brought in, oldest first. */
  mergedIn: Commit[];
}

const SHORT_LINE = 20;

/** With the key, a commit is believed if it is signed. Without it, turnbot's own commits are the best there is. */
export function isBelieved(commit: Commit, key: string | undefined): boolean {
  return key === undefined ? trailersOf(commit, 'Request').length > 0 : isSignedWith(commit, key);
}

async function listCommits({ git }: Repository, args: string[]): Promise<Oid[]> {
  return (await git.run(['rev-list', ...args])).split('\n').filter(Boolean);
}

function withTrailer(name: TrailerName): string[] {
  return ['-F', `--grep=Turnbot-${name}: `];
}

/** The first commit that passes the test, going back from `tip` along a short line with no merge. It needs no process. */
async function nearby(objects: Objects, tip: Oid, test: (commit: Commit) => boolean): Promise<Commit | undefined> {
  let oid: Oid | undefined = tip;
  for (let steps = 0; oid && steps < SHORT_LINE; steps++) {
    const commit = await objects.commit(oid);
    if (test(commit)) return commit;
    oid = commit.parents.length === 1 ? commit.parents[0] : undefined;
  }
  return undefined;
}

/** The latest commit with this trailer that passes the test. */
export async function latestWith(
  repo: Repository,
  tip: Oid,
  name: TrailerName,
  test: (commit: Commit) => boolean,
): Promise<Commit | undefined> {
  const passes = (commit: Commit): boolean => trailersOf(commit, name).length > 0 && test(commit);
  const near = await nearby(repo.objects, tip, passes);
  if (near) return near;
  for (const limit of [['-n', '1'], []]) {
    const listed = await listCommits(repo, [...limit, ...withTrailer(name), tip]);
    if (listed.length === 0) break;
    for (const oid of listed) {
      const commit = await repo.objects.commit(oid);
      if (passes(commit)) return commit;
    }
  }
  return (await repo.objects.deepen()) ? latestWith(repo, tip, name, test) : undefined;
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

/** The commits that `tip` has and `known` has not. Children come before their parents. */
export async function commitsBetween(repo: Repository, known: Oid, tip: Oid): Promise<Commit[]> {
  const { objects } = repo;
  const line = await lineBetween(objects, known, tip);
  if (line) return line;
  const oids = await listCommits(repo, ['--topo-order', tip, `^${known}`]);
  const commits = await Promise.all(oids.map((oid) => objects.commit(oid)));
  // In a shallow clone git cannot tell how much of a merged branch `known` has already.
  const isExact = commits.every(({ parents }) => parents.length === 1) && commits.at(-1)?.parents[0] === known;
  return !isExact && (await objects.deepen()) ? commitsBetween(repo, known, tip) : commits;
}

/**
 * For each descendant of `base`, the parent through which the branch most likely came. `git pull` puts the branch's line
 * second and `git merge` first, so it is the line with the most requests, which must each be replayed in its place.
 */
function waysFrom(base: Oid, oldestFirst: Commit[]): Map<Oid, Oid> {
  const requests = new Map([[base, 0]]);
  const ways = new Map<Oid, Oid>();
  for (const commit of oldestFirst) {
    let most = -1;
    for (const parent of commit.parents) {
      const count = requests.get(parent);
      if (count === undefined || count < most) continue;
      most = count;
      ways.set(commit.oid, parent);
    }
    if (most >= 0) requests.set(commit.oid, most + trailersOf(commit, 'Request').length);
  }
  return ways;
}

function linksFrom(base: Oid, tip: Oid, oldestFirst: Commit[]): Link[] {
  const unseen = new Map(oldestFirst.map((commit, age) => [commit.oid, { commit, age }]));
  /** Takes a commit and its ancestors out of `unseen`. It comes last in the result. */
  const take = (oid: Oid): Commit[] => {
    const taken: { commit: Commit; age: number }[] = [];
    const ahead = [oid];
    for (let next = ahead.pop(); next; next = ahead.pop()) {
      const found = unseen.get(next);
      if (!found) continue;
      unseen.delete(next);
      taken.push(found);
      ahead.push(...found.commit.parents);
    }
    return taken.sort((a, b) => a.age - b.age).map(({ commit }) => commit);
  };

  const ways = waysFrom(base, oldestFirst);
  const way: Oid[] = [];
  for (let oid = tip; oid !== base; oid = ways.get(oid) ?? base) way.push(oid);
  take(base);
  return way.reverse().flatMap((oid) => {
    const mergedIn = take(oid);
    const commit = mergedIn.pop();
    return commit ? { from: ways.get(oid) ?? base, commit, mergedIn } : [];
  });
}

/**
 * The newest believed commit from `known` on, and the links from it to the tip. `believes` is asked of the oldest first.
 * Undefined if the tip does not descend from `known`.
 */
export async function traceFrom(
  repo: Repository,
  known: Oid,
  tip: Oid,
  believes: (commit: Commit) => boolean,
): Promise<{ base: Oid; links: Link[] } | undefined> {
  const oldestFirst = (await commitsBetween(repo, known, tip)).reverse();
  const descendants = waysFrom(known, oldestFirst);
  if (!descendants.has(tip)) return undefined;
  const base = oldestFirst.filter((commit) => descendants.has(commit.oid) && believes(commit)).at(-1)?.oid ?? known;
  return { base, links: linksFrom(base, tip, oldestFirst) };
}

/**
 * The believed commits from `newest` back. Each names the one before it, so other people's commits cost nothing.
 * Those of format 1 do not, and the named one is gone after a force-push. Git then searches the rest.
 */
async function* believedBack(repo: Repository, newest: Oid, key: string | undefined): AsyncGenerator<Commit> {
  const { objects } = repo;
  let commit = await objects.commit(newest);
  for (;;) {
    if (isBelieved(commit, key)) yield commit;
    const [previous = ''] = trailersOf(commit, 'Previous');
    if (!/^[\da-f]{40,64}$/.test(previous) || !(await objects.has(previous))) break;
    commit = await objects.commit(previous);
  }
  await objects.completeHistory();
  for (const oid of await listCommits(repo, ['--topo-order', ...withTrailer('Event'), commit.oid])) {
    const earlier = await objects.commit(oid);
    if (isBelieved(earlier, key)) yield earlier;
  }
}

/** The recorded events, newest first, for as long as the caller reads on. `newest` is the latest believed commit. */
export async function* eventsBack(repo: Repository, newest: Oid, key: string | undefined): AsyncGenerator<Event> {
  let below = Number.POSITIVE_INFINITY;
  for await (const commit of believedBack(repo, newest, key)) {
    for (const json of trailersOf(commit, 'Event').reverse()) {
      const event = { commit: commit.oid, ...eventSchema.parse(JSON.parse(json)) };
      if (event.seq >= below) continue;
      below = event.seq;
      yield event;
    }
    if (below <= 1) return;
  }
}
