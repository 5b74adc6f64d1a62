// No credential may leave the host in an agent's work, whatever the team's settings say.

import type { Objects } from '../record/objects.ts';
import { isText } from '../record/texts.ts';
import { type Entry, type FileChange, SUBMODULE } from '../record/trees.ts';
import { CERTAIN_SECRET } from '../rules/hand-in.ts';
import { lineFinder } from './added-text.ts';
import type { Finding } from './finding.ts';
import type { Hit } from './scanner.ts';

/** Finds the secrets in a text, but for those that an owner has accepted. */
export type FindSecrets = (text: string) => Hit[];

export interface Leak extends Hit {
  path: string;
  line?: number;
  /** Names this version of the file. It has too little of the file's id for anyone to work the secret out from it. */
  subject: string;
}

const PIECE_BYTES = 32 * 1024 * 1024;
const OVERLAP_BYTES = 20_000;

/** Without its zero bytes, UTF-16 reads as plain text. A file may be larger than a string can be. */
export function secretsInFile(find: FindSecrets, bytes: Uint8Array): (Hit & { line?: number })[] {
  if (isText(bytes) && bytes.length <= PIECE_BYTES) {
    const text = new TextDecoder().decode(bytes);
    const hits = find(text);
    const lineAt = hits.length > 0 ? lineFinder(text) : undefined;
    return hits.map((hit) => ({ ...hit, line: lineAt?.(hit.start) }));
  }
  const hits: Hit[][] = [];
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const piece = Buffer.from(bytes.subarray(start, start + PIECE_BYTES + OVERLAP_BYTES));
    let length = 0;
    for (let at = 0; at < piece.length; at++) if (piece[at]) piece[length++] = piece[at] ?? 0;
    hits.push(find(piece.toString('latin1', 0, length)));
  }
  return hits.flat();
}

/** The secrets that a change adds. Each one that it takes away excuses one, so moving or editing a line adds none. */
export async function addedSecrets(objects: Objects, find: FindSecrets, changes: FileChange[]): Promise<Leak[]> {
  const secretsIn = async (path: string, entry: Entry | undefined): Promise<Leak[]> => {
    if (!entry) return [];
    const inside = entry.mode === SUBMODULE ? [] : secretsInFile(find, await objects.read(entry.oid));
    return [...find(path), ...inside].map((hit) => ({ ...hit, path, subject: `${path} ${entry.oid.slice(0, 4)}` }));
  };
  const edited = changes.filter(({ before, after }) => before?.oid !== after?.oid);
  const fresh: Leak[][] = [];
  for (const { path, after } of edited) fresh.push(await secretsIn(path, after));
  let leaks = fresh.flat();
  if (leaks.length === 0) return [];

  const excuses = new Map<string, number>();
  const count = (key: string, change: number): void => void excuses.set(key, (excuses.get(key) ?? 0) + change);
  for (const { path, before } of edited) {
    for (const { value } of await secretsIn(path, before))
      for (const key of [`${path}\0${value}`, value]) count(key, 1);
  }
  // First in the same file, so that a finding names the copy that is new.
  for (const isSameFile of [true, false]) {
    leaks = leaks.filter(({ path, value }) => {
      const keys = isSameFile ? [`${path}\0${value}`, value] : [value];
      const isOld = keys.every((key) => (excuses.get(key) ?? 0) > 0);
      if (isOld) for (const key of keys) count(key, -1);
      return !isOld;
    });
  }
  return leaks;
}

/** One finding for each line, with those that nobody can accept first. None repeats its secret. */
export function secretFindings(leaks: Leak[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { path, line, kind, subject, isCertain } of leaks.toSorted(
    (a, b) => Number(b.isCertain) - Number(a.isCertain),
  )) {
    const message = isCertain
      ? `it holds ${kind}, a secret of this machine. Take it out`
      : `it holds what looks like ${kind}. Take it out. If it is no secret, call done again as it is: the third time an owner decides`;
    const finding = { gate: 'secrets', path, line, message, subject: isCertain ? CERTAIN_SECRET : subject };
    if (!findings.has(`${path}:${line}`)) findings.set(`${path}:${line}`, finding);
  }
  return [...findings.values()];
}
