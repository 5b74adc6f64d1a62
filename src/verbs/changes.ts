import { isText } from '../record/net-change.ts';
import type { Objects } from '../record/objects.ts';
import { type Entry, type FileChange, SUBMODULE } from '../record/trees.ts';
import type { TextChange } from '../views/diff.ts';

export async function textChanges(objects: Objects, changes: FileChange[]): Promise<TextChange[]> {
  const textOf = async (entry: Entry | undefined): Promise<string | undefined> => {
    if (!entry) return '';
    const bytes = entry.mode === SUBMODULE ? undefined : await objects.read(entry.oid);
    return bytes && isText(bytes) ? new TextDecoder().decode(bytes) : undefined;
  };
  return Promise.all(
    changes.map(async (change) => {
      const [before, after] = await Promise.all([textOf(change.before), textOf(change.after)]);
      return { path: change.path, texts: before === undefined || after === undefined ? undefined : { before, after } };
    }),
  );
}
