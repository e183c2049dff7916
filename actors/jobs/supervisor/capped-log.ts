import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';

const kept = 32 * 1024 * 1024;

function writeAll(file: number, bytes: Buffer, position: number | null = null): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(file, bytes, done, bytes.length - done, position === null ? null : position + done);
  }
}

/** Keeps the first and last 32 MB of output. The last part is a ring buffer in a second file until `close`. */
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

// Text here has one character per byte, and Node's stripper would take some UTF-8 bytes for control codes.
const codeStart = '\u001b\\[[\\d;:]{0,40}';
const [colourCode, unfinishedCode] = [new RegExp(`${codeStart}[mK]`, 'g'), new RegExp(`${codeStart}$`)];

const withoutColour = (text: string) => text.replace(colourCode, '');

/** Searches one stream for texts, even across chunks, and records matches in `seen`. */
export function watchFor(texts: string[], seen: boolean[]): (chunk: Buffer) => void {
  const needles = texts.map((text) => withoutColour(Buffer.from(text).toString('latin1')));
  const overlap = Math.max(0, ...needles.map(({ length }) => length)) + 50;
  let before = '';
  return (chunk) => {
    if (seen.every(Boolean)) return;
    const window = withoutColour(before + chunk.toString('latin1'));
    const whole = window.replace(unfinishedCode, '');
    for (const [index, needle] of needles.entries()) seen[index] ||= whole.includes(needle);
    before = window.slice(-overlap);
  };
}
