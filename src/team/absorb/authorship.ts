import type * as z from 'zod';
import type { Link } from '../../record/history.ts';
import { isSettingsPath } from '../../record/layout.ts';
import type { Commit } from '../../record/objects.ts';
import { trailersOf } from '../../record/trailers.ts';
import type { FileChange } from '../../record/trees.ts';
import { exactName } from '../../rules/names.ts';
import { type Authorship, agentBehind, namedAgent } from '../../rules/pushes.ts';
import { agentNames } from '../../rules/queries.ts';
import { unsignedRequestSchema } from '../../rules/request.ts';
import type { State } from '../../rules/state.ts';

export type UnsignedRequest = z.infer<typeof unsignedRequestSchema>;

/** What a CLI without the key asked for. A merge asks for nothing. */
export function requestOf({ commit }: Link): UnsignedRequest | undefined {
  const [json] = commit.parents.length === 1 ? trailersOf(commit, 'Action') : [];
  try {
    return json === undefined ? undefined : unsignedRequestSchema.parse(JSON.parse(json));
  } catch {
    // It is then a plain commit, whose changes to the record are undone and reported.
    return undefined;
  }
}

function authorshipOf(commit: Commit): Authorship {
  return { ...commit.author, trailer: trailersOf(commit, 'Agent').at(-1) };
}

/** Whose commit this is. Undefined means an outside commit. */
export function agentOfLink(state: State, link: Link, changes: FileChange[]): string | undefined {
  const { commit, mergedIn } = link;
  const by = requestOf(link)?.by;
  if (by) return by.kind === 'agent' ? exactName(agentNames(state), by.name) : undefined;
  const named = [commit, ...mergedIn].map((one) => namedAgent(state, authorshipOf(one))).find(Boolean);
  const changesOnlySettings = changes.length > 0 && changes.every(({ path }) => isSettingsPath(path));
  return named ?? agentBehind(state, authorshipOf(commit), changesOnlySettings);
}
