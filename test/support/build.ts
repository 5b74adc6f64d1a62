import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';

/** Tests run the bundle that users run, built apart from `dist` so that a running bot is not disturbed. */
export function setup() {
  // Set it to run the tests on an installed package.
  if (process.env.TURNBOT_TEST_CLI) return undefined;
  const folder = resolve(`dist-test-${process.pid}`);
  execFileSync(process.execPath, ['scripts/build.mjs', folder], { stdio: 'inherit' });
  process.env.TURNBOT_TEST_CLI = resolve(folder, 'turnbot.js');
  return () => rmSync(folder, { recursive: true, force: true });
}
