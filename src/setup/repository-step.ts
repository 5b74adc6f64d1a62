import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cliMirror } from '../host/cli-mirror.ts';
import { type Environment, listOf, SetupError } from '../host/environment.ts';
import {
  addressOf,
  type Founded,
  followedBranch,
  foundTeam,
  placeAt,
  pushUnsigned,
  tipIfAny,
} from '../host/found-team.ts';
import type { NewFiles } from '../host/templates.ts';
import { type Address, localPathOf, loginOf, parseAddress, showAddress } from '../record/address.ts';
import { gitInBare } from '../record/founding.ts';
import { Git } from '../record/git.ts';
import { RECORD, TEAM_FILE } from '../record/layout.ts';
import { findPlace } from '../record/own-clone.ts';
import { askRemote, fetchTip } from '../record/remote.ts';
import { parseSettings } from '../record/settings.ts';
import { entryAt } from '../record/trees.ts';
import { checkAtomic } from '../record/trial-push.ts';
import type { Dialogue } from './dialogue.ts';

/** A repository that has been looked at, and not yet changed. */
export type Site =
  { kind: 'team'; address: Address } | { kind: 'vacant'; location: string; found(files: NewFiles): Promise<Founded> };

/** As `TURNBOT_REPO` takes it: with its login. */
export function writtenAddress(address: Address): string {
  if (!address.login) return showAddress(address);
  const { username, password } = address.login;
  const login = `${encodeURIComponent(username)}:${encodeURIComponent(password)}`;
  return showAddress(address).replace('://', () => `://${login}@`);
}

/** A mistyped path must not grow a tree of folders, so the folder above has to be there. */
async function isFreshFolder({ vars }: Environment, folder: string): Promise<boolean> {
  const stats = statSync(folder, { throwIfNoEntry: false });
  const isFree = stats ? stats.isDirectory() && readdirSync(folder).length === 0 : existsSync(dirname(folder));
  return isFree && !(await findPlace(dirname(folder), vars));
}

function freshSite(environment: Environment, folder: string, branch = 'main'): Site {
  const found = async (files: NewFiles): Promise<Founded> => {
    await new Git(dirname(folder), environment.vars).run(['init', '--quiet', `--initial-branch=${branch}`, folder]);
    return foundTeam(environment, await placeAt(environment, folder), files);
  };
  return { kind: 'vacant', location: folder, found };
}

async function folderSite(environment: Environment, folder: string, wanted: string | undefined): Promise<Site> {
  if (await isFreshFolder(environment, folder)) return freshSite(environment, folder, wanted);
  const place = await placeAt(environment, folder);
  if (realpathSync(folder) !== place.root) {
    throw new SetupError(`${folder} is inside the repository ${place.root}. Name that, or first: git init ${folder}`);
  }
  const { branch, repo } = await followedBranch(place);
  if (wanted !== undefined && wanted !== branch) {
    throw new SetupError(`${folder} has the branch ${branch} checked out. First: git switch ${wanted}`);
  }
  if (repo) await checkAtomic(repo);
  const tip = repo && (await tipIfAny(repo));
  if (repo && tip && (await entryAt(repo.objects, tip, TEAM_FILE))) {
    return { kind: 'team', address: await addressOf(repo) };
  }
  if (existsSync(join(place.root, RECORD))) {
    throw new SetupError(`${RECORD}/ is in this clone, but not on a remote. Commit it and push it first.`);
  }
  return { kind: 'vacant', location: place.root, found: (files) => foundTeam(environment, place, files) };
}

/** Hosting services make the first pushed branch the default. A bare folder has named its own already. */
async function firstBranch({ vars }: Environment, address: Address): Promise<string> {
  const path = localPathOf(address);
  return path === undefined ? 'main' : gitInBare(path, vars).run(['symbolic-ref', '--short', 'HEAD']);
}

async function remoteSite(environment: Environment, given: Address): Promise<Site> {
  const git = new Git(tmpdir(), environment.vars, loginOf(given));
  const isEmpty = (await askRemote(git, ['ls-remote', '--heads', given.url])) === '';
  const branch = given.branch ?? (isEmpty ? await firstBranch(environment, given) : undefined);
  const repo = await cliMirror(environment, { ...given, branch });
  await checkAtomic(repo);
  const address = { ...given, branch: repo.branch };
  const tip = isEmpty ? undefined : await fetchTip(repo);
  if (tip && (await entryAt(repo.objects, tip, TEAM_FILE))) return { kind: 'team', address: given };
  const found = async (files: NewFiles): Promise<Founded> => {
    const subject = `Found the team ${parseSettings(files).name}`;
    await pushUnsigned(repo, { tip: await tipIfAny(repo) }, files, subject);
    return { address, remarks: [] };
  };
  return { kind: 'vacant', location: address.url, found };
}

function siteAt(environment: Environment, written: string): Promise<Site> {
  const { cwd, vars } = environment;
  const address = parseAddress(
    written.replace(/^~(?=\/|$)/, () => vars.HOME ?? homedir()),
    cwd,
  );
  if (writtenAddress(address).includes(',')) {
    throw new SetupError('A comma separates the teams in TURNBOT_REPO, so an address cannot hold one.');
  }
  const path = localPathOf(address);
  const isRemote = path === undefined || ['HEAD', 'objects'].every((name) => existsSync(join(path, name)));
  return isRemote ? remoteSite(environment, address) : folderSite(environment, path, address.branch);
}

async function suggestion({ cwd, root, vars }: Environment): Promise<string | undefined> {
  const here = (await findPlace(cwd, vars))?.root;
  const [set] = listOf(vars.TURNBOT_REPO);
  if (here && existsSync(join(here, RECORD))) return here;
  // turnbot's own checkout is where many first run it, and nobody means that.
  return set ?? (here === root ? undefined : here);
}

export async function repositoryStep(
  environment: Environment,
  dialogue: Dialogue,
  flag: string | undefined,
): Promise<Site> {
  if (flag !== undefined) return siteAt(environment, flag);
  const suggested = await suggestion(environment);
  const shown = suggested && showAddress(parseAddress(suggested, environment.cwd));
  const question = {
    message: "The team's repository: a git URL, or a folder, which may be new",
    suggested: shown,
    otherwise: 'Pass --repo with a folder or a git URL, or run turnbot setup in a terminal to be asked.',
  };
  for (;;) {
    const typed = await dialogue.text(question);
    try {
      return await siteAt(environment, typed === shown && suggested ? suggested : typed);
    } catch (error) {
      if (!dialogue.isAttended || !(error instanceof Error)) throw error;
      dialogue.say(error.message, 'error');
    }
  }
}
