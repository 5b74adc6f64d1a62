import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { SecretScanner } from '../src/gates/scanner.ts';
import { secretsInFile } from '../src/gates/secrets.ts';
import { put } from '../test/support/world.ts';
import { relayMs } from './hand-off.ts';
import { filesOf, inChat, inWorld, medianMs, report, SMALL } from './rig.ts';

const SENTENCE = 'Latarnik zapisał w dzienniku, że 19 marca sztorm zerwał dach. See https://example.org/a?b=1.\n';

/** What the scanner costs for each megabyte, and what a full home costs a runner that starts a sandbox for each turn. */
export async function secrets() {
  const known = Array.from({ length: 10 }, (_, n) => ({ name: `KEY_${n}`, value: randomBytes(30).toString('base64') }));
  const scanner = new SecretScanner(known);
  for (const megabytes of [0.1, 10]) {
    const bytes = megabytes * 1e6;
    for (const [kind, file] of Object.entries({
      text: Buffer.alloc(bytes, SENTENCE),
      binary: randomBytes(bytes).fill(0, 0, 1),
    })) {
      const ms = await medianMs(() => secretsInFile((text) => scanner.find(text), file));
      report(`scanning ${megabytes} MB of ${kind}`, ms, 'ms');
    }
  }
  for (const entries of [0, 100]) {
    const agents = { c: { runner: 'script' }, d: { runner: 'script' } };
    await inWorld({ agents, files: filesOf(SMALL) }, (world) =>
      inChat('slack', async (chat) => {
        for (let n = 0; n < entries; n++) put(join(world.dir, 'user', n % 2 ? `.file-${n}` : `.folder-${n}/a`), '');
        await world.start(chat);
        report(`hand-off, command runner, ${entries} dot-files in the home`, await relayMs(world, chat, 'c,d'), 'ms');
      }),
    );
  }
}
