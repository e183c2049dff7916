import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { limits } from '../../plan/limits.js';
import { messageOf } from '../../plan/refusal.js';
import { ifThere } from '../files.js';

const words = z.string().transform((text) => text.trim().slice(0, 4000));
const amount = z.number().nonnegative().nullish();

const result = z.object({
  usage: z.object({ usd: amount, tokens: amount }).nullish(),
  assumptions: z.array(words.transform((text) => text.slice(0, 500))).nullish(),
  blocked: words.nullish(),
  question: words.nullish(),
  retryAfter: amount,
});

export type Result = z.infer<typeof result>;

/** What an executor wrote to `ASHORE_RESULT`. One that is there but cannot be read may have said "blocked". */
export function readResult(path: string): Result & { unreadable?: string } {
  const stats = ifThere(() => statSync(path));
  if (!stats) return {};
  if (!stats.isFile() || stats.size > limits.resultBytes)
    return { unreadable: 'it must be a file within the limit of 4 MB' };
  try {
    const text = new TextDecoder().decode(readFileSync(path));
    const data: unknown = text.trim() === '' ? {} : JSON.parse(text);
    const parsed = result.safeParse(data);
    // What it spent counts even if the rest is wrong.
    return (
      parsed.data ?? { ...result.pick({ usage: true }).safeParse(data).data, unreadable: z.prettifyError(parsed.error) }
    );
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}
