import { isText } from '../record/texts.ts';
import { LIMITS } from '../rules/limits.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Team } from '../team/team.ts';
import type { Attachment } from '../views/card.ts';
import type { Call } from './verb.ts';

/** Whatever an owner writes stays in git for good, so a credential must never get that far. */
export async function checkOwnersWords(
  team: Team,
  text: string,
  files: Attachment[] = [],
): Promise<Refusal | undefined> {
  const texts = files.filter(({ bytes }) => isText(bytes)).map(({ bytes }) => new TextDecoder().decode(bytes));
  const all = [text, ...texts].join('\n');
  if (all.trim() === '') return undefined;
  const { findCredential } = await import('../gates/credentials.ts');
  const credential = (await findCredential(all)) ?? (team.redact(all) === all ? undefined : 'a password or key');
  if (!credential) return undefined;
  return refuseWith(
    `That holds what looks like ${credential}, so I did not record it. Delete the message, replace that secret, and write again without it.`,
  );
}

export async function checkPrivate({ services, prefix }: Call): Promise<Refusal | undefined> {
  if (!services || (await services.isPrivate())) return undefined;
  return refuseWith(
    `Anyone can read this team's repository, so I did not record that. If your words may be public: ${prefix} team allow-public`,
  );
}

export function tooLargeText(name: string): string {
  return `${name} is larger than ${LIMITS.attachmentBytes / 1024 / 1024} MB, so I did not save it. Send a smaller file, or a link.`;
}
