// The commits in a launched agent's clone, read by a fetch, which is git's one safe way into a stranger's repository.

import type { Finding } from '../rules/state.ts';
import { type AgentGit, unfinishedFinding } from './agent-git.ts';
import type { Git } from './git.ts';
import type { Objects, Oid } from './objects.ts';
import { ONLY_THE_REF } from './remote.ts';
import type { CloneContents } from './work.ts';

type AgentCommits = Pick<CloneContents, 'head' | 'obstacles' | 'aside' | 'interrupted' | 'fetchedTips'>;

/** HEAD and every ref of a git folder. A tag gives the commit that it names. */
export async function refsIn(git: Git, gitDir: string): Promise<Map<string, Oid>> {
  const { stdout } = await git.try(['ls-remote', gitDir]);
  return new Map(Array.from(stdout.matchAll(/^(\w+)\t(.+?)(?:\^\{\})?$/gm), ([, oid = '', ref = '']) => [ref, oid]));
}

/** Those of the commits that are here afterwards. */
async function fetchCommits(git: Git, objects: Objects, gitDir: string, oids: Oid[]): Promise<Oid[]> {
  const missing = async (): Promise<Oid[]> => {
    const found = await Promise.all(oids.map((oid) => objects.resolve(oid)));
    return oids.filter((_oid, index) => found[index] === undefined);
  };
  const wanted = await missing();
  if (wanted.length === 0) return oids;
  await git.try(['fetch', ...ONLY_THE_REF, '--stdin', gitDir], { input: `${wanted.join('\n')}\n` });
  const lost = await missing();
  return oids.filter((oid) => !lost.includes(oid));
}

/** Those of the commits that none of `heads` leads to. */
export async function unreachable(git: Git, commits: Oid[], heads: Oid[]): Promise<Oid[]> {
  const unsure = [...new Set(commits)].filter((oid) => !heads.includes(oid));
  if (unsure.length === 0) return [];
  const input = `${[...unsure, ...heads.map((oid) => `^${oid}`)].join('\n')}\n`;
  const listed = await git.run(['rev-list', '--stdin'], { input });
  return unsure.filter((oid) => listed.includes(oid));
}

function sideFinding(ref: string): Finding {
  const name = ref.replace(/^refs\/\w+\//, '');
  const [kind, remove] = ref.startsWith('refs/tags/') ? ['tag', 'git tag -d'] : ['branch', 'git branch -D'];
  const ways = `Bring them in with \`git merge ${name}\`, or drop them with \`${remove} ${name}\``;
  return { gate: 'clone', message: `The ${kind} ${name} has commits that would not land. ${ways}`, subject: ref };
}

const STASH_FINDING: Finding = {
  gate: 'clone',
  message:
    'Your stash holds changes that would not land. Bring them back with `git stash pop`, or drop them with `git stash clear`',
  subject: 'stash',
};

/** `git` is the shadow's. A HEAD that cannot be used counts as `checkedOut`, and the clone's files are then still its work. */
export async function readAgentCommits(
  git: Git,
  objects: Objects,
  agentGit: AgentGit,
  checkedOut: Oid,
): Promise<AgentCommits> {
  const operation = agentGit.unfinishedOperation;
  const unfinished = operation === undefined ? undefined : [unfinishedFinding(operation)];
  if (!agentGit.isWorthFetching(checkedOut)) return { head: checkedOut, obstacles: unfinished };

  const listed = await refsIn(git, agentGit.dir);
  const fetched = await fetchCommits(git, objects, agentGit.dir, [...listed.values()]);
  const refs = [...listed].filter(([, oid]) => fetched.includes(oid));
  const [, own = checkedOut] = refs.find(([ref]) => ref === 'HEAD') ?? [];
  const isRelated = own === checkedOut || (await git.try(['merge-base', own, checkedOut])).isOk;
  const head = isRelated ? own : checkedOut;

  const { stashes, abandonedHeads, rebasedHead } = agentGit;
  const logged = await fetchCommits(git, objects, agentGit.dir, [...stashes, ...abandonedHeads, rebasedHead ?? head]);
  const named = refs.filter(([ref]) => /^refs\/(heads\/|tags\/|stash$)/.test(ref));
  const onRemote = refs.filter(([ref]) => ref.startsWith('refs/remotes/')).map(([, oid]) => oid);
  const aside = await unreachable(git, [...named.map(([, oid]) => oid), ...logged], [own, checkedOut, ...onRemote]);
  const sides = named.filter(([, oid]) => aside.includes(oid));
  return {
    head,
    aside,
    fetchedTips: async () => onRemote,
    obstacles: unfinished ?? sides.map(([ref]) => (ref === 'refs/stash' ? STASH_FINDING : sideFinding(ref))),
    interrupted: unfinished && (logged.find((oid) => oid === rebasedHead) ?? head),
  };
}
