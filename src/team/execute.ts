import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import { isAncestor, type PushFailure } from '../record/remote.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import type { Request } from '../rules/request.ts';
import { MAX_REWORDINGS, mustBeRecorded, reworded } from '../rules/rewording.ts';
import { type Built, buildCommit, type Intent, type Recorded } from './build-commit.ts';
import { checkMayMigrate } from './migration.ts';
import type { Team } from './team.ts';

const MAX_ATTEMPTS = 40;
/** A push may fail with the branch unmoved while another push holds its lock. */
const MAX_PLAIN_FAILURES = 3;

/** The connection can break after the remote has taken a push. */
async function hasLanded(team: Team, commit: Oid, { staleRefs }: PushFailure): Promise<boolean> {
  return staleRefs.length === 0 && isAncestor(team.repo, commit, team.snapshot.tip);
}

/** What a force-push cut off is kept until an owner has decided. It stays here, since it may be a purged secret. */
async function keepLostHistory(team: Team, { recorded: { state } }: Built): Promise<void> {
  const { broken } = state;
  if (broken?.kind !== 'history' || !team.snapshot.isUnsettled || !(await team.repo.objects.has(broken.commit))) return;
  const { keepOnHost } = await import('./keep.ts');
  await keepOnHost(team, 'team', broken.commit);
}

async function attempt(team: Team, intent: Required<Intent>): Promise<Recorded | Refusal> {
  let plainFailures = 0;
  let refusals = 0;
  for (let attempts = 1; ; attempts++) {
    const { tip } = team.snapshot;
    const reword = (request: Request): Request => reworded(request, refusals);
    const built = (await checkMayMigrate(team)) ?? (await buildCommit(team, intent, reword));
    if ('why' in built) {
      // A refusal must rest on the remote as it is now. Every attempt but the first does.
      if (attempts > 1 || built.why === 'duplicate') return built;
      await team.catchUp();
      if (team.snapshot.tip === tip) return built;
      continue;
    }
    await keepLostHistory(team, built);
    const result = await team.push([built.update]);
    if (result.isPushed) {
      team.adopt(built.snapshot);
      return built.recorded;
    }
    if (result.refusal !== undefined) {
      if (!mustBeRecorded(built.request)) return refuse({ why: 'forge', reason: team.redact(result.refusal) });
      if (++refusals > MAX_REWORDINGS) throw result.error;
      continue;
    }
    await team.catchUp();
    if (team.snapshot.tip === tip) plainFailures += 1;
    else if (await hasLanded(team, built.recorded.commit, result)) return built.recorded;
    if (plainFailures >= MAX_PLAIN_FAILURES || attempts >= MAX_ATTEMPTS) throw result.error;
    // Writers that keep colliding spread out.
    if (attempts > 1) await sleep(Math.random() * 20 * attempts);
  }
}

/**
 * The one write path. It decides on the cached tip and pushes at once, so that a write costs one trip to the remote.
 * When it resolves as recorded, the push has landed. What the forge turns down is a refusal, and a remote that cannot be
 * used throws a `RemoteError`.
 */
export function execute(team: Team, intent: Intent): Promise<Recorded | Refusal> {
  const id = intent.id === undefined ? newId() : createHash('sha256').update(intent.id).digest('base64url').slice(0, 8);
  return team.exclusively(() => attempt(team, { ...intent, id }));
}
