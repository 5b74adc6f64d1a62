import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { newId } from '../execute.ts';
import { readConfig } from '../host/config.ts';
import { scriptHost } from '../host/confinement.ts';
import { type Environment, SetupError, workDir } from '../host/environment.ts';
import { nudge } from '../host/push-watch.ts';
import { configuredTeams, examplePath } from '../host/team-list.ts';
import { idOf } from '../record/address.ts';
import { writeNote } from '../record/bot-ref.ts';
import { latestWith } from '../record/history.ts';
import { RECORD, TEAM_FILE } from '../record/layout.ts';
import { openMirror } from '../record/mirror.ts';
import { findPlace, openOwnClone, type Place } from '../record/own-clone.ts';
import { fetchTip, push, type Repository, SEEN_REFS } from '../record/remote.ts';
import { claimsOtherKey } from '../record/trailers.ts';
import { entryAt } from '../record/trees.ts';
import { typedName } from '../rules/names.ts';
import { agentNames, agentOf, turnOf } from '../rules/queries.ts';
import type { Actor } from '../rules/request.ts';
import { settingsOf } from '../rules/settings.ts';
import { pickUpMs } from '../rules/stalls.ts';
import { Team } from '../team.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { CloneDesk, recall, remember } from './clone-desk.ts';

/** The team that the CLI finds from where it stands. */
export interface Session {
  team: Team;
  /** Absent outside a clone. */
  place?: Place;
}

async function findRepository(environment: Environment): Promise<{ repo: Repository; place?: Place }> {
  const { cwd, vars, home } = environment;
  const place = await findPlace(cwd, vars);
  const own = place && (await openOwnClone(place, recall(place).upstream));
  if (own && existsSync(join(place.root, RECORD))) return { repo: own, place };

  const [address = existsSync(examplePath(home)) && !place ? { url: examplePath(home) } : undefined, second] =
    await configuredTeams(environment);
  // The team may have been founded after this clone was last pulled.
  if (own && (await entryAt(own.objects, await fetchTip(own), TEAM_FILE))) return { repo: own, place };
  if (second)
    throw new SetupError('Several teams are set. Run this in a clone of the one you mean, or set TURNBOT_REPO to it.');
  if (address) return { repo: await openMirror(join(workDir(home), 'cli', `${idOf(address)}.git`), address, vars) };
  if (place && existsSync(join(place.root, RECORD)))
    throw new SetupError('This clone has no remote. Add one with: git remote add origin <url>');
  throw new SetupError(
    "There is no team here. Run this in a clone of the team's repository, or make one with: turnbot init",
  );
}

/** A reader starts from the remote's tip. A writer starts from the cached one, since its push will tell if that is behind. */
export async function openSession(environment: Environment, isReader: boolean): Promise<Session> {
  const { repo, place } = await findRepository(environment);
  const cached = isReader ? undefined : await repo.objects.resolve(repo.tracking);
  const tip = cached && (await entryAt(repo.objects, cached, TEAM_FILE)) ? cached : await fetchTip(repo);
  const latest = environment.key === undefined ? undefined : await latestWith(repo, tip, 'Signature', () => true);
  const key = latest && claimsOtherKey(latest, environment.key ?? '') ? undefined : environment.key;
  // Where this machine cannot confine a script, the bot still runs it on what arrives, unless this commit is signed.
  const unconfined = key === undefined ? 'skip' : 'fail';
  const scripts = scriptHost(
    environment,
    key !== undefined && readConfig(environment.home).unsandboxedGates ? 'run' : unconfined,
  );
  const team = await Team.at({ repo, key, scripts, redact: environment.redact }, tip);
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

export function callOf(environment: Environment, { team, place }: Session, by: Actor, surface: 'cli' | 'mcp'): Call {
  const desk = place && new CloneDesk(environment, place, team, by);
  return {
    team,
    by,
    desk,
    surface,
    verbs,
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
  await push(repo, [{ ref: SEEN_REFS + by.name, to: writeNote(repo, { sign: newId() }) }]);
}
