/** Runs `task` one at a time. Calls that come while it runs are answered by a single further run. */
export function coalesced(task: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let next: Promise<void> | undefined;
  const start = (): Promise<void> => {
    next = undefined;
    running = task().finally(() => {
      running = undefined;
    });
    return running;
  };
  return () => {
    if (!running && !next) return start();
    next ??= running?.then(start, start);
    return next ?? start();
  };
}
