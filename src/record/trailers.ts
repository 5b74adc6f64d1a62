import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Commit, Identity } from './objects.ts';

export type TrailerName =
  'Request' | 'Attempt' | 'Team' | 'Previous' | 'Agent' | 'Order' | 'Action' | 'Event' | 'Signature';

type Unwritten = Omit<Commit, 'oid'>;

export function identityOf(name: string, at: number): Identity {
  return { name, email: 'turnbot@turnbot.invalid', at };
}

/** Forges read these words anywhere in a message, and someone's text must not switch the checks off. */
const SKIP_CI = /\[(?=(skip|ci|no|actions)[ -](ci|skip|actions)\])/gi;

export function asSubject(text: string): string {
  return text.replace(SKIP_CI, '[ ').replace(/\p{Cc}/gu, ' ');
}

export function trailer(name: TrailerName, value: string | number | object): string {
  const text = typeof value === 'object' ? JSON.stringify(value).replace(SKIP_CI, '\\u005b') : value;
  return `Turnbot-${name}: ${text}\n`;
}

/** A team's name as a trailer holds it: one word, which no forge takes for a command. */
export function teamLabel(name: string): string {
  return name.replace(/[^\p{L}\p{N}_.-]/gu, '_');
}

/** Only the last paragraph holds trailers, and never the subject. */
export function trailersOf({ message }: Pick<Commit, 'message'>, name: TrailerName): string[] {
  const start = message.trimEnd().lastIndexOf('\n\n');
  const label = `turnbot-${name.toLowerCase()}:`;
  const lines = start < 0 ? [] : message.slice(start).split('\n');
  const named = lines.filter((line) => line.slice(0, label.length).toLowerCase() === label);
  return named.map((line) => line.slice(label.length).trim());
}

/**
 * Teams that share a repository may share a key as well, and someone may merge the one's branch into the other's.
 * So turnbot's commits name their team, or its old and its new name where they rename it. Those of format 1 do not.
 */
export function isOfTeam(commit: Commit, label: string): boolean {
  const teams = trailersOf(commit, 'Team');
  return teams.length === 0 || teams.includes(label);
}

function keyId(key: string): string {
  return createHmac('sha256', key).update('key id').digest('hex').slice(0, 8);
}

/** Covers the tree, the parents and the message, so it fits no other commit. */
function signature({ tree, parents, message }: Unwritten, key: string): string {
  const mac = createHmac('sha256', key).update(`${tree}\n${parents.join(' ')}\n${message}`);
  return trailer('Signature', `${keyId(key)}:${mac.digest('base64url')}`);
}

/** The message must end with its other trailers. */
export function sign(commit: Unwritten, key: string): Unwritten {
  return { ...commit, message: commit.message + signature(commit, key) };
}

export function isSignedWith(commit: Commit, key: string): boolean {
  const start = commit.message.lastIndexOf('\nTurnbot-Signature: ') + 1;
  if (start === 0) return false;
  const given = Buffer.from(commit.message.slice(start));
  const expected = Buffer.from(signature({ ...commit, message: commit.message.slice(0, start) }, key));
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Whether the commit claims some key other than this one. */
export function claimsOtherKey(commit: Commit, key: string): boolean {
  return trailersOf(commit, 'Signature').some((claim) => !claim.startsWith(`${keyId(key)}:`));
}
