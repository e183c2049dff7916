// What both forges' answers are read with.
import { z } from 'zod';

/** A text that a forge may leave out. */
export const text = z
  .string()
  .nullish()
  .transform((given) => given ?? '');

/** In bytes. */
export const longestLog = 1_000_000;

/** The last `room` bytes of a stream. A log can be of gigabytes, so no more than its end is ever held. */
export async function endOf(stream: AsyncIterable<Uint8Array> | null, room: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    while (chunks[0] && size - chunks[0].length >= room) size -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks)
    .subarray(Math.max(0, size - room))
    .toString();
}
