import * as z from 'zod';
import { readSecret } from '../host/environment.ts';
import { type Command, print, readOptions } from './command.ts';

const listenerSchema = z.object({ url: z.string(), token: z.string() });
const PATIENCE_MS = 5000;

async function askBot(home: string): Promise<Response | undefined> {
  const saved = readSecret(home, 'http.json');
  if (saved === undefined) return undefined;
  const { url, token } = listenerSchema.parse(JSON.parse(saved));
  const request = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(PATIENCE_MS) };
  return fetch(`${url}/healthz`, request).catch(() => undefined);
}

export const run: Command = async ({ home }, argv) => {
  readOptions('health', argv, {});
  const response = await askBot(home);
  if (!response) throw new Error(`No bot answers for the home ${home}. Start one with: turnbot start`);
  await print(process.stdout, (await response.text()).trim());
  return response.ok ? 0 : 1;
};
