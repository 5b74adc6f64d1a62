// For an ACP program that speaks MCP only over stdio: its input is one long request to the team's server.
import { once } from 'node:events';
import { request } from 'node:http';
import { pipeline } from 'node:stream/promises';

const [url] = process.argv.slice(2);
const headers = { authorization: `Bearer ${process.env.TEAM_TOKEN}` };
const post = process.stdin.pipe(request(`${url}/stdio`, { method: 'POST', agent: false, headers }));
const [response] = await once(post, 'response');
if (response.statusCode !== 200) throw new Error(`The team's server answered ${response.statusCode}`);
await pipeline(response, process.stdout);
