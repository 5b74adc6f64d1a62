import type { IncomingFile } from '../chat/port.ts';
import { LIMITS } from '../rules/limits.ts';
import { reasonOf } from '../rules/reason.ts';
import { fileNameOf } from '../verbs/file-names.ts';
import { tooLargeText } from '../verbs/owners-words.ts';
import type { Attachment } from '../views/card.ts';

/** The file's bytes, or what to tell the owner. */
async function fetchFile({ name, sizeBytes, download }: IncomingFile): Promise<Uint8Array | string> {
  if (sizeBytes > LIMITS.attachmentBytes) return tooLargeText(name);
  try {
    const bytes = await download().catch(download);
    return bytes.length > LIMITS.attachmentBytes ? tooLargeText(name) : bytes;
  } catch (error) {
    return `I could not fetch ${name} (${reasonOf(error)}). Please send it again.`;
  }
}

export async function downloadAll(files: IncomingFile[]): Promise<{ saved: Attachment[]; problems: string[] }> {
  const saved: Attachment[] = [];
  const problems: string[] = [];
  for (const file of files) {
    const fetched = await fetchFile(file);
    const taken = saved.map(({ name }) => name);
    if (typeof fetched === 'string') problems.push(fetched);
    else saved.push({ name: fileNameOf(file.name, taken), bytes: fetched });
  }
  return { saved, problems };
}
