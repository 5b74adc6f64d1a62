import type { Log } from '../chat/port.ts';
import { execute } from '../team/execute.ts';
import type { Run } from './run.ts';

/** A model often says that it will look before it gives the answer. What it says later is about its work. */
const MESSAGES_PER_ENTRY = 3;

/** Chooses which of a conversation's words go to its channel: the first few after an owner's reply, and its last. */
export class Answers {
  readonly #run: Run;
  readonly #log: Log;
  readonly #passedOn = new Set<string>();
  readonly #lastWords: string[] = [];
  #entriesHeard = 0;
  #messagesLeft = 0;

  constructor(run: Run, log: Log) {
    this.#run = run;
    this.#log = log;
  }

  /** For a message after which the agent goes on working. */
  hear(text: string): void {
    const { team, by, mail } = this.#run;
    if (mail.entriesHeard > this.#entriesHeard) this.#messagesLeft = MESSAGES_PER_ENTRY;
    this.#entriesHeard = mail.entriesHeard;
    if (this.#messagesLeft === 0 || this.#passedOn.has(text)) return;
    this.#messagesLeft -= 1;
    this.#passedOn.add(text);
    execute(team, { by, action: { kind: 'say', text } }).catch((error) => {
      this.#passedOn.delete(text);
      this.#lastWords.push(text);
      this.#log('Could not record an answer yet', error);
    });
  }

  /** For the message with which a prompt ended. */
  hearLast(text: string): void {
    this.#lastWords.push(text);
  }

  /** What is left to post when the run ends. An agent that gave up is heard even if no owner spoke to it. */
  rest(hasGivenUp: boolean): string | undefined {
    if (this.#run.mail.entriesHeard === 0 && !hasGivenUp) return undefined;
    const unposted = [...new Set(this.#lastWords)].filter((text) => !this.#passedOn.has(text));
    return unposted.join('\n\n').trim() || undefined;
  }
}
