import type { Commit } from '../record/objects.ts';
import type { Repository } from '../record/remote.ts';
import { singleCommits } from '../record/steps.ts';
import { trailersOf } from '../record/trailers.ts';
import { exactName } from '../rules/names.ts';
import { stepsOf } from '../rules/queries.ts';
import type { Order, Step } from '../rules/state.ts';

export interface OwnSteps {
  steps: Step[];
  /** The authors of the commits that were left out. */
  others: string[];
}

/**
 * Format 1 counted everyone's commits of an external agent's turn towards its order. Of those that name nobody, only the
 * ones count whose author also made a commit that names the agent, or the last one if none does.
 */
export async function ownSteps(repo: Repository, order: Order): Promise<OwnSteps> {
  const singles: { step: Step; commit: Commit; isSure: boolean }[] = [];
  for (const whole of stepsOf(order) ?? []) {
    for (const step of (await singleCommits(repo, whole)).reverse()) {
      const commit = await repo.objects.commit(step.to);
      const names = [...trailersOf(commit, 'Agent'), commit.author.name];
      const isNamed = names.some((name) => exactName([whole.agent ?? order.agent], name));
      singles.push({ step, commit, isSure: isNamed || whole.isClaimed === true });
    }
  }
  const sure = singles.filter(({ isSure }) => isSure);
  const authors = new Set((sure.length > 0 ? sure : singles.slice(-1)).map(({ commit }) => commit.author.name));
  return {
    steps: singles.filter(({ commit }) => authors.has(commit.author.name)).map(({ step }) => step),
    others: [...new Set(singles.map(({ commit }) => commit.author.name))].filter((name) => !authors.has(name)),
  };
}
