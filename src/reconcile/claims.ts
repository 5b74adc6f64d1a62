import type { Bus } from './bus.ts';

const TAKE = `local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`;
const GIVE_UP = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/** One worker's claims on agents. They keep two workers from running one agent, whatever a bot asks of them. */
export class Claims {
  readonly #bus: Bus;
  readonly #worker: string;
  readonly #lastingMs: number;

  constructor(bus: Bus, worker: string, lastingMs: number) {
    this.#bus = bus;
    this.#worker = worker;
    this.#lastingMs = lastingMs;
  }

  /** Takes or renews it. False if another worker has it. */
  async take(run: string): Promise<boolean> {
    return (await this.#bus.redis.eval(TAKE, 1, this.#keyOf(run), this.#worker, Math.ceil(this.#lastingMs))) === 1;
  }

  /** Without Redis, it runs out by itself. */
  async giveUp(run: string): Promise<void> {
    if (this.#bus.isUp) await this.#bus.redis.eval(GIVE_UP, 1, this.#keyOf(run), this.#worker);
  }

  #keyOf(run: string): string {
    return `${this.#bus.space}-claim-${run}`;
  }
}
