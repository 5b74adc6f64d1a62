// The way that all work takes to the branch: it is merged with the tip and judged, and then decided, committed and pushed.
// Only that last part holds the write lock. If the branch has changed under the verdict by then, it all begins again.

import { setTimeout as sleep } from 'node:timers/promises';
import { gateScripts } from '../gates/run.ts';
import type { Link } from '../record/history.ts';
import { isSameWork } from '../record/merge.ts';
import { diffSettings } from '../record/settings.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import type { Order, State } from '../rules/state.ts';
import type { Snapshot } from './absorb/snapshot.ts';
import type { Intent, Prepared, Recorded } from './build-commit.ts';
import { execute } from './execute.ts';
import { type Examined, examine, type Offer } from './judge.ts';
import { commitDrafts } from './stage.ts';
import type { Team } from './team.ts';

export type Outcome = Recorded | Refusal;

/** Builds the request on the newest snapshot. `work` are the judged commits, made anew on its tip. */
type Preparation = (work: Link[], snapshot: Snapshot) => Prepared | Refusal;

export interface Attempt extends Examined {
  /** How many came before it. */
  earlier: number;
  /** Records a request, unless what was examined has changed. The caller must return a refusal as it is. */
  write(prepare: Preparation, id?: string): Promise<Outcome>;
}

export interface Landing extends Pick<Intent, 'id' | 'by'> {
  /** The order that it is for, if that can be finished now. */
  orderIn(state: State): Order | Refusal;
  offer(order: Order, snapshot: Snapshot): Promise<Omit<Offer, 'order'> | Refusal>;
  /** Judges the work and writes the result. It may return `AGAIN`. */
  conclude(attempt: Attempt): Promise<Outcome>;
  runsScripts: boolean;
  signal?: AbortSignal;
}

/** Asks for another attempt. It is compared by identity. */
export const AGAIN = refuse({ why: 'outdated' });

/** What the gates read of the record, besides the settings. */
function basisOf(
  { notes, acceptedFindings, notSecret, proposal }: State,
  { id, agent, steps, unnamed, tampered }: Order,
): string {
  return JSON.stringify([
    notes,
    acceptedFindings.length,
    notSecret?.length,
    proposal,
    id,
    agent,
    steps,
    unnamed,
    tampered,
  ]);
}

async function stillHolds({ repo: { objects } }: Team, then: Examined, now: Snapshot, order: Order): Promise<boolean> {
  const { snapshot } = then;
  if (now === snapshot) return true;
  return (
    basisOf(now.state, order) === basisOf(snapshot.state, then.order) &&
    (await isSameWork(objects, now.tip, snapshot.tip)) &&
    (await diffSettings(objects, now.settingsAt, snapshot.settingsAt)).length === 0
  );
}

async function examineNow(team: Team, landing: Landing): Promise<Examined | Refusal> {
  const { snapshot } = team;
  const order = landing.orderIn(snapshot.state);
  if ('why' in order) return order;
  const offer = await landing.offer(order, snapshot);
  return 'why' in offer ? offer : examine(team, snapshot, { ...offer, order });
}

async function attemptOnce(team: Team, landing: Landing, earlier: number): Promise<Outcome> {
  const { by, orderIn } = landing;
  const { tip } = team.snapshot;
  const examined = await examineNow(team, landing);
  if ('why' in examined) {
    // The write path makes sure that a refusal rests on the remote as it is, and knows a request that has landed already.
    return execute(team, { id: landing.id, by, action: async (now) => (now.tip === tip ? examined : AGAIN) });
  }
  const write: Attempt['write'] = (prepare, id = landing.id) =>
    execute(team, {
      id,
      by,
      async action(now) {
        const order = orderIn(now.state);
        if ('why' in order) return order;
        if (!(await stillHolds(team, examined, now, order))) return AGAIN;
        const { links, drafts, snapshot } = examined;
        return prepare(
          now.tip === snapshot.tip ? links : await commitDrafts(team.repo.objects, drafts, now.tip, order),
          now,
        );
      },
    });
  return landing.conclude({ ...examined, earlier, write });
}

async function needsScripts(team: Team, landing: Landing): Promise<boolean> {
  if (!landing.runsScripts || (await gateScripts(team.repo.objects, team.snapshot.settingsAt)).length === 0)
    return false;
  // Scripts take long, so they are not spent on a tip that may be old.
  await team.refresh();
  const examined = await examineNow(team, landing);
  return !('why' in examined) && examined.submission.scripts.length > 0;
}

/** `conclude` must give up in time: the branch may change under every attempt. */
export async function untilLanded(team: Team, landing: Landing): Promise<Outcome> {
  const attempts = async (): Promise<Outcome> => {
    for (let earlier = 0; ; earlier++) {
      const outcome = await attemptOnce(team, landing, earlier);
      if (outcome !== AGAIN) return outcome;
      // Writers that keep colliding spread out.
      if (earlier > 0) await sleep(Math.random() * 20 * earlier);
    }
  };
  return team.inLine(await needsScripts(team, landing), attempts, landing.signal);
}
