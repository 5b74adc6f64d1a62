import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Address, parseAddress } from '../record/address.ts';
import { createBareRemote, foundingCommit } from '../record/founding.ts';
import { RECORD } from '../record/layout.ts';
import type { Oid } from '../record/objects.ts';
import {
  fastForward,
  findPlace,
  hasEdits,
  isOwnWorkInTheWay,
  openOwnClone,
  ownRepository,
  type Place,
} from '../record/own-clone.ts';
import { branchRef, fetchTip, isAncestor, listRefs, push, type Repository, urlOf } from '../record/remote.ts';
import { parseSettings } from '../record/settings.ts';
import { entryAt } from '../record/trees.ts';
import { type Environment, SetupError } from './environment.ts';
import type { NewFiles } from './templates.ts';

export interface Founded {
  address: Address;
  /** What else happened, or is left for the person to do. */
  remarks: string[];
}

export async function placeAt({ vars }: Environment, folder: string): Promise<Place> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(`There is no folder ${folder}.`);
  }
  const place = await findPlace(folder, vars);
  if (!place) throw new SetupError(`${folder} is not a git repository. First, in that folder: git init`);
  return place;
}

export async function addressOf(repo: Repository): Promise<Address> {
  return parseAddress(`${await urlOf(repo)}#${repo.branch}`, repo.git.cwd);
}

/** Undefined if the remote does not have the branch yet. */
export async function tipIfAny(repo: Repository): Promise<Oid | undefined> {
  return (await listRefs(repo)).has(branchRef(repo)) ? fetchTip(repo) : undefined;
}

/** The remote branch that the checked-out one follows, or would follow once pushed. */
export async function followedBranch(place: Place): Promise<{ branch: string; repo?: Repository }> {
  const { isOk, stdout } = await place.git.try(['symbolic-ref', '--short', 'HEAD']);
  if (!isOk) throw new SetupError('No branch is checked out here. Switch to the one that the team should work on.');
  const branch = stdout.trim();
  const found = await openOwnClone(place);
  if (!found || place.upstream) return { branch, repo: found };
  return { branch, repo: await openOwnClone(place, `refs/remotes/${found.remote}/${branch}`) };
}

/** Commits these files on `parent` and pushes them, if the branch is still at `tip`. */
export async function pushUnsigned(
  repo: Repository,
  { tip, parent = tip }: { tip: Oid | undefined; parent?: Oid },
  files: NewFiles,
  subject: string,
): Promise<Oid> {
  const commit = await foundingCommit(repo.objects, parent, files, subject);
  const pushed = await push(repo, [{ ref: branchRef(repo), from: tip ?? null, to: commit }]);
  if (pushed.isPushed) return commit;
  throw pushed.staleRefs.length > 0 ? new SetupError('Someone pushed at the same moment. Try again.') : pushed.error;
}

/** Beside the repository, and never in the bot's home, which may be deleted at any time. */
async function withLocalRemote({ vars }: Environment, place: Place, branch: string): Promise<Repository> {
  const path = join(dirname(place.root), `${basename(place.root)}.git`);
  if (existsSync(path)) {
    throw new SetupError(
      `This repository has no remote, and ${path} is in the way of a new one. If that is its remote: git remote add origin ${path}`,
    );
  }
  await createBareRemote(path, branch, place.hash, vars);
  await place.git.run(['remote', 'add', 'origin', path]);
  return ownRepository(place, 'origin', branch);
}

/** Pushes a new record first, and only then puts it in the clone, so that a failure changes nothing there. */
export async function foundTeam(environment: Environment, place: Place, files: NewFiles): Promise<Founded> {
  const { git, root } = place;
  const { name } = parseSettings(files);
  if (existsSync(join(root, RECORD))) {
    throw new SetupError(`This repository is a team already: it has ${RECORD}/. To run it: turnbot start`);
  }
  const { branch, repo: own } = await followedBranch(place);
  const repo = own ?? (await withLocalRemote(environment, place, branch));

  const head = await repo.objects.resolve('HEAD');
  const tip = await tipIfAny(repo);
  if (tip && (await entryAt(repo.objects, tip, RECORD))) {
    throw new SetupError('This repository is a team already. To get its record: git pull');
  }
  const isBehind = tip !== undefined && (head === undefined || (await isAncestor(repo, head, tip)));
  if (tip && head && !isBehind && !(await isAncestor(repo, tip, head))) {
    throw new SetupError('This clone and its remote have both moved on. First: git pull --rebase');
  }
  const commit = await pushUnsigned(repo, { tip, parent: isBehind ? tip : head }, files, `Found the team ${name}`);

  const remarks = own
    ? []
    : ['The repository had no remote, so I made that one beside it. The team lives there: keep it.'];
  if (own && head && !isBehind) remarks.push('Your commits that were not pushed yet went with it.');
  const obstacle = await fastForward(repo, commit);
  if (obstacle !== undefined) {
    const ownWork = 'This clone has changes in the way of the new record. Commit them, then: git pull --rebase';
    remarks.push(
      isOwnWorkInTheWay(obstacle) ? ownWork : `This clone does not have the new record yet. Git says: ${obstacle}`,
    );
  } else if (await hasEdits(repo)) {
    const command = 'git add -A && git commit -m "Add my files" && git push';
    remarks.push(`Some files here are not committed, so the agents cannot see them. To add them all: ${command}`);
  }
  await git.try(['branch', `--set-upstream-to=${repo.remote}/${repo.branch}`]);
  return { address: await addressOf(repo), remarks };
}
