import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Command, print } from './command.ts';

/** Inside a run, the worker that started the agent carries its commands out. The agent then needs no key and no credentials. */
export const forward: Command = async ({ vars }, argv) => {
  const [url, token] = (vars.TURNBOT_RUN ?? '').split('#');
  const post = request(`${url}/command`, {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${token}` },
  });
  const [response] = await once(post.end(JSON.stringify(argv)), 'response');
  const exitCode = Number(response.headers['x-exit-code'] ?? 1);
  await print(exitCode === 0 ? process.stdout : process.stderr, await text(response));
  return exitCode;
};
