import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openMirror } from '../../src/record/mirror.ts';
import { fetchTip } from '../../src/record/remote.ts';
import { netChange } from '../../src/record/steps.ts';
import { ownSteps } from '../../src/team/own-steps.ts';
import { makeWorld } from '../support/team.ts';

test.each([
  ['names the agent', '\n\nTurnbot-Agent: dev'],
  ['names nobody', ''],
])(
  "a colleague's commit in a stretch that format 1 noted is not the order's, where its last commit %s",
  async (_case, trailer) => {
    const world = makeWorld({ agents: { dev: {} } });
    const [dev, bob] = [world.clone('laptop'), world.clone('Bob')];
    const from = world.tip;
    dev.push({ 'first.js': 'own\n' });
    bob.push({ 'fix.js': 'his\n' });
    dev.push({ 'last.js': 'own\n' }, `Last${trailer}`);
    const repo = await openMirror(join(world.dir, 'mirror'), { url: world.remote }, { PATH: process.env.PATH });
    onTestFinished(() => repo.objects.close());

    const { steps, others } = await ownSteps(repo, { agent: 'dev', steps: [{ from, to: await fetchTip(repo) }] });
    expect((await netChange(repo, steps)).map(({ path }) => path)).toEqual(['first.js', 'last.js']);
    expect(others).toEqual(['Bob']);
  },
);
