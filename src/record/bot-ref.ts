import type { Oid } from './objects.ts';
import { BOT_REF, fetchRef, type Repository } from './remote.ts';
import { identityOf, isSignedWith, sign } from './trailers.ts';

/** A small ref's whole content is one commit without parents or files, so that it leaves one object behind and no history. */
export function writeNote({ objects }: Repository, content: object, key?: string): Oid {
  const message = `turnbot's bookkeeping\n\n${JSON.stringify(content)}\n\n`;
  const commit = { tree: objects.write('tree', ''), parents: [], author: identityOf('turnbot', Date.now()), message };
  return objects.writeCommit(key === undefined ? commit : sign(commit, key));
}

/** `content` is absent unless it was signed with this key. */
export async function readBotRef(repo: Repository, seen: Oid, key: string): Promise<{ oid: Oid; content?: unknown }> {
  const oid = (await repo.objects.resolve(seen)) ?? (await fetchRef(repo, BOT_REF, 'refs/turnbot/fetched-bot'));
  const commit = await repo.objects.commit(oid);
  return { oid, content: isSignedWith(commit, key) ? JSON.parse(commit.message.split('\n')[2] ?? '') : undefined };
}
