import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { limits } from '../../plan/limits.js';
import { messageOf } from '../../plan/refusal.js';
import { statIfThere } from '../files.js';
import type { Transcript } from './programs/adapter.js';

/** An agent's result before validation. Empty if there was none. */
export interface Answer {
  data?: unknown;
  unreadable?: string;
}

function parsed(text: string): Answer {
  try {
    return { data: JSON.parse(text) };
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}

export function readAnswer(path: string): Answer | undefined {
  const stats = statIfThere(path);
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > limits.resultBytes)
    return { unreadable: 'it must be a file within the limit of 4 MB' };
  const text = new TextDecoder().decode(readFileSync(path));
  return text.trim() === '' ? undefined : parsed(text);
}

/**
 * An agent program may be unable to write outside its worktree, so its answer is its whole last message, or a tagged
 * block that ends it. JSON anywhere else is only a quotation.
 */
export function answerIn(transcript: Transcript | undefined): Answer {
  if (transcript?.structured !== undefined) return { data: transcript.structured };
  const message = transcript?.message?.trim() ?? '';
  const opening = [...message.matchAll(/^`{3,}ashore-result[ \t]*\r?\n/gm)].at(-1);
  const block = opening && message.slice(opening.index + opening[0].length);
  if (block !== undefined) {
    const closing = /^`{3,}[ \t]*\r?$/m.exec(block);
    return closing && closing.index + closing[0].length === block.length ? parsed(block.slice(0, closing.index)) : {};
  }
  const whole = /^(?:```json\s*)?(\{.*\})\s*(?:```)?$/s.exec(message)?.[1];
  return { data: whole === undefined ? undefined : parsed(whole).data };
}

const amount = z.number().nonnegative().optional().catch(undefined);
const figures = z
  .object({ usage: z.object({ usd: amount, tokens: amount }).catch({}), retryAfter: amount })
  .catch({ usage: {} });

/** In seconds. The cap keeps the retry time a valid date. */
const longestPause = 31 * 24 * 3600;

/** Usage counts even if the rest of the answer is invalid. */
export function usageIn(answer: Answer | undefined): { usd?: number; tokens?: number; retryAfterMs?: number } {
  const { usage, retryAfter } = figures.parse(answer?.data);
  return { ...usage, retryAfterMs: retryAfter && Math.min(retryAfter, longestPause) * 1000 };
}

export function jsonSchemaOf(answer: z.ZodType): object {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(answer);
  return schema;
}

export const trimmedText = (most: number) => z.string().transform((text) => text.trim().slice(0, most));

const result = z.object({
  assumptions: z.array(trimmedText(500)).nullish(),
  blocked: trimmedText(4000).nullish(),
  question: trimmedText(4000).nullish(),
  subject: trimmedText(200).optional().catch(undefined),
  summary: trimmedText(4000).optional().catch(undefined),
});

/** Parses an executor's answer. An unreadable answer is reported, not ignored, since it may have said "blocked". */
export function resultOf(answer: Answer | undefined): z.infer<typeof result> & { unreadable?: string } {
  if (answer?.data === undefined) return { unreadable: answer?.unreadable };
  const { data, error } = result.safeParse(answer.data);
  return data ?? { unreadable: z.prettifyError(error) };
}

export const readResult = (path: string) => resultOf(readAnswer(path));
