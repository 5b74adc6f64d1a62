import { runToEnd } from '../process/run.ts';
import type { BotParts } from '../reconcile/bot-parts.ts';
import type { Log } from '../runners/host.ts';
import { agentEnv } from './confinement.ts';
import type { Environment } from './environment.ts';
import type { Station } from './station.ts';

const PATIENCE_MS = 10_000;

async function send(address: string, init: RequestInit): Promise<void> {
  // fetch refuses a URL with a login in it.
  const url = new URL(address);
  const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const headers = new Headers(init.headers);
  if (login !== ':') headers.set('Authorization', `Basic ${Buffer.from(login).toString('base64')}`);
  url.username = '';
  url.password = '';
  const response = await fetch(url, { ...init, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`It answered ${response.status}`);
}

/** In the form that ntfy takes. */
export function alertPusher({ vars, redact }: Environment, log: Log): BotParts['pushAlert'] {
  return (team, text) => {
    const url = vars.TURNBOT_ALERT_URL;
    if (!url) return;
    const title = /^[ -~]*$/.test(team) ? team : `=?UTF-8?B?${Buffer.from(team).toString('base64')}?=`;
    const post = (): Promise<void> =>
      send(url, { method: 'POST', body: redact(text).slice(0, 1000), headers: { Title: title, Priority: 'high' } });
    post()
      .catch(post)
      .catch((error) => log('Could not send an alert to TURNBOT_ALERT_URL', error));
  };
}

export function sendHeartbeat({ vars }: Environment, log: Log): void {
  const url = vars.TURNBOT_HEARTBEAT_URL;
  if (url) send(url, {}).catch((error) => log('Could not reach TURNBOT_HEARTBEAT_URL', error));
}

/** The `wake` runners. Each gets the message on standard input, and in place of a `{text}` argument. */
export function pokersOf(environment: Environment, { config, registry }: Station, log: Log): BotParts['pokers'] {
  const pokers: BotParts['pokers'] = new Map();
  for (const [name, { wake }] of Object.entries(config.runners)) {
    if (!wake) continue;
    pokers.set(name, ({ team, agent, text }) => {
      const env = { ...agentEnv(environment), TURNBOT_AGENT: agent, TURNBOT_TEAM: team };
      const command = wake.map((word) => (word === '{text}' ? text : word));
      runToEnd({ command, cwd: environment.home, env, registry, input: `${text}\n`, timeoutMs: 60_000 }).then(
        ({ code, stderr }) => {
          if (code !== 0) log(`The wake command ${name} failed`, stderr.slice(-500));
        },
        (error) => log(`The wake command ${name} could not start`, error),
      );
    });
  }
  return pokers;
}
