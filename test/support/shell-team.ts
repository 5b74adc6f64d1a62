import { join } from 'node:path';
import { runningTeam } from './team.ts';
import { put, type WorldOptions } from './world.ts';

const SHELL = `cat /dev/stdin > "$WORLD_DIR/prompt"; set -e; . "$WORLD_DIR/\${TURNBOT_ORDER:-mail}.sh"`;
/** Tells `world.noted('waiting-<order>')`, and waits for `world.flag('go-<order>')`. */
export const WAIT = `echo true > "$WORLD_DIR/waiting-$TURNBOT_ORDER"; until [ -e "$WORLD_DIR/go-$TURNBOT_ORDER" ]; do sleep 0.02; done`;

/** A team whose author is a shell that runs the script given for each order. */
export async function shellTeam(options: Partial<WorldOptions> & { env?: Record<string, string> } = {}) {
  const team = await runningTeam({
    agents: { author: { runner: 'shell' }, critic: {} },
    config: { runners: { shell: { command: ['sh', '-c', SHELL] } } },
    ...options,
  });
  let orders = 0;
  const assign = async (script: string) => {
    put(join(team.world.dir, `${++orders}.sh`), script);
    await team.command('assign author Work');
    return orders;
  };
  const finished = async (order: number) => (await team.sees(undefined, new RegExp(`Done · order ${order} `))).text;
  const run = async (script: string) => finished(await assign(script));
  const modes = () => {
    const lines = team.world.git('ls-tree', '-r', '--format=%(path) %(objectmode)', 'main').split('\n');
    return lines.filter((line) => !line.startsWith('.turnbot/'));
  };
  return { ...team, assign, finished, run, modes };
}
