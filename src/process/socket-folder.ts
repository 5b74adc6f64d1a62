import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** A socket's path holds 103 bytes on macOS, and Node cuts a longer one without a word. This leaves 32 for the name. */
const LONGEST_FOLDER_BYTES = 70;

export interface SocketFolder {
  /** Leads to the folder, and is short enough for the path of a socket. */
  path: string;
  /** Removes the link, if one was needed. The folder stays. */
  forget(): Promise<void>;
}

/** The sockets stay in the real folder, so a sandbox that hides the folder hides them too. */
export async function openSocketFolder(dir: string): Promise<SocketFolder> {
  const path = resolve(dir);
  await mkdir(path, { recursive: true, mode: 0o700 });
  if (Buffer.byteLength(path) <= LONGEST_FOLDER_BYTES) return { path, forget: async () => undefined };

  // Not the user's temp folder, whose path may be long itself.
  const holder = await mkdtemp('/tmp/turnbot-');
  const link = join(holder, 'to');
  await symlink(path, link);
  return { path: link, forget: () => rm(holder, { recursive: true, force: true }) };
}
