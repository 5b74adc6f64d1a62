import { expect, onTestFinished, test } from 'vitest';
import { startModelServer } from '../support/model/server.mjs';
import { makeWorld } from '../support/team.ts';
import { until } from '../support/until.ts';
import type { Program } from '../support/world.ts';
import { claudeIn, codexIn } from './connected-programs.ts';

const PATIENCE_MS = 90_000;
const inbox = { call: 'inbox' };
const done = (summary: string) => ({ call: 'done', args: { summary } });

async function connectedCritic(client: 'claude' | 'codex') {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const world = makeWorld({ agents: { critic: { owns: ['reports/**'] } } });
  const clone = world.clone('laptop');
  expect((await clone.turnbot('join', 'critic', '--connect', client)).code).toBe(0);
  return {
    model,
    world,
    clone,
    script: (...steps: unknown[]) => model.script('', steps),
    /** Waits until the model has been told, after which the next script can be set. */
    finished: (order: number) =>
      until(() => model.requests.some(({ text }) => text.includes(`Order ${order} is done`)), PATIENCE_MS),
    edit: (instruction: string, owns: string) =>
      world.owner('agent', 'edit', 'critic', '--instruction', instruction, '--owns', owns),
  };
}

/** A return key that arrives together with the text counts as part of a paste, so it is pressed until it works. */
async function enter(terminal: Program, command: string, hasRun: () => boolean) {
  terminal.child.stdin.write(command);
  await until(() => {
    if (hasRun()) return true;
    terminal.child.stdin.write('\r');
    return false;
  }, PATIENCE_MS);
}

test('Claude Code is woken after a start, an error and a resume, and calls the tools unasked', async () => {
  const { model, world, clone, script, finished, edit } = await connectedCritic('claude');
  const claude = claudeIn(clone, model.env);
  script(inbox, done('After the start'));
  const first = claude.inTerminal();
  await world.owner('assign', 'critic', 'First');
  await finished(1);
  expect(model.requests[0].text).toMatch(/Act as the critic.*You may change only: reports/);

  // The order counts as read by the time of the error, so no signal is left to wake for.
  const overloaded = () => {
    script(({ text }) => (text.includes('was interrupted') ? done('After the error') : overloaded()));
    return { fail: 'busy' };
  };
  script(inbox, overloaded);
  await world.owner('assign', 'critic', 'Second');
  await finished(2);

  await first.stop();
  await edit('Be brief.', 'notes/**');
  await world.owner('assign', 'critic', 'Third');
  script(inbox, done('After the resume'));
  const resumedAt = model.requests.length;
  claude.inTerminal('--continue');
  await finished(3);
  expect(model.requests[resumedAt].text).toMatch(/After the start.*Be brief.*You may change only: notes/);
}, 300_000);

test('Claude Code has its current role after /compact and /clear, and is still woken', async () => {
  const { model, world, clone, script, finished, edit } = await connectedCritic('claude');
  script(inbox, done('Before'));
  const claude = claudeIn(clone, model.env);
  const terminal = claude.inTerminal();
  await world.owner('assign', 'critic', 'First');
  await finished(1);

  for (const [index, command] of ['/compact', '/clear'].entries()) {
    const instruction = `Instruction ${index}.`;
    await edit(instruction, 'notes/**');
    await enter(terminal, command, () => claude.transcripts().includes(instruction));
    script(inbox, done('After'));
    const next = model.requests.length;
    await world.owner('assign', 'critic', 'Next');
    await finished(index + 2);
    expect(model.requests[next].text).toContain(instruction);
  }
}, 300_000);

test('claude -p calls a tool and exits', async () => {
  const { model, clone, script } = await connectedCritic('claude');
  script({ call: 'status' }, { say: 'Nothing to do.' });
  expect(await claudeIn(clone, model.env).printing('Look')).toMatchObject({ code: 0, stdout: 'Nothing to do.\n' });
  expect(model.requests.at(-1).results[0]).toContain('The turn is free');
});

test('Codex calls the tools unasked, and has its role with or without its hook', async () => {
  const { model, world, clone, script, edit } = await connectedCritic('codex');
  const codex = codexIn(clone, model.env);
  await world.owner('assign', 'critic', 'First');
  script(inbox, done('Read it'));
  expect((await codex.exec('Go')).code).toBe(0);
  expect(model.requests[0].text).toContain('call inbox before any work.');
  expect(model.requests[1].results[0]).toMatch(/Act as the critic.*You may change only: reports.*First/s);
  expect(world.turn).toBe('none');

  // The flag stands for the user's review of the hook, which only the terminal interface offers.
  await edit('Be brief.', 'notes/**');
  expect((await codex.exec('--dangerously-bypass-hook-trust', 'resume', '--last', 'Again')).code).toBe(0);
  expect(model.requests.at(-1).text).toMatch(/Read it.*Be brief.*You may change only: notes/);
});
