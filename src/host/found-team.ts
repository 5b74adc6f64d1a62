import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createBareRemote, foundingCommit } from '../record/founding.ts';
import { RECORD } from '../record/layout.ts';
import { Objects } from '../record/objects.ts';
import { fastForward, openOwnClone, type Place } from '../record/own-clone.ts';
import { branchRef, fetchTip, isAncestor, listRefs, push, type Repository, urlOf } from '../record/remote.ts';
import { parseSettings } from '../record/settings.ts';
import { entryAt } from '../record/trees.ts';
import { type Environment, SetupError } from './environment.ts';
import type { NewFiles } from './templates.ts';

export interface Founded {
  /** For `TURNBOT_REPO`. */
  address: string;
  madeRemote: boolean;
}

/** Beside the repository, and never in the bot's home, which may be deleted at any time. */
async function withLocalRemote({ vars }: Environment, place: Place, branch: string): Promise<Repository> {
  const path = join(dirname(place.root), `${basename(place.root)}.git`);
  if (existsSync(path))
    throw new SetupError(
      `This repository has no remote, and ${path} is in the way of a new one. If that is its remote: git remote add origin ${path}`,
    );
  await createBareRemote(path, branch, vars);
  await place.git.run(['remote', 'add', 'origin', path]);
  const objects = new Objects(place.git, place.objectsDir);
  return { git: place.git, objects, remote: 'origin', branch, tracking: `refs/remotes/origin/${branch}` };
}

/** Pushes a new record first, and only then puts it in the clone, so that a failure changes nothing there. */
export async function foundTeam(environment: Environment, place: Place, files: NewFiles): Promise<Founded> {
  const { git, root } = place;
  const { name } = parseSettings(files);
  if (existsSync(join(root, RECORD)))
    throw new SetupError(`This repository is a team already: it has ${RECORD}/. To run it: turnbot start`);
  const { isOk, stdout } = await git.try(['symbolic-ref', '--short', 'HEAD']);
  if (!isOk) throw new SetupError('No branch is checked out here. Switch to the one that the team should work on.');
  const branch = stdout.trim();
  const found = await openOwnClone(place);
  const own = found && !place.upstream ? await openOwnClone(place, `refs/remotes/${found.remote}/${branch}`) : found;
  const repo = own ?? (await withLocalRemote(environment, place, branch));

  const head = await repo.objects.resolve('HEAD');
  const tip = (await listRefs(repo)).has(branchRef(repo)) ? await fetchTip(repo) : undefined;
  if (tip && (await entryAt(repo.objects, tip, RECORD)))
    throw new SetupError('This repository is a team already. To get its record: git pull');
  const isBehind = tip !== undefined && (head === undefined || (await isAncestor(repo, head, tip)));
  if (tip && head && !isBehind && !(await isAncestor(repo, tip, head))) {
    throw new SetupError('This clone and its remote have both moved on. First: git pull');
  }
  const commit = await foundingCommit(repo.objects, isBehind ? tip : head, files, `Found the team ${name}`);
  const pushed = await push(repo, [{ ref: branchRef(repo), from: tip ?? null, to: commit }]);
  if (!pushed.isPushed) throw pushed.error;
  if (!(await fastForward(repo, commit)))
    throw new SetupError('The team is founded, but this clone has changes in the way. To get its record: git pull');
  await git.try(['branch', `--set-upstream-to=${repo.remote}/${repo.branch}`]);
  return { address: `${await urlOf(repo)}#${repo.branch}`, madeRemote: own === undefined };
}
