import { existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Program } from './confinement.ts';

/** Inside a sandbox a missing program would look like any other failure, so it is looked for beforehand. */
export function checkStartable({ command: [name = ''], cwd, env }: Program): void {
  if (!existsSync(cwd)) throw new Error(`Cannot start ${name}: the folder ${cwd} does not exist.`);
  const isPath = name.includes('/');
  const folders = isPath ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter);
  const places = folders.map((folder) => resolve(cwd, folder, name));
  const files = places.filter((place) => existsSync(place) && statSync(place).isFile());
  if (files.length === 0) {
    const reason = isPath ? 'there is no such file' : 'it is not installed, or not on the PATH';
    throw new Error(`Cannot start ${name}: ${reason}.`);
  }
  if (!files.some((file) => statSync(file).mode & 0o111)) {
    throw new Error(`Cannot start ${name}: it is not executable (chmod +x).`);
  }
}
