import { createHash } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openMirror, setMirrorRef, TRUSTED_REF } from '../../src/record/mirror.ts';
import { tidyMirror } from '../../src/record/mirror-care.ts';
import { fetchTip } from '../../src/record/remote.ts';
import { identityOf } from '../../src/record/trailers.ts';
import { editTree, fileOf } from '../../src/record/trees.ts';
import { makeWorld } from '../support/team.ts';

const idOf = (text: string) => createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex');

test('tidying packs the history and drops old leftovers, but none that a write has just used again', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const repo = await openMirror(join(world.dir, 'mirror.git'), { url: world.remote }, { PATH: process.env.PATH });
  const { git, objects } = repo;
  onTestFinished(() => objects.close());
  const tip = await fetchTip(repo);
  // Enough objects in the one folder by which their number is judged.
  const texts = Array.from({ length: 10_000 }, (_, page) => `Page ${page}`).filter((text) =>
    idOf(text).startsWith('17'),
  );
  const pages = texts.map((text, page) => [`${page}.md`, fileOf(objects, text)]);
  const tree = await editTree(objects, tip, new Map(pages));
  const author = identityOf('critic', 0);
  setMirrorRef(repo, TRUSTED_REF, objects.writeCommit({ tree, parents: [tip], author, message: 'Pages\n' }));
  const [forgotten, reused] = ['Forgotten', 'Reused'].map((text) => objects.write('blob', text));
  for (const oid of [forgotten, reused]) utimesSync(join(objects.dir, oid.slice(0, 2), oid.slice(2)), 0, 0);
  objects.write('blob', 'Reused');

  await tidyMirror(repo);

  expect(await git.run(['count-objects'])).toMatch(/^1 objects/);
  expect((await git.try(['cat-file', '-e', forgotten])).isOk).toBe(false);
  expect(await git.run(['cat-file', 'blob', reused])).toBe('Reused');
  expect(await git.run(['show', `${TRUSTED_REF}:0.md`])).toBe(texts[0]);
});
