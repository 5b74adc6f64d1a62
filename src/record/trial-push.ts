import { STATE_FILE, TURN_FILE } from './layout.ts';
import type { Oid } from './objects.ts';
import { branchRef, ONLY_THE_PUSH, PATIENCE_MS, type Repository } from './remote.ts';
import { type RemoteError, refusalOf, remoteError } from './remote-error.ts';
import { identityOf } from './trailers.ts';
import { type Edits, editTree, fileOf, textAt } from './trees.ts';

export type Trial =
  | { kind: 'allowed' }
  /** The branch has moved, so the forge was not asked. */
  | { kind: 'stale' }
  | { kind: 'refused'; error: RemoteError; refusal: string }
  | { kind: 'failed'; error: RemoteError };

/**
 * Finds out whether the forge would take a commit to the record, with nobody's text in it, and leaves the branch as it is.
 *
 * A dry run never reaches the forge's rules. So this pushes for real, atomically with a ref that cannot be made because
 * the existing ref `obstacle` has its folder's name. The forge applies its rules first, and then has to fail both.
 */
export async function tryPushing(repo: Repository, tip: Oid, obstacle: string): Promise<Trial> {
  const { git, objects, remote } = repo;
  const edits: Edits = new Map();
  for (const path of [TURN_FILE, STATE_FILE]) {
    const text = await textAt(objects, tip, path);
    if (text !== undefined) edits.set(path, fileOf(objects, `${text}\n`));
  }
  const commit = objects.writeCommit({
    tree: await editTree(objects, tip, edits),
    parents: [tip],
    author: identityOf('turnbot', Date.now()),
    message: 'Try push access [skip ci]\n',
  });
  const specs = [`${commit}:${branchRef(repo)}`, `${commit}:${obstacle}/blocked`];
  const result = await git.tryRemote(['push', '--atomic', ...ONLY_THE_PUSH, remote, ...specs], PATIENCE_MS);
  const said = `${result.stderr}\n${result.stdout}`;
  if (/fetch first|non-fast-forward/.test(said)) return { kind: 'stale' };
  const refusal = refusalOf(result);
  if (refusal !== undefined) return { kind: 'refused', error: remoteError(result), refusal };
  const hasOnlyMetObstacle = said.includes('[remote rejected]') && !/\.lock'|unpack|checked out/.test(said);
  return hasOnlyMetObstacle ? { kind: 'allowed' } : { kind: 'failed', error: remoteError(result) };
}

/** Throws if the remote cannot move several refs in one push, as the bot's lease needs. Nothing is pushed. */
export async function checkAtomic({ git, objects, remote }: Repository): Promise<void> {
  const spec = `${objects.write('tree', '')}:refs/turnbot/trial`;
  const result = await git.tryRemote(['push', '--atomic', '--dry-run', ...ONLY_THE_PUSH, remote, spec], PATIENCE_MS);
  if (result.stderr.includes('does not support --atomic')) throw remoteError(result);
}
