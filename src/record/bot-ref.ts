import type { Oid } from './objects.ts';
import { fetchRef, type Repository } from './remote.ts';
import { identityOf, isSignedWith, sign } from './trailers.ts';

/** The small refs of the team on one branch. */
export interface TeamRefs {
  /** The leader's lease and ledger. */
  bot: string;
  standby: string;
  /** Moved by a standby that is in the chat all the same, since it leads another team. */
  standbyInChat: string;
  /** Followed by an agent's name. */
  seen: string;
}

export const TEAMS_REFS = 'refs/turnbot/teams/';
/** Format 1 has one lease for the whole repository. */
export const FORMAT_1_BOT_REF = 'refs/turnbot/bot';

export function refsOf({ branch }: Pick<Repository, 'branch'>): TeamRefs {
  const folder = TEAMS_REFS + encodeURIComponent(branch);
  return {
    bot: `${folder}/bot`,
    standby: `${folder}/standby`,
    standbyInChat: `${folder}/standby-in-chat`,
    seen: `${folder}/seen/`,
  };
}

/** A small ref's whole content is one commit without parents or files, so that it leaves one object behind and no history. */
export function writeNote({ objects }: Repository, content: object, key?: string): Oid {
  const message = `turnbot's bookkeeping\n\n${JSON.stringify(content)}\n\n`;
  const commit = { tree: objects.write('tree', ''), parents: [], author: identityOf('turnbot', Date.now()), message };
  return objects.writeCommit(key === undefined ? commit : sign(commit, key));
}

interface Note {
  oid: Oid;
  writtenAt: number;
  /** Absent unless it was signed with this key. */
  content?: unknown;
}

/** `seen` is where the ref was listed. If it has moved on since, the newer note is read. */
export async function readNote(repo: Repository, ref: string, seen: Oid, key: string): Promise<Note> {
  const oid = (await repo.objects.resolve(seen)) ?? (await fetchRef(repo, ref, 'refs/turnbot/fetched-bot'));
  const commit = await repo.objects.commit(oid);
  const content = isSignedWith(commit, key) ? JSON.parse(commit.message.split('\n')[2] ?? '') : undefined;
  return { oid, writtenAt: commit.author.at, content };
}
