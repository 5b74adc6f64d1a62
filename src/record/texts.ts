import type { Objects } from './objects.ts';
import { type Entry, SUBMODULE } from './trees.ts';

/** As git judges it. */
export function isText(bytes: Uint8Array): boolean {
  return !bytes.subarray(0, 8000).includes(0);
}

/** Undefined for what is not text. */
export async function textOf(objects: Objects, { mode, oid }: Entry): Promise<string | undefined> {
  const bytes = mode === SUBMODULE ? undefined : await objects.read(oid);
  return bytes && isText(bytes) ? new TextDecoder().decode(bytes) : undefined;
}
