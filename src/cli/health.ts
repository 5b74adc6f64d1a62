import * as z from 'zod';
import { readSecret } from '../host/environment.ts';
import { type Command, print, readOptions } from './command.ts';

export const run: Command = async ({ home }, argv) => {
  readOptions('health', argv, {});
  const { data } = z
    .object({ url: z.string(), token: z.string() })
    .safeParse(JSON.parse(readSecret(home, 'http.json') ?? '{}'));
  const asking =
    data &&
    fetch(`${data.url}/healthz`, {
      headers: { authorization: `Bearer ${data.token}` },
      signal: AbortSignal.timeout(5000),
    });
  const response = await asking?.catch(() => undefined);
  if (!response) throw new Error(`No bot answers for the home ${home}. Start one with: turnbot start`);
  await print(process.stdout, (await response.text()).trim());
  return response.ok ? 0 : 1;
};
