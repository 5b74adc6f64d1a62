import { join } from 'node:path';
import { readConfig } from '../host/config.ts';
import { scriptHost } from '../host/confinement.ts';
import { type Environment, workDir } from '../host/environment.ts';
import { type Address, idOf } from '../record/address.ts';
import { openMirror } from '../record/mirror.ts';
import { fetchTip, type Repository } from '../record/remote.ts';
import { Team } from '../team.ts';

/** The CLI's copy of a repository, apart from that of a bot which may be running. */
export function cliMirror({ home, vars }: Environment, address: Address): Promise<Repository> {
  return openMirror(join(workDir(home), 'cli', `${idOf(address)}.git`), address, vars);
}

/** As the bot would see it now. */
export async function openTeam(environment: Environment, repo: Repository): Promise<Team> {
  const { home, key, redact } = environment;
  const scripts = scriptHost(environment, readConfig(home).unsandboxedGates ? 'run' : 'fail');
  return Team.at({ repo, key, redact, scripts }, await fetchTip(repo));
}
