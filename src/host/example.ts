import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Address } from '../record/address.ts';
import { withAgentValues } from '../record/edit-yaml.ts';
import { createBareRemote, foundingCommit } from '../record/founding.ts';
import { Objects } from '../record/objects.ts';
import { agentNameOf } from '../record/settings.ts';
import type { Environment } from './environment.ts';
import { examplePath } from './team-list.ts';
import { readFolder, recordFrom } from './templates.ts';

/** The book team with scripts in place of models, in a repository of its own in the home. */
export async function exampleTeam({ home, root, vars }: Environment): Promise<Address> {
  const path = examplePath(home);
  const address = { url: path, branch: 'main' };
  if (['refs/heads/main', 'packed-refs'].some((file) => existsSync(join(path, file)))) return address;

  const files = new Map([
    ...readFolder(join(root, 'assets/example/book')),
    ...recordFrom(root, 'book', { name: 'book' }),
  ]);
  for (const [file, text] of files) {
    if (agentNameOf(file)) files.set(file, withAgentValues(file, text, { runner: 'example-script' }));
  }
  const git = await createBareRemote(path, address.branch, 'sha1', vars);
  const objects = new Objects(git, join(path, 'objects'), 'sha1');
  const commit = await foundingCommit(objects, undefined, files, 'Begin the example book');
  await git.run(['update-ref', 'refs/heads/main', commit]);
  return address;
}
