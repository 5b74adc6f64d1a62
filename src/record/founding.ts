import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, Git } from './git.ts';
import { GATES_FOLDER } from './layout.ts';
import type { Hash, Objects, Oid } from './objects.ts';
import { identityOf } from './trailers.ts';
import { EXECUTABLE, editTree, FILE, fileOf } from './trees.ts';

/** Git may be set to look for no bare repository by itself. */
export function gitInBare(path: string, env: Env): Git {
  return new Git(path, env, { env: { GIT_DIR: path } });
}

export async function createBareRemote(path: string, branch: string, hash: Hash, env: Env): Promise<Git> {
  mkdirSync(path, { recursive: true });
  const git = gitInBare(path, env);
  const args = ['init', '--bare', '--quiet', `--initial-branch=${branch}`, `--object-format=${hash}`];
  // A branch that is a plain file can be watched without starting git.
  await git.run(args, { env: { GIT_DEFAULT_REF_FORMAT: 'files' } });
  // Each renewal of the bot's lease leaves an unreachable commit behind, which git would keep for two weeks.
  appendFileSync(join(path, 'config'), '[gc]\n\tpruneExpire = 1.hour.ago\n');
  return git;
}

/** Not signed, so that the settings can still be edited by hand until the bot first starts. */
export async function foundingCommit(
  objects: Objects,
  parent: Oid | undefined,
  files: Map<string, string>,
  subject: string,
): Promise<Oid> {
  const modeOf = (path: string): string => (path.startsWith(`${GATES_FOLDER}/`) ? EXECUTABLE : FILE);
  const edits = new Map(Array.from(files, ([path, text]) => [path, fileOf(objects, text, modeOf(path))]));
  const tree = await editTree(objects, parent, edits);
  return objects.writeCommit({
    tree,
    parents: parent ? [parent] : [],
    author: identityOf('turnbot', Date.now()),
    message: `${subject}\n`,
  });
}
