import { digestOf } from '../gates/scanner.ts';
import { secretsInFile } from '../gates/secrets.ts';
import { LIMITS } from '../rules/limits.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { Team } from '../team/team.ts';
import type { Attachment } from '../views/card.ts';
import type { Call } from './verb.ts';

/** As many as fit in a button. */
const DIGESTS_OFFERED = 5;

/** Whatever an owner writes stays in git for good, so a credential must never get that far. */
export function checkOwnersWords({ findSecrets }: Team, text: string, files: Attachment[] = []): Refusal | undefined {
  const inFiles = files.flatMap(({ name, bytes }) => [...findSecrets(name), ...secretsInFile(findSecrets, bytes)]);
  const hits = [...findSecrets(text), ...inFiles];
  const certain = hits.find(({ isCertain }) => isCertain);
  const { kind: what } = certain ?? hits[0] ?? {};
  if (what === undefined) return undefined;
  const digests = [...new Set(hits.map(({ value }) => digestOf(value)))].slice(0, DIGESTS_OFFERED);
  return refuse({ why: 'secret', what, digests: certain ? undefined : digests });
}

export async function checkPrivate({ audience }: Call): Promise<Refusal | undefined> {
  const found = audience ? await audience() : 'trusted';
  if (found === 'trusted') return undefined;
  if (found) return refuse({ why: 'public', isSure: found === 'anyone' });
  return refuseWith("The team's repository does not answer, so I did not record that. Try again in a moment.");
}

export function tooLargeText(name: string): string {
  return `${name} is larger than ${LIMITS.attachmentBytes / 1024 / 1024} MB, so I did not save it. Send a smaller file, or a link.`;
}
