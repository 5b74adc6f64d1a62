import { readConfig } from '../host/config.ts';
import { teamHosting } from '../host/confinement.ts';
import type { Environment } from '../host/environment.ts';
import { fetchTip, type Repository } from '../record/remote.ts';
import { Team } from '../team/team.ts';

/** As the bot would see it now. */
export async function openTeam(environment: Environment, repo: Repository): Promise<Team> {
  const { home, key } = environment;
  const hosting = teamHosting(environment, readConfig(home).unsandboxedGates ? 'run' : 'fail');
  return Team.at({ ...hosting, repo, key }, await fetchTip(repo));
}
