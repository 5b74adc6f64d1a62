import { join } from 'node:path';
import { type Address, idOf } from '../record/address.ts';
import { openMirror } from '../record/mirror.ts';
import type { Repository } from '../record/remote.ts';
import { type Environment, workDir } from './environment.ts';

/** The CLI's copy of a repository, apart from that of a bot which may be running. */
export function cliMirror({ home, vars }: Environment, address: Address): Promise<Repository> {
  return openMirror(join(workDir(home), 'cli', `${idOf(address)}.git`), address, vars);
}
