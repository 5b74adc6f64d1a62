import { randomUUID } from 'node:crypto';
import { writeNote } from '../../record/bot-ref.ts';
import { fetchTip, PATIENCE_MS, push, type Repository } from '../../record/remote.ts';
import { tryPushing } from '../../record/trial-push.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

const ATTEMPTS = 3;

async function checkBranch(repo: Repository, obstacle: string): Promise<Verdict> {
  const check = `Branch ${repo.branch}`;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const trial = await tryPushing(repo, await fetchTip(repo), obstacle);
    if (trial.kind === 'allowed') {
      return passed(
        check,
        "the server's hooks pass an empty commit. Rules about a commit's files show only in real work",
      );
    }
    if (trial.kind === 'refused') {
      const fix = "Let turnbot's account push to it directly, or give the team a branch of its own with #branch.";
      return failed(check, `The server refuses direct pushes: ${trial.refusal}`, fix);
    }
    if (trial.kind === 'failed')
      return failed(check, trial.error.message, 'The bot cannot record anything until that is put right.');
  }
  const fix = 'Look at its protection rules yourself: turnbot must be allowed to push to it directly.';
  return warned(check, 'I cannot tell whether it is protected, since it moved during each try.', fix);
}

/** Leaves the branch as it was. */
export async function checkPushAccess(repo: Repository): Promise<Verdict[]> {
  const check = 'Push access';
  const obstacle = `refs/turnbot/doctor-${randomUUID()}`;
  const pushed = await push(repo, [{ ref: obstacle, from: null, to: writeNote(repo, {}) }]);
  if (!pushed.isPushed) {
    return [failed(check, pushed.error.message, "Give turnbot's account write access, to refs/turnbot/* as well.")];
  }
  const verdicts = [passed(check, 'can write under refs/turnbot/')];
  try {
    verdicts.push(await checkBranch(repo, obstacle));
  } finally {
    const removal = await repo.git.tryRemote(['push', '--no-verify', repo.remote, `:${obstacle}`], PATIENCE_MS);
    if (!removal.isOk) verdicts.push(warned(check, 'My trial ref is left behind.', `git push origin :${obstacle}`));
  }
  return verdicts;
}
