// Whose a pushed commit is. It is an agent's only on evidence, and any other is an outside commit.

import type * as z from 'zod';
import { commitsBetween, type Link } from '../../record/history.ts';
import type { Commit, Oid } from '../../record/objects.ts';
import type { Repository } from '../../record/remote.ts';
import { isOfTeam, teamLabel, trailersOf } from '../../record/trailers.ts';
import { diffCommits } from '../../record/trees.ts';
import { outsideRecord } from '../../record/work.ts';
import { titleOf } from '../../rules/limits.ts';
import { extend, isHuman, namedAgent } from '../../rules/pushes.ts';
import { authorToClaim } from '../../rules/queries.ts';
import { type ActionOf, unsignedRequestSchema } from '../../rules/request.ts';
import { settingsOf } from '../../rules/settings.ts';
import type { Order, State, Step } from '../../rules/state.ts';

export type UnsignedRequest = z.infer<typeof unsignedRequestSchema>;

/** A commit of the turn that names nobody. `after` is how many of the order's steps came before it. */
interface Unnamed {
  commit: Commit;
  after: number;
  isDisputed?: boolean;
}

const DISPUTED_PATHS_KEPT = 10;

/** What a CLI without the key asked for. A merge asks for nothing. */
export function requestOf({ commit }: Link): UnsignedRequest | undefined {
  const [json] = commit.parents.length === 1 ? trailersOf(commit, 'Action') : [];
  try {
    return json === undefined ? undefined : unsignedRequestSchema.parse(JSON.parse(json));
  } catch {
    // It is then a plain commit, whose changes to the record are undone and reported.
    return undefined;
  }
}

/** The agent that a commit names, by its trailer or as its author. */
export function agentNamedBy(state: State, commit: Commit): string | undefined {
  return namedAgent(state, { ...commit.author, trailer: trailersOf(commit, 'Agent').at(-1) });
}

/** The agent of each commit of a link that names one. On another team's branch, a name means that team's agent. */
export function agentsNamedIn(state: State, { commit: newest, mergedIn }: Link): Map<Oid, string> {
  const named = new Map<Oid, string>();
  const ofOtherTeams = new Set<Oid>();
  for (const commit of [newest, ...mergedIn.toReversed()]) {
    const isForeign = commit !== newest && !isOfTeam(commit, teamLabel(state.settings.name));
    if (isForeign || ofOtherTeams.has(commit.oid)) {
      for (const parent of commit.parents) ofOtherTeams.add(parent);
      continue;
    }
    const agent = agentNamedBy(state, commit);
    if (agent) named.set(commit.oid, agent);
  }
  return named;
}

/** Whether further evidence could make this commit the holder's. */
export function isUnclaimed(state: State, commit: Commit): boolean {
  return agentNamedBy(state, commit) === undefined && !isHuman(state, commit.author);
}

/** The files that a commit changes, split by whether this agent may change them. */
export async function pathsByOwns(
  { objects }: Repository,
  state: State,
  agent: string,
  commit: Commit,
): Promise<{ inside: string[]; outside: string[] }> {
  const { matcherOf } = await import('../../gates/globs.ts');
  const { owns } = settingsOf(state.settings, agent);
  const isOwned = owns ? matcherOf(owns) : (): boolean => true;
  const paths = outsideRecord(await diffCommits(objects, commit.parents[0], commit.oid)).map(({ path }) => path);
  return { inside: paths.filter((path) => isOwned(path)), outside: paths.filter((path) => !isOwned(path)) };
}

/** Oldest first, and without merges. */
async function unnamedCommits(repo: Repository, state: State, order: Order): Promise<Unnamed[]> {
  const found: Unnamed[] = [];
  for (const { from, to, after } of order.unnamed ?? []) {
    for (const commit of (await commitsBetween(repo, from, to)).reverse()) {
      if (commit.parents.length === 1 && isUnclaimed(state, commit)) found.push({ commit, after });
    }
  }
  return found;
}

/** The order's steps with these commits in their places. */
function stepsWith({ steps = [] }: Order, claimed: Unnamed[]): Step[] {
  const stepsAfter = (count: number): Step[] =>
    claimed
      .filter(({ after }) => after === count)
      .map(({ commit: { oid, parents }, isDisputed }) => ({
        from: parents[0] ?? oid,
        to: oid,
        isClaimed: true,
        isDisputed,
      }));
  const all = [...stepsAfter(0), ...steps.flatMap((step, index) => [step, ...stepsAfter(index + 1)])];
  return all.reduce<Step[]>(extend, []);
}

/** The order's steps once these unnamed commits of its turn count as its agent's. */
export async function stepsWithClaims(repo: Repository, state: State, order: Order, claims: Oid[]): Promise<Step[]> {
  const wanted = new Set(claims);
  const unnamed = claims.length > 0 ? await unnamedCommits(repo, state, order) : [];
  return stepsWith(
    order,
    unnamed.filter(({ commit }) => wanted.has(commit.oid)),
  );
}

/** The unnamed commits of the turn that were made in the holder's own clone. */
export async function claimsOfClone(
  repo: Repository,
  state: State,
  order: Order,
  madeHere: () => Promise<Set<Oid>>,
): Promise<Oid[]> {
  if (!order.unnamed) return [];
  const [unnamed, own] = await Promise.all([unnamedCommits(repo, state, order), madeHere()]);
  return unnamed.map(({ commit }) => commit.oid).filter((oid) => own.has(oid));
}

/** What Mark done makes the holder's: the commits of the author that the alert names, if they stay inside `owns`. */
export async function claimsInsideOwns(repo: Repository, state: State, order: Order): Promise<Oid[]> {
  const claims: Oid[] = [];
  for (const { commit } of await unnamedCommits(repo, state, order)) {
    if (titleOf(commit.author.name) !== authorToClaim(order)) continue;
    const { inside, outside } = await pathsByOwns(repo, state, order.agent, commit);
    if (inside.length > 0 && outside.length === 0) claims.push(commit.oid);
  }
  return claims;
}

/** An unnamed commit has handed the turn in, so its author's other commits count too, unless they break `owns`. */
export async function claimOfAuthor(
  repo: Repository,
  state: State,
  order: Order,
  handIn: Commit,
): Promise<ActionOf<'claim'>> {
  const { name, email } = handIn.author;
  const claimed: Unnamed[] = [];
  const disputed = new Set<string>();
  for (const { commit, after } of await unnamedCommits(repo, state, order)) {
    if (commit.author.name !== name || commit.author.email !== email) continue;
    const { inside, outside } = await pathsByOwns(repo, state, order.agent, commit);
    const isDisputed = outside.length > 0 && commit.oid !== handIn.oid;
    if (isDisputed) for (const path of outside) disputed.add(path);
    if (inside.length + outside.length > 0) claimed.push({ commit, after, isDisputed: isDisputed || undefined });
  }
  const dispute =
    disputed.size > 0 ? { author: titleOf(name), paths: [...disputed].slice(0, DISPUTED_PATHS_KEPT) } : undefined;
  return { kind: 'claim', steps: stepsWith(order, claimed), dispute };
}
