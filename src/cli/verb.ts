import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { helpCard } from '../verbs/help.ts';
import { cardOf, checkArguments, exitCodeOf, invoke, verbsOn } from '../verbs/invoke.ts';
import { parse } from '../verbs/parse.ts';
import { verbs } from '../verbs/registry.ts';
import { wordsOfArgv } from '../verbs/words.ts';
import { type Card, plainText } from '../views/card.ts';
import { redactCard } from '../views/redact-card.ts';
import { type Command, MACHINE_COMMANDS, print, UsageError } from './command.ts';
import { actorOf, callOf, leaveSign, openSession } from './session.ts';

const PREFIX = 'turnbot';

function helpText(topic: string | undefined): string {
  const offered = verbsOn(verbs, 'cli');
  const isGeneral = !offered.some(({ name }) => name === topic || name.startsWith(`${topic} `));
  const machine = MACHINE_COMMANDS.map(({ name, summary }) => `${name} ${summary}`);
  const lines = [...(isGeneral ? machine : []), ...plainText(helpCard(offered, PREFIX, topic)).split('\n')];
  return lines
    .map((line) => (isGeneral ? line.replace(/^([a-z]+) /, (_all, name: string) => `  ${name.padEnd(9)} `) : line))
    .join('\n');
}

/** Buttons become the commands that they stand for, and files are saved. */
function textOf(card: Card): string {
  const folder = card.files?.length ? mkdtempSync(join(tmpdir(), 'turnbot-')) : '';
  const saved = (card.files ?? []).map(({ name, bytes }) => {
    const path = join(folder, basename(name));
    writeFileSync(path, bytes);
    return `Saved ${path}`;
  });
  const buttons = (card.buttons ?? []).map(({ label, action }) => `${label}: ${PREFIX} ${action}`);
  return [plainText(card), ...saved, ...buttons].join('\n');
}

// Compiling a schema pays only for a process that uses it often.
z.config({ jitless: true });

export const run: Command = async (environment, argv) => {
  const [first = 'help', ...rest] = argv;
  if (first === '--version') {
    await print(process.stdout, JSON.parse(readFileSync(join(environment.root, 'package.json'), 'utf8')).version);
    return 0;
  }
  if (['help', '--help', '-h'].includes(first) || rest.at(-1) === '--help') {
    await print(process.stdout, helpText((rest.at(-1) === '--help' ? argv.slice(0, -1) : rest).join(' ')));
    return 0;
  }
  const typed = parse(wordsOfArgv(argv), { verbs: verbsOn(verbs, 'cli'), prefix: PREFIX });
  const parsed = typed.kind === 'refused' ? typed : checkArguments(typed, PREFIX);
  if (parsed.kind === 'refused') throw new UsageError(plainText(cardOf(parsed, PREFIX)));

  const { isReadOnly = false, name } = parsed.verb;
  const session = await openSession(environment, isReadOnly);
  const { tip } = session.team.snapshot;
  const by = actorOf(environment, session);
  const reply = await invoke({ ...callOf(environment, session, by, 'cli'), isCurrent: isReadOnly }, parsed);
  await print(
    reply.kind === 'answer' ? process.stdout : process.stderr,
    textOf(redactCard(cardOf(reply, PREFIX), session.team)),
  );
  if (reply.kind === 'answer') await reply.afterwards?.();
  if (isReadOnly && name !== 'wait' && session.team.snapshot.tip === tip) await leaveSign(session, by);
  return exitCodeOf(reply);
};
