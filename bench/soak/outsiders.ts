import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Clone, type Program, put, type World } from '../../test/support/world.ts';
import { extrasOf, orderIn, work } from './agents/work.mjs';
import { journal } from './machine.ts';
import { git } from './team.ts';

const POLL_MS = 250;

/** An agent that is run elsewhere. After any failure it starts from the top, as a conversation would. */
abstract class Outsider {
  protected readonly clone: Clone;
  protected readonly seed: number;
  protected isStopped = false;

  constructor(world: World, name: string, route: string, seed: number) {
    this.clone = world.clone(name);
    this.seed = seed;
    const settings = { 'remote.origin.url': route, 'user.name': name, 'user.email': `${name}@example.com` };
    for (const setting of Object.entries(settings)) this.clone.git('config', ...setting);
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
    const { author: agent, dir } = this.clone;
    if (!this.#hasJoined) await this.#turnbot('join', agent, '--take-over');
    this.#hasJoined = true;
    const verb = this.#isUnsure ? 'inbox' : 'wait';
    this.#isUnsure = true;
    const briefing = await this.#turnbot(verb);
    const order = orderIn(briefing);
    if (order) {
      if (briefing.includes('git pull --rebase --autostash')) await this.git('pull', '-q', '--rebase', '--autostash');
      const { next, mail } = extrasOf(this.seed, agent, order);
      work(dir, agent, order);
      if (mail) await this.#turnbot('mail', mail.agent, mail.text);
      await this.#turnbot('done', ...(next ? ['--next', next] : []), `Wrote line ${order}`);
    }
    this.#isUnsure = false;
  }

  async #turnbot(...args: string[]): Promise<string> {
    if (this.isStopped) throw new Error('stopped');
    this.#program = this.clone.spawn(...args);
    const { code, said } = await this.#program.result();
    if (code !== 0) throw new Error(`turnbot ${args[0]} ended with ${code}: ${said}`);
    return said;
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
      work(dir, agent, order);
      put(turnFile, `${extrasOf(this.seed, agent, order).next ?? 'none'}\n`);
    }
    await this.git('commit', '-q', '-a', '-m', hasTurn ? `Wrote line ${order}` : 'Read my mail');
    await this.#push();
  }

  /** A busy team leaves only short gaps, so a rejected push is rebased at once. A conflict means that the turn has moved. */
  async #push(): Promise<void> {
    const isOk = (...args: string[]): Promise<boolean> =>
      this.git(...args).then(
        () => true,
        () => false,
      );
    for (let attempt = 0; attempt < 3 && !(await isOk('push', '-q')); attempt++) {
      if (await isOk('pull', '-q', '--rebase')) continue;
      await isOk('rebase', '--abort');
      return;
    }
  }
}
