// Shows that the checker can fail: each kind of loss is planted in a copy of a run's own data.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { check, KINDS, type Kind, signalIn } from './checker.ts';
import { gitIn } from './history.ts';
import type { Logs } from './logs.ts';

type Plant = (copy: string, log: Logs) => void;

function some<Item>(item: Item | undefined, what: string): Item {
  if (item === undefined) throw new Error(`The run has no ${what} to plant a loss on`);
  return item;
}

function add(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, text);
}

function lineOfWork(copy: string): { file: string; line: string } {
  const found = readdirSync(join(copy, 'work')).flatMap((name) => {
    const file = join(copy, 'work', name);
    const line = /^order \d+ by .*\n/m.exec(readFileSync(file, 'utf8'))?.[0];
    return line ? { file, line } : [];
  });
  return some(found[0], 'work');
}

function commitAll(copy: string, message: string): string {
  const git = gitIn(copy);
  git('add', '-A');
  git('-c', 'user.name=soak', '-c', 'user.email=soak@example.com', 'commit', '-q', '--allow-empty', '-m', message);
  return git('rev-parse', 'HEAD').trim();
}

const PLANTS: Record<Kind, Plant> = {
  'lost orders'(copy) {
    const { file, line } = lineOfWork(copy);
    writeFileSync(file, readFileSync(file, 'utf8').replace(line, ''));
  },
  'lost replies'(_copy, { replies }) {
    replies.push({ ...some(replies[0], 'reply'), text: 'reply-0' });
  },
  'work landed twice'(copy) {
    const { file, line } = lineOfWork(copy);
    add(file, line);
  },
  'signals posted twice'(_copy, { posts }) {
    posts.push(some(posts.find(signalIn), 'signal'));
  },
  'orders recorded twice'(copy) {
    add(join(copy, '.turnbot/orders/0/0.md'), readFileSync(join(copy, '.turnbot/orders/0/1.md'), 'utf8'));
  },
  'replies recorded twice'(copy, { replies }) {
    add(join(copy, '.turnbot/mail/planted/0.md'), `${some(replies[0], 'reply').text}\n`);
  },
  'signals never posted'(_copy, { posts }) {
    posts.splice(posts.indexOf(some(posts.find(signalIn), 'signal')), 1);
  },
  'lost lines of people'(copy, { pushed }) {
    const { path, line } = some(pushed[0], 'line of a person');
    const file = join(copy, path);
    writeFileSync(file, readFileSync(file, 'utf8').replace(`${line}\n`, ''));
  },
  'files with conflict markers'(copy) {
    add(lineOfWork(copy).file, '<<<<<<< ours\nOne side\n=======\nThe other\n>>>>>>> theirs\n');
  },
  'landed trees that fail the gate'(copy) {
    add(lineOfWork(copy).file, 'order 0 cites sources/planted.md\n');
    const done = { seq: 0, kind: 'done', order: 0, steps: [{ to: commitAll(copy, 'Work') }] };
    commitAll(copy, `Done\n\nTurnbot-Event: ${JSON.stringify(done)}`);
  },
  'pieces of refused content landed'(copy, { forbidden }) {
    add(lineOfWork(copy).file, `${forbidden}\n`);
  },
  'refused replies never answered'(_copy, { replies, refusedReplies }) {
    refusedReplies.push({ ...some(replies[0], 'reply'), text: 'reply-0', reason: 'A reason that nobody gave.' });
  },
};

/** For each kind, how many more violations of it the checker finds once one is planted. `copy` is made and removed. */
export function catchPlanted(repository: string, log: Logs, copy: string): Map<Kind, number> {
  const before = check(repository, log).violations;
  gitIn(dirname(copy))('clone', '-q', '--shared', '--template=', repository, copy);
  const git = gitIn(copy);
  const caught = new Map<Kind, number>();
  for (const kind of KINDS) {
    const altered = structuredClone(log);
    PLANTS[kind](copy, altered);
    commitAll(copy, kind);
    caught.set(kind, check(copy, altered).violations[kind].length - before[kind].length);
    git('reset', '-q', '--hard', 'origin/main');
  }
  rmSync(copy, { recursive: true });
  return caught;
}
