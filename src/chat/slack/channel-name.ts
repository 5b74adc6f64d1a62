import { createHash } from 'node:crypto';

/** Slack allows 80. The rest is room for a fingerprint and a number. */
const MAX_CHARS = 70;

/** Latin letters that Unicode does not split into a plain letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = { ł: 'l', ø: 'o', đ: 'd', ß: 'ss', æ: 'ae', œ: 'oe', ı: 'i', þ: 'th' };

/** A name that had to be respelt gets a fingerprint, so that `tłumacz` and `tlumacz` never share a channel. */
export function channelName(team: string, agent?: string): string {
  const wanted = (agent === undefined ? team : `${team}-${agent}`).normalize('NFC').toLowerCase();
  const spelt = wanted
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/\P{ASCII}/gu, (letter) => PLAIN_LETTERS[letter] ?? '-')
    .replace(/[^a-z0-9_]+/g, '-')
    .slice(0, MAX_CHARS)
    .replace(/^[-_]+|[-_]+$/g, '');
  if (spelt === wanted) return spelt;
  const fingerprint = createHash('sha256').update(wanted).digest('hex').slice(0, 4);
  return `${spelt || 'team'}-${fingerprint}`;
}
