import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gitInBare } from '../../src/record/founding.ts';
import { Objects } from '../../src/record/objects.ts';
import { identityOf, isSignedWith, sign } from '../../src/record/trailers.ts';
import { diffCommits, editsOf, editTree, fileOf } from '../../src/record/trees.ts';
import { scratch } from '../support/scratch.ts';

function repository(hash = 'sha1') {
  const dir = scratch();
  const git = (args: string[], input?: string) =>
    execFileSync('git', args, {
      cwd: dir,
      env: { ...process.env, GIT_DIR: dir },
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  git(['init', '-q', '--bare', `--object-format=${hash}`]);
  const objects = new Objects(gitInBare(dir, { PATH: process.env.PATH ?? '' }), join(dir, 'objects'), hash);
  const commitOf = (tree: string) =>
    objects.writeCommit({ tree, parents: [], author: identityOf('critic', 0), message: 'A tree\n' });
  return { git, objects, commitOf };
}

test.each(['sha1', 'sha256'])(
  '%s trees are those that git builds, and a diff leads from one to the other',
  async (hash) => {
    const { git, objects, commitOf } = repository(hash);
    // Git sorts a folder as if its name ended in a slash, and by bytes.
    const name = fc.constantFrom('a', 'a.b', 'a-', 'a0', 'żółć 1', '😀', 'ｚ');
    const files = fc.array(fc.tuple(fc.array(name, { minLength: 1, maxLength: 3 }), fc.string()), { maxLength: 8 });
    const build = async (listed: [string[], string][]) => {
      const all = new Map(listed.map(([parts, text]) => [parts.join('/'), fileOf(objects, text)]));
      const edits = new Map(
        [...all].filter(([path]) => ![...all.keys()].some((other) => other.startsWith(`${path}/`))),
      );
      git(['read-tree', '--empty']);
      git(
        ['update-index', '-z', '--index-info'],
        [...edits].map(([path, { mode, oid }]) => `${mode} ${oid}\t${path}\0`).join(''),
      );
      const tree = await editTree(objects, undefined, edits);
      expect(tree).toBe(git(['write-tree']));
      return tree;
    };
    const property = fc.asyncProperty(files, files, async (first, second) => {
      const [from, to] = [commitOf(await build(first)), await build(second)];
      expect(await editTree(objects, from, editsOf(await diffCommits(objects, from, commitOf(to))))).toBe(to);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
    expect(git(['fsck', '--strict', '--no-dangling'])).toBe('');
  },
);

test('a signature fits no other tree, parent, message or key', async () => {
  const { objects, commitOf } = repository();
  const tree = await editTree(objects, undefined, new Map());
  const parent = commitOf(tree);
  const signed = await objects.commit(
    objects.writeCommit(sign({ tree, parents: [], author: identityOf('turnbot', 0), message: 'Wake\n\n' }, 'key')),
  );
  expect(isSignedWith(signed, 'key')).toBe(true);
  expect(isSignedWith(signed, 'other')).toBe(false);
  for (const change of [
    { tree: parent },
    { parents: [parent] },
    { message: `W${signed.message}` },
    { message: `${signed.message}More\n` },
  ]) {
    expect(isSignedWith({ ...signed, ...change }, 'key')).toBe(false);
  }
});
