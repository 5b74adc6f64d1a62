import type { Log } from '../chat/port.ts';
import type { BotParts } from '../reconcile/bot-parts.ts';
import type { Environment } from './environment.ts';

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
