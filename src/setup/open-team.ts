import { readConfig } from '../host/config.ts';
import { scriptHost } from '../host/confinement.ts';
import type { Environment } from '../host/environment.ts';
import { fetchTip, type Repository } from '../record/remote.ts';
import { Team } from '../team/team.ts';

/** As the bot would see it now. */
export async function openTeam(environment: Environment, repo: Repository): Promise<Team> {
  const { home, key, redact } = environment;
  const scripts = scriptHost(environment, readConfig(home).unsandboxedGates ? 'run' : 'fail');
  return Team.at({ repo, key, redact, scripts }, await fetchTip(repo));
}
