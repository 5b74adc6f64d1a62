import { fractionOf } from './agents/work.mjs';

/** A seeded stream of choices. Each part of the soak has its own, so that timing does not mix them. */
export class Random {
  readonly #name: string;
  #drawn = 0;

  constructor(seed: number, stream: string) {
    this.#name = `${seed} ${stream}`;
  }

  fraction(): number {
    return fractionOf(this.#name, this.#drawn++);
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[this.between(0, items.length - 1)];
    if (item === undefined) throw new Error('There is nothing to pick from');
    return item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: this.fraction() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
