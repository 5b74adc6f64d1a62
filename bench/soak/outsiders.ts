import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Clone, type Program, put, type World } from '../../test/support/world.ts';
import { carryOut, handIn, type Job, keepBothSides, putRight } from './agents/mishaps.mjs';
import { extrasOf, orderIn } from './agents/work.mjs';
import { journal } from './machine.ts';
import { cloneFor, git, succeeds } from './team.ts';

const POLL_MS = 250;

/** An agent that is run elsewhere. After any failure it starts from the top, as a conversation would. */
abstract class Outsider {
  protected readonly clone: Clone;
  protected readonly seed: number;
  protected isStopped = false;

  constructor(world: World, name: string, route: string, seed: number) {
    this.clone = cloneFor(world, name, route);
    this.seed = seed;
  }

  async run(): Promise<void> {
    while (!this.isStopped) {
      await this.step().catch(async (error: Error) => {
        journal(this.clone.world, this.clone.author, error.message);
        await sleep(POLL_MS);
      });
    }
  }

  stop(): void {
    this.isStopped = true;
  }

  protected abstract step(): Promise<void>;

  protected jobOf(order: string): Job {
    const { world, dir, author } = this.clone;
    return { dir: world.dir, seed: this.seed, clone: dir, agent: author, order, isLaunched: false };
  }

  protected git(...args: string[]): Promise<string> {
    return git(this.clone.dir, ...args);
  }
}

export class CliAgent extends Outsider {
  #program: Program | undefined;
  #hasJoined = false;
  /** `wait` shows an order once, so after a failure `inbox` is asked. */
  #isUnsure = true;

  kill(): boolean {
    return this.#program?.child.kill('SIGKILL') ?? false;
  }

  override stop(): void {
    super.stop();
    this.kill();
  }

  protected async step(): Promise<void> {
    const { author: agent } = this.clone;
    if (!this.#hasJoined) await this.#turnbot('join', agent, '--take-over');
    this.#hasJoined = true;
    const verb = this.#isUnsure ? 'inbox' : 'wait';
    this.#isUnsure = true;
    const briefing = await this.#turnbot(verb);
    const order = orderIn(briefing);
    if (order) {
      const job = this.jobOf(order);
      if (briefing.includes('git pull --rebase --autostash')) await this.#pull(job);
      const { next, mail } = extrasOf(this.seed, agent, order);
      await carryOut(job, briefing);
      if (mail) await this.#turnbot('mail', mail.agent, mail.text);
      const done = () => this.#try('done', ...(next ? ['--next', next] : []), `Wrote line ${order}`);
      if (!(await handIn(job, done))) throw new Error(`Order ${order} is not handed in`);
    }
    this.#isUnsure = false;
  }

  /** Edits that no longer fit come back with conflict markers, and git keeps their stash as well. */
  async #pull(job: Job): Promise<void> {
    keepBothSides(job);
    await this.git('pull', '-q', '--rebase', '--autostash');
    if (keepBothSides(job)) await this.git('stash', 'clear');
  }

  async #try(...args: string[]): Promise<{ text: string; isError: boolean }> {
    if (this.isStopped) throw new Error('stopped');
    this.#program = this.clone.spawn(...args);
    const { code, said } = await this.#program.result();
    return { text: said, isError: code !== 0 };
  }

  async #turnbot(...args: string[]): Promise<string> {
    const { text, isError } = await this.#try(...args);
    if (isError) throw new Error(`turnbot ${args[0]} failed: ${text}`);
    return text;
  }
}

/** Follows the record's README. */
export class GitAgent extends Outsider {
  protected async step(): Promise<void> {
    const { author: agent, dir } = this.clone;
    await sleep(POLL_MS);
    await this.git('fetch', '-q');
    await this.git('reset', '-q', '--hard', '@{upstream}');
    const turnFile = join(dir, '.turnbot/TURN');
    const mailbox = join(dir, '.turnbot/mail', agent);
    const [holder, order] = readFileSync(turnFile, 'utf8').trim().split(' ');
    const hasTurn = holder === agent && order !== undefined;
    if (!hasTurn && !existsSync(mailbox)) return;

    rmSync(mailbox, { recursive: true, force: true });
    if (hasTurn) {
      const orderFile = join(dir, `.turnbot/orders/${Math.floor(Number(order) / 100)}/${order}.md`);
      await carryOut(this.jobOf(order), readFileSync(orderFile, 'utf8'));
      put(turnFile, `${extrasOf(this.seed, agent, order).next ?? 'none'}\n`);
    }
    await this.git('commit', '-q', '-a', '-m', hasTurn ? `Wrote line ${order}` : 'Read my mail');
    await this.#push(hasTurn ? this.jobOf(order) : undefined);
  }

  /** A busy team leaves only short gaps, so a rejected push is rebased at once. After a conflict it starts afresh. */
  async #push(job: Job | undefined): Promise<void> {
    const { dir } = this.clone;
    for (let attempt = 0; attempt < 3; attempt++) {
      const refusal = await this.git('push', '-q').then(
        () => undefined,
        (error: Error) => error.message,
      );
      if (refusal === undefined) return;
      if (job && putRight(job, refusal)) await this.git('commit', '-q', '-a', '--amend', '--no-edit');
      if (await succeeds(dir, 'pull', '-q', '--rebase')) continue;
      await succeeds(dir, 'rebase', '--abort');
      return;
    }
  }
}
