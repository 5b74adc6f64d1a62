/**
 * Claude puts off a message that arrives while it waits for a permission until its whole turn is over. So a message
 * waits here until the program has reported something after the last answer, which shows that it has taken that in.
 */
export class SteeringGate {
  #openRequests = 0;
  #opened: Promise<void> | undefined;
  #release: (() => void) | undefined;

  async during<Result>(request: () => Promise<Result>): Promise<Result> {
    this.#opened ??= new Promise((resolve) => {
      this.#release = resolve;
    });
    this.#openRequests += 1;
    try {
      return await request();
    } finally {
      this.#openRequests -= 1;
    }
  }

  noteReport(): void {
    if (this.#openRequests === 0) this.open();
  }

  open(): void {
    this.#release?.();
    this.#opened = undefined;
  }

  async pass(): Promise<void> {
    while (this.#opened) await this.#opened;
  }
}
