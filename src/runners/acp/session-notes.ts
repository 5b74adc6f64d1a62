import { randomUUID } from 'node:crypto';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';

const notesSchema = z.object({
  sessionId: z.string(),
  /** The one that the program puts into each request of this session. */
  systemPrompt: z.string().optional(),
  /** The running total that the program will go on from when the session is resumed. */
  costUsd: z.number().optional(),
});
type Notes = z.infer<typeof notesSchema>;

/** What must be remembered about a session from one process to the next. Losing it loses no work. */
export class SessionNotes {
  current: Notes;
  readonly #file: string;

  private constructor(file: string, current: Notes) {
    this.#file = file;
    this.current = current;
  }

  static async read(stateDir: string, sessionId: string): Promise<SessionNotes> {
    const file = join(stateDir, 'turnbot-session.json');
    const stored = await readFile(file, 'utf8')
      .then((text) => notesSchema.parse(JSON.parse(text)))
      .catch(() => undefined);
    return new SessionNotes(file, stored?.sessionId === sessionId ? stored : { sessionId });
  }

  /** The agent can write to this folder. Renaming replaces a link that it left there instead of following it. */
  async update(change: Partial<Notes>): Promise<void> {
    this.current = { ...this.current, ...change };
    const draft = `${this.#file}.${randomUUID()}`;
    await writeFile(draft, JSON.stringify(this.current), { flag: 'wx' });
    await rename(draft, this.#file);
  }
}
