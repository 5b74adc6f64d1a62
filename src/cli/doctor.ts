import { gateScripts } from '../gates/run.ts';
import { configPath, type HostConfig, readConfig } from '../host/config.ts';
import type { Environment } from '../host/environment.ts';
import { configuredTeams } from '../host/team-list.ts';
import { reasonOf } from '../rules/reason.ts';
import { EXTERNAL } from '../rules/settings.ts';
import { checkChats } from '../setup/doctor/chats.ts';
import { checkGit, checkSandbox, checkSecrets } from '../setup/doctor/host.ts';
import { checkRedis } from '../setup/doctor/redis.ts';
import { checkCodexCaps, checkRunner } from '../setup/doctor/runners.ts';
import { checkTeam } from '../setup/doctor/team.ts';
import { failed, passed, type Verdict, verdictText, warned } from '../setup/doctor/verdict.ts';
import type { Team } from '../team/team.ts';
import { plural } from '../views/numbers.ts';
import { type Command, print, readOptions } from './command.ts';

/** One check that breaks must not hide the others. */
async function guarded(check: string, run: () => Promise<Verdict[]>): Promise<Verdict[]> {
  return run().catch((error) => [failed(check, reasonOf(error), 'Put that right, and run turnbot doctor again.')]);
}

function checkConfig({ home }: Environment): { verdict: Verdict; config?: HostConfig } {
  try {
    return { config: readConfig(home), verdict: passed('Host config', configPath(home)) };
  } catch (error) {
    const fix = 'Correct it. Teams and runners are checked once it can be read.';
    return { verdict: failed('Host config', reasonOf(error), fix) };
  }
}

async function* examine(environment: Environment): AsyncGenerator<Verdict[]> {
  const git = await checkGit(environment);
  const { verdict, config } = checkConfig(environment);
  yield [git, verdict, checkSecrets(environment)];
  yield guarded('Redis', async () => [await checkRedis(environment)]);

  const teams: Team[] = [];
  if (git.ok && config) {
    yield guarded('Repository', async () => {
      const addresses = await configuredTeams(environment);
      if (addresses.length === 0) {
        return [warned('Repository', 'None is set, so the bot runs its example.', 'turnbot setup')];
      }
      const verdicts: Verdict[] = [];
      for (const address of addresses) {
        const examined = await checkTeam(environment, address);
        verdicts.push(...examined.verdicts);
        if (!examined.team) continue;
        teams.push(examined.team);
        verdicts.push(...checkCodexCaps(examined.team.state.settings));
      }
      return verdicts;
    });
    const runners = new Set(teams.flatMap(({ state }) => state.settings.agents.map(({ runner }) => runner)));
    runners.delete(EXTERNAL);
    for (const runner of runners) yield guarded(`Runner ${runner}`, () => checkRunner(environment, config, runner));
  }
  const scripts = await Promise.all(teams.map(({ repo, snapshot }) => gateScripts(repo.objects, snapshot.settingsAt)));
  yield [await checkSandbox(environment, scripts.flat().length > 0 && !config?.unsandboxedGates)];
  const states = teams.map(({ state }) => state);
  yield guarded('Chat', () => checkChats(environment, states));
}

export const run: Command = async (environment, argv) => {
  readOptions('doctor', argv, {});
  let failures = 0;
  for await (const verdicts of examine(environment)) {
    failures += verdicts.filter(({ ok, isWarning }) => !ok && !isWarning).length;
    await print(process.stdout, environment.redact(verdicts.map(verdictText).join('\n')));
  }
  await print(process.stdout, failures === 0 ? '\nNo check failed.' : `\n${plural(failures, 'check')} failed.`);
  return failures === 0 ? 0 : 1;
};
