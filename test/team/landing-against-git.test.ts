// Holds landing and undo against git itself, on drawn changes of an agent and of other people.

import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { SecretScanner } from '../../src/gates/scanner.ts';
import { openMirror } from '../../src/record/mirror.ts';
import { branchRef, fetchTip, push } from '../../src/record/remote.ts';
import { revertSteps } from '../../src/record/steps.ts';
import { editTree, fileOf, filesAt } from '../../src/record/trees.ts';
import { execute } from '../../src/team/execute.ts';
import { HandIn } from '../../src/team/land.ts';
import { Team } from '../../src/team/team.ts';
import { makeWorld } from '../support/team.ts';
import { KEY } from '../support/world.ts';

const SEED = Number(process.env.TEST_SEED ?? 20270104);
const RUNS = Number(process.env.TEST_RUNS ?? 40);
const OWNER = { kind: 'owner', name: 'Ada' };
const AGENT = { kind: 'agent', name: 'critic' };

type Files = Map<string, { mode: string; text: string }>;

const page = (name: string) => Array.from({ length: 16 }, (_, line) => `${name}, line ${line}\n`).join('');
const FIRST_PATHS = ['a.md', 'list.md', 'docs/b.md', 'docs/c.md', 'docs/deep/d.md', 'src/żółć.js'];
const firstFiles = (): Files =>
  new Map([
    ...FIRST_PATHS.map((path) => [path, { mode: '100644', text: page(path) }] as const),
    ['.gitattributes', { mode: '100644', text: 'list.md merge=union\n' }],
  ]);

const place = fc.constantFrom('notes', 'notes/x.md', 'docs', 'docs/new.md', 'a.md/in.md', 'src/e.js', 'top.md');
const which = fc.nat(20);
const operation = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('edit'), which, line: fc.constantFrom(0, 1, 7, 15) }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant('add'), place }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('rename'), which, place }) },
  fc.record({
    kind: fc.constant('rename-folder'),
    from: fc.constantFrom('docs', 'src'),
    to: fc.constantFrom('book', 'notes'),
  }),
  fc.record({ kind: fc.constantFrom('delete', 'mode', 'link', 'binary'), which }),
);
const change = fc.array(operation, { minLength: 1, maxLength: 2 });
/** A commit of someone else's, which may come in by a merge with either parent first. */
const outside = fc.record({ change, via: fc.constantFrom('push', 'push', 'merge', 'pull') });

/** A file takes the place of whatever folder or file is in its way. */
function set(files: Files, path: string, file: { mode: string; text: string }) {
  for (const other of files.keys()) {
    if (other.startsWith(`${path}/`) || path.startsWith(`${other}/`)) files.delete(other);
  }
  files.set(path, file);
}

function apply(files: Files, step, who: string) {
  const paths = [...files.keys()].filter((path) => path !== '.gitattributes').sort();
  const path = paths[(step.which ?? 0) % paths.length];
  const file = files.get(path);
  if (step.kind === 'add' || !file) return set(files, step.place ?? 'top.md', { mode: '100644', text: page(who) });
  if (step.kind === 'rename-folder') {
    for (const moved of paths.filter((one) => one.startsWith(`${step.from}/`))) {
      const content = files.get(moved);
      files.delete(moved);
      set(files, moved.replace(step.from, step.to), content);
    }
    return;
  }
  files.delete(path);
  const mode = file.mode === '120000' ? '100644' : file.mode;
  const edited = file.text.split('\n').map((line, index) => (index === step.line ? `${line}, by ${who}` : line));
  const results = {
    edit: () => set(files, path, { mode, text: edited.join('\n') }),
    rename: () => set(files, step.place, file),
    mode: () => set(files, path, { ...file, mode: file.mode === '100755' ? '100644' : '100755' }),
    link: () => set(files, path, { mode: '120000', text: `target-of-${who}` }),
    binary: () => set(files, path, { mode, text: `\0${who}` }),
  };
  results[step.kind]?.();
}

/** The team in this process, and beside it an ordinary work tree in which git merges and reverts. */
async function laboratory() {
  const world = makeWorld({ agents: { critic: {} } });
  const repo = await openMirror(join(world.dir, 'mirror.git'), { url: world.remote }, { PATH: process.env.PATH });
  const { objects } = repo;
  onTestFinished(() => objects.close());
  const scripts = { surroundings: () => ({ env: {}, confinement: { hidden: [] } }), withoutSandbox: 'fail' };
  const options = { repo, key: KEY, scripts, scanner: new SecretScanner([]), keptDir: world.dir, leaseMs: 60_000 };
  const team = await Team.at(options, await fetchTip(repo));
  world.gitIn(world.dir, '--git-dir=mirror.git', 'worktree', 'add', '-q', '--detach', 'oracle', team.snapshot.tip);
  const git = (...args: string[]) =>
    world.gitIn(
      join(world.dir, 'oracle'),
      '-c',
      'user.name=a',
      '-c',
      'user.email=a@example.com',
      '-c',
      'gc.auto=0',
      ...args,
    );

  const filesOf = async (root): Promise<Files> => {
    const files: Files = new Map();
    for (const [path, { mode, oid }] of await filesAt(objects, root, '')) {
      if (!path.startsWith('.turnbot/')) files.set(path, { mode, text: await objects.text(oid) });
    }
    return files;
  };
  let commits = 0;
  const commitOf = (tree: string, parents: string[], name: string) =>
    objects.writeCommit({
      tree,
      parents,
      author: { name, email: 'x@example.com', at: Date.now() },
      message: `Commit ${++commits}\n`,
    });
  const commitFiles = async (parent: string, files: Files, name: string) => {
    const emptied = await editTree(
      objects,
      parent,
      new Map(Array.from((await filesOf(parent)).keys(), (path) => [path, undefined])),
    );
    const edits = new Map(Array.from(files, ([path, { mode, text }]) => [path, fileOf(objects, text, mode)]));
    return commitOf(await editTree(objects, { mode: '40000', oid: emptied }, edits), [parent], name);
  };
  const commitChange = async (parent: string, steps, name: string) => {
    const files = await filesOf(parent);
    for (const step of steps) apply(files, step, `${name} ${commits}`);
    return commitFiles(parent, files, name);
  };
  /** The tree that git's command leaves on `commit`, or undefined for a conflict. */
  const byGit = (commit: string, ...command: string[]) => {
    git('checkout', '-q', '--force', '--detach', commit);
    try {
      git(...command);
      return git('write-tree');
    } catch (error) {
      expect(String(error.stdout)).toContain('CONFLICT');
      return undefined;
    } finally {
      git('reset', '-q', '--hard');
      git('revert', '--quit');
      git('clean', '-qfd');
    }
  };
  const asRoot = (tree: string) => ({ mode: '40000', oid: tree });
  const publish = async (commit: string) => {
    expect(await push(repo, [{ ref: branchRef(repo), to: commit }])).toEqual({ isPushed: true });
    await team.refresh();
  };
  /** Makes a commit on `tip`, or on a side branch from `forkPoint` that is then merged. Undefined if git cannot merge it. */
  const bringIn = async (tip: string, forkPoint: string, { change: steps, via }, name: string, merger = name) => {
    const commit = await commitChange(via === 'push' ? tip : forkPoint, steps, name);
    if (via === 'push' || tip === forkPoint) return { commit, tip: commit };
    const tree = byGit(tip, 'merge', '--no-commit', '--no-ff', commit);
    return tree && { commit, tip: commitOf(tree, via === 'merge' ? [tip, commit] : [commit, tip], merger) };
  };
  const begin = async () => {
    if (team.state.turn) await execute(team, { by: OWNER, action: { kind: 'cancel', as: 'cancelled' } });
    await publish(await commitFiles(team.snapshot.tip, firstFiles(), 'Bob'));
    await execute(team, { by: OWNER, action: { kind: 'assign', agent: 'critic', text: 'Work' } });
    return { base: team.snapshot.tip, order: team.state.turn.id };
  };
  const pushOutside = async (forkPoint: string, drawn) => {
    let { tip } = team.snapshot;
    for (const one of drawn) tip = (await bringIn(tip, forkPoint, one, 'Bob'))?.tip ?? tip;
    await publish(tip);
  };
  /** Says whether git could revert these commits, which are given oldest first. */
  const expectUndoLikeGit = async (order: number, own: string[]) => {
    const { tip } = team.snapshot;
    const expected =
      own.length > 0 ? byGit(tip, 'revert', '--no-commit', ...own.toReversed()) : (await objects.commit(tip)).tree;
    const { tree, conflicts } = await revertSteps(repo, (await team.order(order)).steps ?? [], tip);
    expect(conflicts.length > 0).toBe(expected === undefined);
    if (expected) expect(await filesOf(tree)).toEqual(await filesOf(asRoot(expected)));
    return expected ? 'undone' : 'undo conflicts';
  };
  return {
    team,
    objects,
    git,
    filesOf,
    commitOf,
    commitChange,
    byGit,
    asRoot,
    publish,
    bringIn,
    begin,
    pushOutside,
    expectUndoLikeGit,
  };
}

test(
  "what lands is git's merge, a conflict for git is one for turnbot, and undo is git's revert",
  async () => {
    const lab = await laboratory();
    const { team } = lab;
    const seen = new Set<string>();
    const drawn = [
      fc.array(change, { minLength: 1, maxLength: 3 }),
      fc.array(outside, { maxLength: 3 }),
      fc.array(outside, { maxLength: 2 }),
    ] as const;
    const property = fc.asyncProperty(...drawn, async (own, meanwhile, afterwards) => {
      const { base, order } = await lab.begin();
      let head = base;
      for (const steps of own) head = await lab.commitChange(head, steps, 'critic');
      await lab.pushOutside(base, meanwhile);
      const { tip } = team.snapshot;
      const expected = lab.byGit(tip, 'merge', '--no-commit', '--no-ff', head);

      const action = { kind: 'done', summary: 'Did it' };
      const outcome = await new HandIn(team, {
        by: AGENT,
        action,
        contents: { head, uncommitted: [] },
        failuresToRecord: () => 1,
      }).land();
      expect(outcome.why ?? outcome.kind).toBe(expected ? 'recorded' : 'conflict');
      expect(await lab.filesOf(team.snapshot.tip)).toEqual(await lab.filesOf(expected ? lab.asRoot(expected) : tip));
      seen.add(expected ? 'landed' : 'conflict');
      if (!expected) return;

      const landed = lab.git('rev-list', '--reverse', `${tip}..${team.snapshot.tip}^`).split('\n').filter(Boolean);
      await lab.pushOutside(team.snapshot.tip, afterwards);
      seen.add(await lab.expectUndoLikeGit(order, landed));
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    expect([...seen].sort()).toEqual(['conflict', 'landed', 'undo conflicts', 'undone']);
  },
  3000 * RUNS,
);

test(
  "undo of work that was pushed among other people's commits and merges is git's revert of the agent's own",
  async () => {
    const lab = await laboratory();
    const { team, objects } = lab;
    const seen = new Set<string>();
    const pushes = fc.array(fc.tuple(fc.constantFrom('critic', 'Bob'), outside), { minLength: 2, maxLength: 5 });
    const property = fc.asyncProperty(pushes, async (drawn) => {
      const { base, order } = await lab.begin();
      const own: string[] = [];
      let tip = base;
      for (const [name, one] of drawn) {
        const made = await lab.bringIn(tip, base, one, name, 'Bob');
        if (made && name === 'critic') own.push(made.commit);
        tip = made?.tip ?? tip;
      }
      const handedIn = await editTree(objects, tip, new Map([['.turnbot/TURN', fileOf(objects, 'none\n')]]));
      await lab.publish(lab.commitOf(handedIn, [tip], 'critic'));
      expect((await team.order(order)).status).toBe('done');

      // Commits on two sides of a merge have no order of their own, so git is given them in the order of the steps.
      const { steps = [] } = await team.order(order);
      const inSteps = steps.flatMap(({ from, to }) => lab.git('rev-list', '--reverse', `${from}..${to}`).split('\n'));
      const hasWork = (commit: string) => lab.git('diff', '--name-only', `${commit}^`, commit) !== '';
      expect(inSteps.toSorted()).toEqual(own.filter(hasWork).sort());
      seen.add(await lab.expectUndoLikeGit(order, inSteps));
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
    expect([...seen].sort()).toEqual(['undo conflicts', 'undone']);
  },
  3000 * RUNS,
);
