// Work that did not land. It goes to the remote if it may and can, and otherwise stays on this machine.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { checkFilters, checkPaths } from '../gates/files.ts';
import { addedSecrets } from '../gates/secrets.ts';
import { commitsBetween } from '../record/history.ts';
import { commonBase } from '../record/merge.ts';
import type { Oid } from '../record/objects.ts';
import { branchRef, fetchRef, ONLY_THE_REF, push } from '../record/remote.ts';
import { MissingRefError } from '../record/remote-error.ts';
import { writeContents } from '../record/scratch-git.ts';
import { diffCommits, isRegular } from '../record/trees.ts';
import { type CloneContents, outsideRecord, type Work } from '../record/work.ts';
import { keptName, keptPlace } from '../rules/runs.ts';
import type { KeptOn, Order } from '../rules/state.ts';
import type { Team } from './team.ts';

export interface Kept {
  kept: Oid;
  keptOn?: KeptOn;
}

/** What is known of the clone in which the work was made. */
type Origin = Pick<CloneContents, 'hasRunFilter' | 'formerTips'>;

const BUNDLE = 'commits.bundle';

function remoteRef(agent: string, { kept, keptOn }: Kept): string {
  const place = keptPlace(agent, kept, keptOn);
  return keptOn === 'branch' ? branchRef({ branch: place }) : place;
}

/**
 * Whether a commit on the way has a secret, a path that git refuses, or in plain a file that a filter should have
 * encrypted. Nor may what a force-push has cut off go back, since that is how secrets are purged.
 */
async function mustStay({ repo, findSecrets, snapshot: { tip } }: Team, commit: Oid, clone: Origin): Promise<boolean> {
  const formerTips = (await clone.formerTips?.()) ?? [];
  for (const { oid, parents } of await commitsBetween(repo, tip, commit)) {
    if (formerTips.includes(oid) || findSecrets((await repo.objects.read(oid)).toString()).length > 0) return true;
    const [first, second] = parents;
    const changes = await diffCommits(repo.objects, first, oid);
    const merged = second === undefined ? undefined : await diffCommits(repo.objects, second, oid);
    const own = changes.filter(({ path }) => merged?.some((other) => other.path === path) ?? true);
    const findings = [...checkPaths(own), ...(await checkFilters(repo, outsideRecord(own), [oid, tip], clone))];
    if (findings.some(({ gate }) => gate === 'files')) return true;
    if ((await addedSecrets(repo.objects, findSecrets, own)).length > 0) return true;
  }
  return false;
}

/** The changed files for a person to open, and the commits for git. */
export async function keepOnHost(
  { repo, keptDir, snapshot: { tip } }: Team,
  agent: string,
  commit: Oid,
): Promise<void> {
  const { git, objects } = repo;
  const folder = join(keptDir, keptName(agent, commit));
  const files = new Map<string, Uint8Array>();
  for (const { path, after } of await diffCommits(objects, await commonBase(repo, commit, tip), commit)) {
    if (isRegular(after)) files.set(path, await objects.read(after.oid));
  }
  writeContents(join(folder, 'files'), files);
  const ref = keptPlace(agent, commit);
  await git.run(['update-ref', ref, commit]);
  await git.run(['bundle', 'create', '--quiet', join(folder, BUNDLE), ref, `^${tip}`]);
  await git.run(['update-ref', '-d', ref]);
}

/** A joined agent's remote may take nothing but branches, or nothing but the team's. */
async function keepFromOwnClone({ repo }: Team, agent: string, kept: Oid, mayLeave: boolean): Promise<Kept> {
  await repo.git.run(['update-ref', keptPlace(agent, kept), kept]);
  const places: Kept[] = mayLeave ? [{ kept }, { kept, keptOn: 'branch' }] : [];
  for (const place of places) {
    if ((await push(repo, [{ ref: remoteRef(agent, place), to: kept }])).isPushed) return place;
  }
  return { kept, keptOn: 'clone' };
}

/** It is a push of its own, so that a refusal of the work does not take the record's commit with it. */
export async function keep(team: Team, agent: string, kept: Oid, clone: Origin): Promise<Kept> {
  const mayLeave = !(await mustStay(team, kept, clone));
  if (team.repo.isOwnClone) return keepFromOwnClone(team, agent, kept, mayLeave);
  if (mayLeave) {
    const result = await push(team.repo, [{ ref: remoteRef(agent, { kept }), to: kept }]);
    if (result.isPushed) return { kept };
    if (result.refusal === undefined) throw result.error;
  }
  await keepOnHost(team, agent, kept);
  return { kept, keptOn: 'host' };
}

/** The commit from which an order goes on. Undefined if the clone holds no work. */
export function commitToKeep({ base, whole, changes }: Work, { interrupted }: CloneContents): Oid | undefined {
  if (interrupted !== undefined && interrupted !== base) return interrupted;
  return outsideRecord(changes).length > 0 ? whole : undefined;
}

export async function keepWork(team: Team, agent: string, work: Work, contents: CloneContents): Promise<Partial<Kept>> {
  const commit = commitToKeep(work, contents);
  return commit === undefined ? {} : keep(team, agent, commit, contents);
}

/** False if it is on another machine, or somebody has deleted it. */
export async function fetchKept({ repo, keptDir }: Team, agent: string, place: Kept): Promise<boolean> {
  const { kept, keptOn } = place;
  if (await repo.objects.resolve(kept)) return true;
  const bundle = join(keptDir, keptName(agent, kept), BUNDLE);
  if (existsSync(bundle)) await repo.git.run(['fetch', ...ONLY_THE_REF, bundle, keptPlace(agent, kept)]);
  else if (keptOn !== 'host' && keptOn !== 'clone') {
    await fetchRef(repo, remoteRef(agent, place), keptPlace(agent, kept)).catch((error: unknown) => {
      if (!(error instanceof MissingRefError)) throw error;
    });
  }
  return (await repo.objects.resolve(kept)) !== undefined;
}

/** An order's kept work, as if it were a clone. Undefined if there is none, or it cannot be reached from here. */
export async function keptContents(team: Team, { agent, kept, keptOn }: Order): Promise<CloneContents | undefined> {
  if (kept === undefined || !(await fetchKept(team, agent, { kept, keptOn }))) return undefined;
  // Work with a file that lacks its filter never reaches the remote.
  const hasRunFilter = async (): Promise<boolean> => keptOn !== 'host' && keptOn !== 'clone';
  return { head: kept, uncommitted: [], hasRunFilter };
}
