import { GATES_FOLDER } from '../record/layout.ts';
import type { RefUpdate } from '../record/remote.ts';
import { entryAt, isRegular } from '../record/trees.ts';
import { type Checkout, collectWork, type Look, outsideRecord, type Work } from '../record/work.ts';
import { FINDINGS_KEPT, runningOrder } from '../rules/hand-in.ts';
import { LIMITS, titleOf } from '../rules/limits.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { ActionOf, Actor } from '../rules/request.ts';
import { keptRef } from '../rules/runs.ts';
import { checkMember } from '../rules/seats.ts';
import type { Finding, Order } from '../rules/state.ts';
import type { Snapshot } from './absorb/snapshot.ts';
import type { Prepared, Recorded } from './build-commit.ts';
import { execute } from './execute.ts';
import { judge } from './judge.ts';
import type { Team } from './team.ts';

type AgentActor = Extract<Actor, { kind: 'agent' }>;

export function keeping(agent: string, work: Work): { kept?: string; refs: RefUpdate[] } {
  if (outsideRecord(work.changes).length === 0) return { refs: [] };
  return { kept: work.whole, refs: [{ ref: keptRef(agent, work.whole), to: work.whole }] };
}

function orderOf({ state }: Snapshot, by: AgentActor, id: number | undefined): Order | Refusal {
  return checkMember(state, by) ?? runningOrder(state, by.name, id);
}

async function checkAttachments(team: Team, tip: string, paths: string[]): Promise<Refusal | undefined> {
  for (const path of paths) {
    const entry = await entryAt(team.repo.objects, tip, path);
    if (!isRegular(entry)) {
      return refuseWith(`Cannot attach ${path}: give the path of a file in the repository that git does not ignore.`);
    }
    if ((await team.repo.objects.read(entry.oid)).length > LIMITS.attachmentBytes) {
      return refuse({ why: 'over-limit', what: 'bytes in an attachment', limit: LIMITS.attachmentBytes });
    }
  }
  return undefined;
}

export interface HandIn {
  by: AgentActor;
  id?: string;
  action: ActionOf<'done'> | ActionOf<'block'>;
  /** How many failures to record if the gates say no. With 0, the record stays as it is. */
  failuresToRecord(order: Order): number;
}

export type Landing = (Recorded | Refusal) & { look: Look };

/** Lands a clone's work and the moved turn in one push, if the gates pass it. */
export async function land(
  team: Team,
  checkout: Checkout,
  { by, id, action, failuresToRecord }: HandIn,
): Promise<Landing> {
  const look = await checkout.look();
  const verdicts = new Map<string, Finding[]>();
  let lastFindings: Finding[] = [];

  const prepare = async (snapshot: Snapshot): Promise<Prepared | Refusal> => {
    const order = orderOf(snapshot, by, action.order);
    if ('why' in order) return order;
    if (action.kind === 'block') {
      const { kept, refs } = keeping(by.name, await collectWork(team.repo, look, snapshot.tip, by.name));
      return { action: { ...action, kept }, refs };
    }
    const subject = team.redact(titleOf(action.summary));
    const judged = await judge(team, snapshot, { order, look, subject, verdicts });
    const { findings, links, work } = judged;
    lastFindings = findings;
    const next = action.next ?? judged.next;
    if (findings.length === 0) {
      const unfit = await checkAttachments(team, links.at(-1)?.commit.oid ?? snapshot.tip, action.attach ?? []);
      const read = [...(action.read ?? []), ...judged.read];
      return unfit ?? { action: { ...action, order: order.id, next, read }, work: links };
    }
    const tries = failuresToRecord(order);
    if (tries === 0) return refuse({ why: 'gates', findings });
    const { kept, refs } = keeping(by.name, work);
    const { summary, isRework } = action;
    const failure = {
      order: order.id,
      summary,
      next,
      isRework,
      tries,
      kept,
      findings: findings.slice(0, FINDINGS_KEPT),
    };
    return { action: { kind: 'fail-gates', ...failure }, refs };
  };

  // Gate scripts may take minutes, and must not hold up the team's other writes.
  if (await entryAt(team.repo.objects, team.snapshot.settingsAt, GATES_FOLDER)) await prepare(team.snapshot);
  const outcome = await execute(team, { id, by, action: prepare });
  const wasStopped = outcome.kind === 'recorded' && lastFindings.length > 0;
  return { ...(wasStopped ? refuse({ why: 'gates', findings: lastFindings }) : outcome), look };
}
