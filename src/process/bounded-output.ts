const HALF_BYTES = 32 * 1024;
const NOTE_BYTES = 64;

/** Keeps the beginning and the end of a stream, 64 KB in all. */
export class BoundedOutput {
  #head = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #totalBytes = 0;

  add(chunk: Buffer): void {
    this.#totalBytes += chunk.length;
    const room = HALF_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    const rest = chunk.subarray(room);
    this.#tail = (rest.length >= HALF_BYTES ? rest : Buffer.concat([this.#tail, rest])).subarray(-HALF_BYTES);
  }

  text(): string {
    if (this.#totalBytes <= 2 * HALF_BYTES) return Buffer.concat([this.#head, this.#tail]).toString();
    const tail = this.#tail.subarray(NOTE_BYTES);
    const cutBytes = this.#totalBytes - this.#head.length - tail.length;
    // A cut can fall inside a character.
    const before = this.#head.toString().replace(/\uFFFD$/, '');
    const after = tail.toString().replace(/^\uFFFD+/, '');
    return `${before}\n[… ${cutBytes} bytes cut …]\n${after}`;
  }
}
