import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from 'node:readline';
import type { Readable, Writable } from 'node:stream';

export type Keyboard = Readable & { isTTY?: boolean };
export type Display = Writable & { isTTY?: boolean; columns?: number; hasColors?(): boolean };

/** A space and a backslash at the end of a line continue it on the next. */
const CONTINUED = /(^| )\\$/;

/** The two streams: whole lines in, and text out that leaves a half-typed line intact. */
export class Screen {
  readonly #input: Keyboard;
  readonly #output: Display;
  readonly #onInput: () => void;
  readonly #lines: string[] = [];
  #begun: string[] = [];
  #reader: Interface | undefined;
  #hasEnded = false;

  /** `onInput` is called when there is a new line, and when there will be no more. */
  constructor(input: Keyboard, output: Display, onInput: () => void) {
    this.#input = input;
    this.#output = output;
    this.#onInput = onInput;
    // Whoever read the output has gone, as after `| head`.
    output.on('error', () => this.#end());
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  get #isInteractive(): boolean {
    return Boolean(this.#input.isTTY && this.#output.isTTY);
  }

  open(): void {
    if (this.#reader || this.#hasEnded) return;
    if (this.#input.readableEnded) {
      this.#end();
      return;
    }
    const output = this.#isInteractive ? this.#output : undefined;
    const reader = createInterface({ input: this.#input, output, prompt: '> ', crlfDelay: Number.POSITIVE_INFINITY });
    this.#reader = reader;
    reader.on('line', (line) => this.#receive(line));
    reader.on('error', () => reader.close());
    // In raw mode the terminal does not turn Ctrl-C into a signal.
    reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    reader.on('close', () => {
      if (this.#reader !== reader) return;
      this.#reader = undefined;
      output?.write('\n');
      this.#end();
    });
    if (output) reader.prompt();
  }

  /** Lines that were read but not taken are kept for the next `open`. */
  close(): void {
    const reader = this.#reader;
    if (reader && this.#isInteractive) this.#erasePrompt(reader);
    this.#reader = undefined;
    reader?.close();
  }

  takeLine(): string | undefined {
    return this.#lines.shift();
  }

  print(text: string): void {
    if (!this.#reader || !this.#isInteractive) {
      this.#output.write(text);
      return;
    }
    // Before it redraws, readline moves up by the rows that the typed line had.
    const rows = this.#erasePrompt(this.#reader);
    this.#output.write(text + '\n'.repeat(rows));
    this.#reader.prompt(true);
  }

  #erasePrompt(reader: Interface): number {
    const { rows } = reader.getCursorPos();
    moveCursor(this.#output, 0, -rows);
    cursorTo(this.#output, 0);
    clearScreenDown(this.#output);
    return rows;
  }

  #receive(line: string): void {
    this.#begun.push(line.replace(/^\uFEFF/, '').replace(CONTINUED, ''));
    if (this.#isInteractive) this.#reader?.prompt();
    if (CONTINUED.test(line)) return;
    this.#finishLine();
    this.#onInput();
  }

  #finishLine(): void {
    if (this.#begun.length > 0) this.#lines.push(this.#begun.join('\n'));
    this.#begun = [];
  }

  #end(): void {
    this.#finishLine();
    this.#hasEnded = true;
    this.#onInput();
  }
}
