import { randomUUID } from 'node:crypto';
import { writeNote } from '../../record/bot-ref.ts';
import { branchRef, fetchTip, ONLY_THE_PUSH, PATIENCE_MS, push, type Repository } from '../../record/remote.ts';
import { identityOf } from '../../record/trailers.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

const ATTEMPTS = 3;

/**
 * A dry run never reaches the server's hooks, so this pushes for real, atomically with a ref that cannot be made
 * because `obstacle` has its folder's name. The server asks its hooks first, and then has to refuse both.
 */
async function pushInVain(
  { git, objects, remote, branch }: Repository,
  tip: string,
  obstacle: string,
): Promise<string> {
  const ref = branchRef({ branch });
  const commit = objects.writeCommit({
    tree: (await objects.commit(tip)).tree,
    parents: [tip],
    author: identityOf('turnbot', Date.now()),
    message: 'Try push access [skip ci]\n',
  });
  const specs = [`${commit}:${ref}`, `${commit}:${obstacle}/blocked`];
  const { stdout, stderr } = await git.try(['push', '--atomic', ...ONLY_THE_PUSH, remote, ...specs], {
    patienceMs: PATIENCE_MS,
  });
  return `${stderr}\n${stdout}`;
}

async function checkBranch(repo: Repository, obstacle: string): Promise<Verdict> {
  const check = `Branch ${repo.branch}`;
  let said = '';
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    said = await pushInVain(repo, await fetchTip(repo), obstacle);
    if (!/fetch first|non-fast-forward/.test(said)) break;
  }
  const reason =
    /^(?:remote: (?:error: )?|fatal: )(.*\S)/m.exec(said)?.[1] ?? /\((.+)\)$/m.exec(said)?.[1] ?? 'no reason';
  if (/currently checked out|checked out branch/.test(said)) {
    return failed(check, 'It is checked out in a working folder.', 'Use a bare repository as the remote.');
  }
  if (/declined|protected|prohibited|rule violation/i.test(said)) {
    const fix = "Let turnbot's account push to it directly, or give the team a branch of its own with #branch.";
    return failed(check, `The server refuses direct pushes (${reason}).`, fix);
  }
  if (/atomic transaction failed/.test(said)) {
    return passed(
      check,
      "the server's hooks pass an empty commit. Rules about a commit's files show only in real work",
    );
  }
  const fix = 'Look at its protection rules yourself: turnbot must be allowed to push to it directly.';
  return warned(check, `I cannot tell whether it is protected (${reason}).`, fix);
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
    const removal = await repo.git.try(['push', '--no-verify', repo.remote, `:${obstacle}`], {
      patienceMs: PATIENCE_MS,
    });
    if (!removal.isOk) verdicts.push(warned(check, 'My trial ref is left behind.', `git push origin :${obstacle}`));
  }
  return verdicts;
}
