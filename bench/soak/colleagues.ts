import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { put, type World } from '../../test/support/world.ts';
import { isCited } from './agents/mishaps.mjs';
import { agentAt, pathOf } from './agents/work.mjs';
import type { PushedLine } from './logs.ts';
import { journal } from './machine.ts';
import { Random } from './random.ts';
import { cloneFor, git, PEOPLE, succeeds } from './team.ts';

const POLL_MS = 25;
const MOST_ATTEMPTS = 8;
const TIP = 'origin/main';

/** The git commands that bring the branch `side` and the tip together in HEAD. */
const WAYS = {
  'a plain commit': [
    ['checkout', '-q', '--detach', 'side'],
    ['rebase', '-q', TIP],
  ],
  'a merge with the tip first': [
    ['checkout', '-q', '--detach', TIP],
    ['merge', '-q', '--no-ff', '-m', 'Merge a side branch', 'side'],
  ],
  'a merge with the side branch first': [
    ['checkout', '-q', '--detach', 'side'],
    ['merge', '-q', '--no-ff', '-m', 'Merge main', TIP],
  ],
  'a squash merge': [
    ['checkout', '-q', '--detach', TIP],
    ['merge', '-q', '--squash', 'side'],
    ['commit', '-q', '--no-edit'],
  ],
};

interface Person {
  name: string;
  clone: string;
}

interface Change {
  subject: string;
  make(): void;
  /** Whether the clone's files, as they are about to be pushed, would fail the gate because of this change. */
  breaksGate?(): boolean;
}

/** People in ordinary clones, who push to the team's branch whoever has the turn. They never make the gate fail. */
export class Colleagues {
  readonly pushed: PushedLine[] = [];
  /** How many pushes were made in each way. */
  readonly ways = new Map<string, number>();
  readonly #world: World;
  readonly #people: Person[];
  readonly #random: Random;
  readonly #cues: string;
  #changes = 0;
  #pushes = 0;
  #isStopped = false;

  constructor(world: World, route: string, seed: number) {
    this.#world = world;
    this.#people = PEOPLE.map((name) => ({ name, clone: cloneFor(world, name, route).dir }));
    this.#random = new Random(seed, 'colleagues');
    this.#cues = join(world.dir, 'cues');
    mkdirSync(this.#cues);
  }

  async run(): Promise<void> {
    for (let dueAt = 0; !this.#isStopped; await sleep(POLL_MS)) {
      const [cue] = readdirSync(this.#cues);
      if (!cue && Date.now() < dueAt) continue;
      const person = this.#random.pick(this.#people);
      const acting = cue ? this.#followCue(person, decodeURIComponent(cue)) : this.#writeSomewhere(person);
      await acting.catch((error: Error) => journal(this.#world, person.name, error.message));
      if (cue) rmSync(join(this.#cues, cue));
      else dueAt = Date.now() + this.#random.between(1000, 3000);
    }
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** An agent is at work on this file, or has cited it. */
  async #followCue(person: Person, path: string): Promise<void> {
    if (path.startsWith('sources/')) await this.#renameSource(person, path);
    else await this.#write(person, path, 'end');
  }

  /** Agents write at the end of their files. */
  #writeSomewhere(person: Person): Promise<void> {
    const random = this.#random;
    if (random.chance(0.4)) return this.#write(person, `people/${person.name}.log`, 'end');
    return this.#write(person, pathOf(agentAt(random.fraction())), random.chance(0.15) ? 'end' : 'top');
  }

  async #write(person: Person, path: string, place: 'top' | 'end'): Promise<void> {
    const line = `line ${++this.#changes} from ${person.name}`;
    const file = join(person.clone, path);
    const make = (): void => {
      const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
      put(file, place === 'top' ? `${line}\n${text}` : `${text}${line}\n`);
    };
    if (await this.#land(person, { subject: `Add ${line}`, make })) this.pushed.push({ path, line });
  }

  /** A source that is cited by now stays, and gets a copy, so that agents never run out of uncited ones. */
  async #renameSource(person: Person, source: string): Promise<void> {
    const { clone } = person;
    const renamed = `sources/${++this.#changes}.md`;
    await git(clone, 'fetch', '-q');
    await this.#land(person, {
      subject: `Put ${renamed} in place of ${source}`,
      make() {
        put(join(clone, renamed), 'A source.\n');
        if (!isCited(clone, source)) rmSync(join(clone, source), { force: true });
      },
      breaksGate: () => isCited(clone, source) && !existsSync(join(clone, source)),
    });
  }

  /** The change begins where this person last saw the branch, which is often many turns back. False if they gave up. */
  async #land({ name, clone }: Person, change: Change): Promise<boolean> {
    const [way = '', commands = []] = Object.entries(WAYS)[this.#pushes++ % Object.keys(WAYS).length] ?? [];
    const begin = async (): Promise<void> => {
      await git(clone, 'checkout', '-q', '-f', '-B', 'side', '--no-track', TIP);
      change.make();
      await git(clone, 'add', '-A');
      await git(clone, 'commit', '-q', '-m', change.subject);
    };
    const combine = async (): Promise<boolean> => {
      for (const command of commands) if (!(await succeeds(clone, ...command))) return false;
      return !change.breaksGate?.();
    };
    let offered: string | undefined;
    await begin();
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      if (!(await succeeds(clone, 'fetch', '-q'))) {
        await sleep(250);
        continue;
      }
      // A push can land although its answer is lost.
      let hasLanded = offered !== undefined && (await succeeds(clone, 'merge-base', '--is-ancestor', offered, TIP));
      if (!hasLanded) {
        if (!(await combine())) {
          await succeeds(clone, 'rebase', '--abort');
          await begin();
          continue;
        }
        offered = (await git(clone, 'rev-parse', 'HEAD')).trim();
        hasLanded = await succeeds(clone, 'push', '-q', 'origin', 'HEAD:main');
      }
      if (!hasLanded) continue;
      journal(this.#world, name, `${change.subject}, as ${way}: ${offered}`);
      this.ways.set(way, (this.ways.get(way) ?? 0) + 1);
      return true;
    }
    return false;
  }
}
