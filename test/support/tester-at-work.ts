import { makeWorld } from './team.ts';

export const page = (edits: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join('');

/** A team with no bot, whose tester has joined and holds order 1. */
export async function testerAtWork(options = {}) {
  const world = makeWorld({ agents: { tester: { owns: ['test/**'] } }, ...options });
  const tester = world.clone('laptop');
  await tester.turnbot('join', 'tester');
  await world.owner('assign', 'tester', 'Test');
  await tester.turnbot('inbox');
  return { world, tester, bob: world.clone('Bob') };
}
