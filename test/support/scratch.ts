import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A git that a stopped bot had started may still be writing. Unlike `rmSync`, this lists a folder anew at each try. */
export function removeFolder(dir: string) {
  return rm(dir, { recursive: true, force: true, maxRetries: 10 });
}

/** An empty folder that is removed when the test ends. */
export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'tb-')));
  onTestFinished(() => removeFolder(dir));
  return dir;
}
