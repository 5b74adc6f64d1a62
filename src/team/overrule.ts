// An owner closes an order in its agent's place.

import { checkMarkers, checkPaths } from '../gates/files.ts';
import { proseFindings } from '../gates/run.ts';
import { digestOf } from '../gates/scanner.ts';
import { ScriptVerdicts } from '../gates/script-verdicts.ts';
import { findOrder } from '../rules/change.ts';
import { runningOrder } from '../rules/hand-in.ts';
import { titleOf } from '../rules/limits.ts';
import { OWNER } from '../rules/names.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { ActionOf } from '../rules/request.ts';
import type { Order, State } from '../rules/state.ts';
import { claimsInsideOwns } from './absorb/authorship.ts';
import type { Intent } from './build-commit.ts';
import { gateFindings } from './judge.ts';
import { keptContents } from './keep.ts';
import { isOvertaken } from './land.ts';
import { type Attempt, type Outcome, untilLanded } from './landing.ts';
import type { Team } from './team.ts';

type Caller = Pick<Intent, 'id' | 'by'>;

const NEVER_AT_REST = refuseWith(
  'The branch changed each time that I had checked the work, so nothing was done. Try again later.',
);

/** Closes the running order on what has been pushed for it. The gates still apply. */
export function markDone(team: Team, caller: Caller, action: ActionOf<'done'>): Promise<Outcome> {
  const verdicts = new ScriptVerdicts(team.scripts);
  return untilLanded(team, {
    ...caller,
    runsScripts: true,
    orderIn: (state) => runningOrder(state, OWNER, action.order),
    offer: async (order, { state, tip }) => ({
      contents: { head: tip, uncommitted: [] },
      subject: action.summary,
      claims: await claimsInsideOwns(team.repo, state, order),
    }),
    async conclude(attempt) {
      if (await isOvertaken(attempt, verdicts)) return NEVER_AT_REST;
      const findings = await gateFindings(attempt.submission, verdicts);
      return attempt.write(() => ({ action: { ...action, claims: attempt.claims }, findings }));
    },
  });
}

function acceptable(state: State, id: number): Order | Refusal {
  const order = findOrder(state, id);
  if ('why' in order || order.handIn) return order;
  return refuseWith(`Order ${id} has not failed the gates, so there is nothing to accept.`);
}

/** What an owner's word cannot make good, since it would harm everyone who uses the repository. */
async function objectionTo(attempt: Attempt, takesMarkers: boolean): Promise<Refusal | undefined> {
  const { order, conflicts, findings, leaks, submission } = attempt;
  const secret = leaks.find(({ isCertain }) => isCertain);
  if (secret) return refuse({ why: 'cannot-accept', order: order.id, path: secret.path, cause: 'secret' });
  const [conflict] = conflicts;
  if (conflict) return refuse({ why: 'cannot-accept', order: order.id, path: conflict.path, cause: 'conflict' });
  const all = [
    ...findings,
    ...checkPaths(submission.changes),
    ...(await checkMarkers(submission.repo.objects, submission.changes)),
  ];
  const found = all.find(({ gate }) => gate === 'files') ?? all.find(({ gate }) => gate === 'markers' && !takesMarkers);
  return (
    found &&
    refuse({
      why: 'cannot-accept',
      order: order.id,
      path: found.path,
      cause: found.gate === 'files' ? 'file' : 'markers',
    })
  );
}

/** Lands work that the gates stopped, on top of whatever came since. No script runs. */
export function acceptWork(team: Team, caller: Caller, id: number, takesMarkers: boolean): Promise<Outcome> {
  return untilLanded(team, {
    ...caller,
    runsScripts: false,
    orderIn: (state) => acceptable(state, id),
    async offer(order, { tip }) {
      const contents = order.kept === undefined ? { head: tip, uncommitted: [] } : await keptContents(team, order);
      if (!contents) return refuse({ why: 'cannot-accept', order: id, cause: 'elsewhere' });
      return { contents, subject: titleOf(order.handIn?.summary ?? ''), isSquashed: order.keptOn !== undefined };
    },
    async conclude(attempt) {
      if (await isOvertaken(attempt, new ScriptVerdicts(team.scripts))) return NEVER_AT_REST;
      const objection = await objectionTo(attempt, takesMarkers);
      // These are remembered, so that they are not raised again.
      const findings = await proseFindings(attempt.submission);
      const notSecret = attempt.leaks.length > 0 ? attempt.leaks.map(({ value }) => digestOf(value)) : undefined;
      return attempt.write((work) => objection ?? { action: { kind: 'accept', order: id, notSecret }, work, findings });
    },
  });
}
