import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, Git } from './git.ts';
import { GATES_FOLDER } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import { identityOf } from './trailers.ts';
import { EXECUTABLE, editTree, FILE, fileOf } from './trees.ts';

export async function createBareRemote(path: string, branch: string, env: Env): Promise<Git> {
  mkdirSync(path, { recursive: true });
  const git = new Git(path, env);
  await git.run(['init', '--bare', '--quiet', `--initial-branch=${branch}`]);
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
  const edits = new Map(
    [...files].map(([path, text]) => [
      path,
      fileOf(objects, text, path.startsWith(`${GATES_FOLDER}/`) ? EXECUTABLE : FILE),
    ]),
  );
  const tree = await editTree(objects, parent, edits);
  return objects.writeCommit({
    tree,
    parents: parent ? [parent] : [],
    author: identityOf('turnbot', Date.now()),
    message: `${subject}\n`,
  });
}
