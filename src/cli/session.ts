import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ScriptHost } from '../gates/script-verdicts.ts';
import { cliMirror } from '../host/cli-mirror.ts';
import { readConfig } from '../host/config.ts';
import { teamHosting } from '../host/confinement.ts';
import { type Environment, SetupError } from '../host/environment.ts';
import { nudge } from '../host/push-watch.ts';
import { runsFileIn } from '../host/runs-file.ts';
import { configuredTeams, examplePath } from '../host/team-list.ts';
import { parseAddress } from '../record/address.ts';
import { refsOf, writeNote } from '../record/bot-ref.ts';
import { latestWith } from '../record/history.ts';
import { homeBranch } from '../record/home-branch.ts';
import { RECORD, RecordError, TEAM_FILE } from '../record/layout.ts';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import { findPlace, openOwnClone, ownRepository, type Place } from '../record/own-clone.ts';
import { type Audience, audienceOf, probeAudience } from '../record/publicity.ts';
import { fetchTip, push, type Repository, urlOf } from '../record/remote.ts';
import { claimsOtherKey } from '../record/trailers.ts';
import { entryAt } from '../record/trees.ts';
import { typedName } from '../rules/names.ts';
import { agentNames, agentOf, turnOf } from '../rules/queries.ts';
import type { Actor } from '../rules/request.ts';
import { settingsOf } from '../rules/settings.ts';
import { pickUpMs } from '../rules/stalls.ts';
import { Team } from '../team/team.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { CloneDesk } from './clone-desk.ts';
import { recall, remember } from './clone-memory.ts';

/** The team that the CLI finds from where it stands. */
export interface Session {
  team: Team;
  /** Absent outside a clone. */
  place?: Place;
}

async function openTeamsBranch(place: Place): Promise<Repository | undefined> {
  const { upstream } = recall(place);
  const remembered = upstream === undefined ? undefined : await openOwnClone(place, upstream);
  // It is gone from the clone once the branch has been renamed.
  if (remembered && (await remembered.objects.resolve(remembered.tracking))) return remembered;
  const followed = await openOwnClone(place);
  if (!followed) return undefined;
  const { objects, remote, branch } = followed;
  const home = await homeBranch(objects, branch, (name) => objects.resolve(`refs/remotes/${remote}/${name}`));
  return home === undefined ? followed : ownRepository(place, remote, home);
}

async function findRepository(environment: Environment): Promise<{ repo: Repository; place?: Place }> {
  const { cwd, vars, home } = environment;
  const place = await findPlace(cwd, vars);
  const own = place && (await openTeamsBranch(place));
  if (own && existsSync(join(place.root, RECORD))) return { repo: own, place };

  // The team may have been founded after this clone was last pulled.
  if (own && !vars.TURNBOT_REPO && (await entryAt(own.objects, await fetchTip(own), TEAM_FILE))) {
    return { repo: own, place };
  }
  const example = !place && existsSync(examplePath(home)) ? { url: examplePath(home), branch: 'main' } : undefined;
  const [address = example, second] = await configuredTeams(environment);
  if (second) {
    throw new SetupError('Several teams are set. Run this in a clone of the one you mean, or set TURNBOT_REPO to it.');
  }
  if (address) return { repo: await cliMirror(environment, address) };
  if (place && existsSync(join(place.root, RECORD))) {
    throw new SetupError('This clone has no remote. Add one with: git remote add origin <url>');
  }
  throw new SetupError(
    "There is no team here. Run this in a clone of the team's repository, or make one with: turnbot init",
  );
}

async function teamAt(environment: Environment, repo: Repository, tip: Oid): Promise<Team> {
  const own = environment.key;
  const latest = own === undefined ? undefined : await latestWith(repo, tip, 'Signature', () => true);
  const key = own !== undefined && latest && claimsOtherKey(latest, own) ? undefined : own;
  return Team.at({ ...teamHosting(environment, withoutSandbox(environment, key)), repo, key }, tip);
}

/** Scripts that this machine cannot confine are left to the bot, which judges the work once it is pushed. */
function withoutSandbox({ home }: Environment, key: string | undefined): ScriptHost['withoutSandbox'] {
  if (key === undefined) return 'skip';
  return readConfig(home).unsandboxedGates ? 'run' : 'fail';
}

/** The team as the clone last saw it, unless the record was absent or unreadable then. */
async function cachedTeam(environment: Environment, repo: Repository, tip: Oid | undefined): Promise<Team | undefined> {
  try {
    return tip === undefined ? undefined : await teamAt(environment, repo, tip);
  } catch (error) {
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}

/** A reader starts from the remote's tip. A writer starts from the cached one, since its push will tell if that is behind. */
export async function openSession(environment: Environment, isReader: boolean): Promise<Session> {
  const { repo, place } = await findRepository(environment);
  const cachedTip = repo.objects.resolve(repo.tracking);
  // Mostly nothing has moved, so the cached record is read while the remote answers.
  const [cached, fetched] = await Promise.all([
    cachedTip.then((tip) => cachedTeam(environment, repo, tip)),
    isReader ? fetchTip(repo) : undefined,
  ]);
  const isUsable = cached !== undefined && (fetched === undefined || fetched === cached.snapshot.tip);
  const team = isUsable ? cached : await teamAt(environment, repo, fetched ?? (await fetchTip(repo)));
  const isAgent = environment.vars.TURNBOT_AGENT !== undefined;
  if (place && isAgent && recall(place).upstream !== repo.tracking) remember(place, { upstream: repo.tracking });
  team.onChange(() => nudge(environment.home, team.state.settings.name));
  return { team, place };
}

/** The agent that the clone has joined as, else `TURNBOT_AGENT`, else the owner if the key is here. */
export function actorOf({ vars }: Environment, { team, place }: Session): Actor {
  const { agent, seat } = place ? recall(place) : {};
  const { state } = team;
  if (agent && seat) return { kind: 'agent', name: agent, seat };
  const named = vars.TURNBOT_AGENT;
  if (named) return { kind: 'agent', name: typedName(agentNames(state), named, state.settings.name) ?? named };
  const who = vars.USER ?? 'someone';
  return team.key !== undefined && !agent ? { kind: 'owner', name: vars.USER ?? 'owner' } : { kind: 'newcomer', who };
}

async function audienceFromHere({ cwd, vars }: Environment, team: Team, place?: Place): Promise<Audience | undefined> {
  if (team.state.mayBePublic) return 'trusted';
  const probed = await probeAudience(parseAddress(await urlOf(team.repo), place?.root ?? cwd), vars);
  // The owners may have had their say since this copy was fetched.
  if (audienceOf(team.state, probed) !== 'trusted') await team.refresh();
  return audienceOf(team.state, probed);
}

export function callOf(environment: Environment, { team, place }: Session, by: Actor, surface: 'cli' | 'mcp'): Call {
  const desk = place && new CloneDesk(environment, place, team, by);
  return {
    team,
    by,
    desk,
    surface,
    verbs,
    audience: () => audienceFromHere(environment, team, place),
    runs: () => runsFileIn(environment.home).read(team.state.settings.name),
    prefix: surface === 'cli' ? 'turnbot' : '',
    assetsDir: join(environment.root, 'assets'),
  };
}

/** A command that only reads makes no commit, so the holder shows its sign of life on a ref of its own, now and then. */
export async function leaveSign({ team, place }: Session, by: Actor): Promise<void> {
  const { state, repo } = team;
  if (!place || by.kind !== 'agent' || !turnOf(state, by.name) || agentOf(state, by.name).seat?.id !== by.seat) return;
  const soonestMs = Math.min(settingsOf(state.settings, by.name).silenceMs, pickUpMs(state, agentOf(state, by.name)));
  if (Date.now() - (recall(place).seenAt ?? 0) < soonestMs / 4) return;
  remember(place, { seenAt: Date.now() });
  await push(repo, [{ ref: refsOf(repo).seen + by.name, to: writeNote(repo, { sign: newId() }) }]);
}
