import { extname } from 'node:path';

/** A name from chat as one harmless part of a path, different from those that are taken. */
export function fileNameOf(name: string, taken: string[]): string {
  const plain = name
    .normalize('NFC')
    .replace(/[\\/:*?"<>|~\p{Cc}\p{Cf}]/gu, '-')
    .replace(/^[.\s-]+|[.\s]+$/g, '');
  const extension = extname(plain).slice(0, 12);
  const letters = Array.from(plain.slice(0, plain.length - extension.length));
  const stem = letters.slice(0, 55).join('') || 'file';
  const isTaken = (candidate: string): boolean =>
    taken.some((other) => other.toLowerCase() === candidate.toLowerCase());
  let candidate = stem + extension;
  for (let copy = 2; isTaken(candidate); copy++) candidate = `${stem}-${copy}${extension}`;
  return candidate;
}
