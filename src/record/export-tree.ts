import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AgentClone } from './agent-clone.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';

/** Lends a throw-away checkout of a commit. */
export async function withCheckout<Result>(
  repo: Repository,
  commit: Oid,
  use: (dir: string) => Promise<Result>,
): Promise<Result> {
  const parent = await mkdtemp(join(tmpdir(), 'turnbot-gates-'));
  try {
    await mkdir(join(parent, 'work'));
    const clone = new AgentClone(repo, join(parent, 'work'), join(parent, 'git'), 'turnbot');
    await clone.moveTo(commit);
    return await use(clone.dir);
  } finally {
    await rm(parent, { recursive: true, force: true });
  }
}
