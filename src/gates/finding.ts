/** A text file as it was when the order began, and as it is now. `before` is empty for a new file. */
export interface ChangedText {
  path: string;
  before: string;
  after: string;
}

export type { Finding } from '../rules/state.ts';
