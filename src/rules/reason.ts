/** What was thrown, as words for a person. */
export function reasonOf(error: unknown): string {
  const reason = error instanceof Error ? error.message : String(error);
  return reason.startsWith('ENOSPC') ? 'The disk is full. Make room, and turnbot carries on.' : reason;
}
