import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';

const kept = 32 * 1024 * 1024;

function writeAll(file: number, bytes: Buffer, position: number | null = null): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(file, bytes, done, bytes.length - done, position === null ? null : position + done);
  }
}

/** A log that keeps the first and the last 32 MB. The end circles in a second file until the job is over. */
export class CappedLog {
  readonly #head: number;
  #ring: number | undefined;
  #total = 0;

  constructor(private readonly path: string) {
    this.#head = openSync(path, 'a');
  }

  write(chunk: Buffer): void {
    for (let rest = chunk; rest.length > 0; ) {
      const offset = this.#total % kept;
      const piece = rest.subarray(0, kept - offset);
      if (this.#total < kept) writeAll(this.#head, piece);
      else {
        this.#ring ??= openSync(`${this.path}.end`, 'w+');
        writeAll(this.#ring, piece, offset);
      }
      this.#total += piece.length;
      rest = rest.subarray(piece.length);
    }
  }

  close(): void {
    try {
      if (this.#ring !== undefined) this.#appendRing(this.#ring);
    } finally {
      closeSync(this.#head);
      if (this.#ring !== undefined) closeSync(this.#ring);
      rmSync(`${this.path}.end`, { force: true });
    }
  }

  #appendRing(ring: number): void {
    const from = Math.max(kept, this.#total - kept);
    if (from > kept) writeAll(this.#head, Buffer.from(`\n[ashore: ${from - kept} bytes of output left out]\n`));
    const buffer = Buffer.allocUnsafe(1 << 20);
    for (let at = from; at < this.#total; ) {
      const length = Math.min(buffer.length, this.#total - at, kept - (at % kept));
      writeAll(this.#head, buffer.subarray(0, readSync(ring, buffer, 0, length, at % kept)));
      at += length;
    }
  }
}

/** Looks for texts in one stream, also where a chunk ends in the middle of one. It marks them in `seen`. */
export function watchFor(texts: string[], seen: boolean[]): (chunk: Buffer) => void {
  const needles = texts.map((text) => Buffer.from(text));
  const overlap = Math.max(0, ...needles.map(({ length }) => length - 1));
  let before = Buffer.alloc(0);
  return (chunk) => {
    if (seen.every(Boolean)) return;
    const window = Buffer.concat([before, chunk]);
    for (const [index, needle] of needles.entries()) seen[index] ||= window.includes(needle);
    before = window.subarray(Math.max(0, window.length - overlap));
  };
}
