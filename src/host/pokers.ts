import type { Log } from '../chat/port.ts';
import { runToEnd } from '../process/run.ts';
import type { BotParts } from '../reconcile/bot-parts.ts';
import { MINUTE_MS } from '../rules/units.ts';
import { agentEnv } from './confinement.ts';
import type { Environment } from './environment.ts';
import type { Station } from './station.ts';

/** The `wake` runners. Each gets the message on standard input, and in place of a `{text}` argument. */
export function pokersOf(environment: Environment, { config, registry }: Station, log: Log): BotParts['pokers'] {
  const pokers: BotParts['pokers'] = new Map();
  for (const [name, { wake }] of Object.entries(config.runners)) {
    if (!wake) continue;
    pokers.set(name, ({ team, agent, text }) => {
      const env = { ...agentEnv(environment), TURNBOT_AGENT: agent, TURNBOT_TEAM: team };
      const command = wake.map((word) => (word === '{text}' ? text : word));
      runToEnd({ command, cwd: environment.home, env, registry, input: `${text}\n`, timeoutMs: MINUTE_MS }).then(
        ({ code, stderr }) => {
          if (code !== 0) log(`The wake command ${name} failed`, stderr.slice(-500));
        },
        (error) => log(`The wake command ${name} could not start`, error),
      );
    });
  }
  return pokers;
}
