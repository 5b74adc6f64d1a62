// Shows that the checker can fail: each kind of loss is planted in a copy of a run's own data.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ChatLog } from './chat-log.ts';
import { check, KINDS, type Kind, signalIn } from './checker.ts';
import { gitIn } from './history.ts';

type Plant = (copy: string, log: ChatLog) => void;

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
    const line = /^order .*\n/m.exec(readFileSync(file, 'utf8'))?.[0];
    return line ? { file, line } : [];
  });
  return some(found[0], 'work');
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
};

/** For each kind, how many more violations of it the checker finds once one is planted. `copy` is made and removed. */
export function catchPlanted(repository: string, log: ChatLog, copy: string): Map<Kind, number> {
  const before = check(repository, log).violations;
  gitIn(dirname(copy))('clone', '-q', '--shared', '--template=', repository, copy);
  const git = gitIn(copy);
  const caught = new Map<Kind, number>();
  for (const kind of KINDS) {
    const altered = structuredClone(log);
    PLANTS[kind](copy, altered);
    git('add', '-A');
    git('-c', 'user.name=soak', '-c', 'user.email=soak@example.com', 'commit', '-q', '--allow-empty', '-m', kind);
    caught.set(kind, check(copy, altered).violations[kind].length - before[kind].length);
    git('reset', '-q', '--hard', 'origin/main');
  }
  rmSync(copy, { recursive: true });
  return caught;
}
