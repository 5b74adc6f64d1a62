// What no work may hold, whatever the team's settings say.

import { filtersOf } from '../record/attributes.ts';
import { cannotBeCheckedOut } from '../record/layout.ts';
import { isDisplacedFile } from '../record/merge.ts';
import type { Objects } from '../record/objects.ts';
import type { Repository } from '../record/remote.ts';
import { isText } from '../record/texts.ts';
import { type Entry, type FileChange, isRegular, type Root, SYMLINK, withNewContent } from '../record/trees.ts';
import type { CloneContents } from '../record/work.ts';
import type { Finding } from './finding.ts';

const MARKER = /^(?:<{7}|>{7})(?: .*)?(?=\r?$)/gm;
/** With `conflict-marker-size`. Rows of brackets are also drawn for ornament, so these count only as git writes them. */
const SIZED_MARKER = /^(?:(?:<{8,}|>{8,}) [^\s<>][^<>\n\r]*|<{1,6} team-branch)(?=\r?$)/gm;

const SIGNS_OF_MARKERS = ['<<<<<<<', '>>>>>>>', '< team-branch'];

function about(gate: string, path: string, message: string): Finding {
  return { gate, path, message, subject: path };
}

export function checkPaths(changes: FileChange[]): Finding[] {
  return changes.flatMap(({ path, before, after }) => {
    if (!after) return [];
    if (cannotBeCheckedOut(path, after.mode === SYMLINK)) {
      return about(
        'files',
        path,
        'git refuses to check out a path of this name, so nobody could clone the work. Rename it',
      );
    }
    if (!before && path.includes('\uFFFD')) return about('files', path, 'its name is not valid UTF-8. Rename it');
    const isLeftOver = !before && isDisplacedFile(path);
    return isLeftOver
      ? about('markers', path, 'a conflict left this file behind. Give it its proper name, or delete it')
      : [];
  });
}

/** Each marker with its line. */
async function markersIn(
  objects: Objects,
  entry: Entry | undefined,
): Promise<{ marker: string; line: () => number }[]> {
  const bytes = isRegular(entry) ? await objects.read(entry.oid) : undefined;
  if (!bytes || !isText(bytes) || !SIGNS_OF_MARKERS.some((sign) => bytes.includes(sign))) return [];
  const text = new TextDecoder().decode(bytes);
  const sized = /^=+\r?$/m.test(text) ? text.matchAll(SIZED_MARKER) : [];
  return [...text.matchAll(MARKER), ...sized].map(({ 0: marker, index }) => ({
    marker,
    line: () => text.slice(0, index).split('\n').length,
  }));
}

/** Markers that the file had before, as a page about git may, are no finding. */
export async function checkMarkers(objects: Objects, changes: FileChange[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { path, before, after } of withNewContent(changes)) {
    const now = await markersIn(objects, after);
    const old = now.length > 0 ? (await markersIn(objects, before)).map(({ marker }) => marker) : [];
    const added = now.length > old.length ? (now.find(({ marker }) => !old.includes(marker)) ?? now.at(-1)) : undefined;
    const message = 'it holds conflict markers. Write what should stand there, and remove the markers';
    if (added) findings.push({ ...about('markers', path, message), line: added.line() });
  }
  return findings;
}

/** A filter may be what encrypts a file, so one that was not run must not be passed over. `roots` hold the attributes. */
export async function checkFilters(
  repo: Repository,
  changes: FileChange[],
  roots: Root[],
  { hasRunFilter }: Pick<CloneContents, 'hasRunFilter'>,
): Promise<Finding[]> {
  const paths = withNewContent(changes).map(({ path }) => path);
  const filters = new Map(
    (await Promise.all(roots.map((root) => filtersOf(repo, root, paths)))).flatMap((one) => [...one]),
  );
  const run = new Set<string>();
  for (const filter of new Set(filters.values())) if (await hasRunFilter?.(filter)) run.add(filter);
  return [...filters].flatMap(([path, filter]) => {
    const cause = `.gitattributes says to store it through the filter "${filter}", which is not run in your clone`;
    return run.has(filter)
      ? []
      : about('files', path, `${cause}. Leave this file as it was, and say so in your summary`);
  });
}
