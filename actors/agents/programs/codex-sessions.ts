import { join } from 'node:path';
import { z } from 'zod';
import { namesIn, readBytes } from '../../files.js';
import type { Sessions } from './adapter.js';
import { count, type Tokens } from './usage.js';

export const usage = z
  .object({ input_tokens: count, cached_input_tokens: count, cache_write_input_tokens: count, output_tokens: count })
  .transform(
    (given): Tokens => ({
      input: Math.max(0, given.input_tokens - given.cached_input_tokens - given.cache_write_input_tokens),
      cachedInput: given.cached_input_tokens,
      cacheWrite: given.cache_write_input_tokens,
      output: given.output_tokens,
    }),
  );

const record = z.object({
  type: z.literal('token_usage_record'),
  timestamp: z.string(),
  payload: z.object({ response_id: z.string(), model: z.string().optional(), usage }),
});

const day = 24 * 3600 * 1000;

/**
 * Codex names folders by local date, so the range gets an extra day at each end. A thread's id starts with its time.
 */
function daysSince(thread: string): string[] {
  const createdAt = Number.parseInt(thread.replace('-', '').slice(0, 12), 16);
  const age = Math.ceil((Date.now() - createdAt) / day);
  const length = (age >= 0 && age < 1000 ? age : 0) + 3;
  return Array.from({ length }, (_, back) =>
    new Date(Date.now() + (1 - back) * day).toISOString().slice(0, 10).replaceAll('-', '/'),
  );
}

/** Each subagent has its own file, whose first record names the parent conversation. */
export const codexSessions: Sessions = {
  finder(env, conversation) {
    const root = join(env.CODEX_HOME || join(env.HOME ?? '', '.codex'), 'sessions');
    const belonging = new Map<string, boolean>();
    function belongs(path: string): boolean {
      if (!belonging.has(path)) {
        const head = readBytes(path, 0, 1024).bytes;
        if (head.length === 1024 || head.includes(10)) belonging.set(path, head.includes(`"${conversation}"`));
      }
      return belonging.get(path) ?? false;
    }
    return () =>
      daysSince(conversation)
        .flatMap((date) => namesIn(join(root, date)).map((name) => join(root, date, name)))
        .filter(belongs);
  },

  replyIn(line) {
    const { timestamp, payload } = record.safeParse(line).data ?? {};
    if (!timestamp || !payload) return undefined;
    const use = { provider: 'openai', model: payload.model, tokens: payload.usage };
    return { id: payload.response_id, at: Date.parse(timestamp), use };
  },
};
