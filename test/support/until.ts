import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy result of `look`. */
export async function until<T>(
  look: () => T | Promise<T>,
  patienceMs = Number(process.env.TEST_PATIENCE_MS ?? 30_000),
): Promise<NonNullable<T>> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const lookedAt = performance.now();
    const result = await look();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${look}`);
    // A look that starts git must not take the processor from what it waits for.
    await sleep(Math.min(15 + 4 * (performance.now() - lookedAt), 200));
  }
}
