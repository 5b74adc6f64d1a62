import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Command, print } from './command.ts';

function needsNoTeam(argv: string[]): boolean {
  const [first = 'help'] = argv;
  return ['help', '--help', '-h', '--version'].includes(first) || argv.at(-1) === '--help';
}

/** Inside a run, the worker that started the agent carries its commands out, so the agent needs no key or credentials. */
export const forward: Command = async (environment, argv) => {
  if (needsNoTeam(argv)) {
    const { run } = await import('./verb.ts');
    return run(environment, argv);
  }
  const [url, token] = (environment.vars.TURNBOT_RUN ?? '').split('#');
  const headers = { authorization: `Bearer ${token}` };
  const post = request(`${url}/command`, { method: 'POST', agent: false, headers });
  post.end(JSON.stringify(argv));
  const [response] = await once(post, 'response');
  const exitCode = Number(response.headers['x-exit-code'] ?? 1);
  await print(exitCode === 0 ? process.stdout : process.stderr, await text(response));
  return exitCode;
};
