import { join } from 'node:path';
import { z } from 'zod';
import { namesIn } from '../../files.js';
import type { Sessions } from './adapter.js';
import { count, type Tokens } from './usage.js';

/** Gemini's `input` includes cached tokens. Only its total includes thinking, which is billed as output. */
export const tokensOf = (total: number, input: number, cached: number): Tokens => ({
  input: Math.max(0, input - cached),
  cachedInput: cached,
  cacheWrite: 0,
  output: Math.max(0, total - input),
});

const record = z.object({
  id: z.string(),
  timestamp: z.string(),
  model: z.string(),
  tokens: z.object({ total: count, input: count, cached: count }),
});

/** A project's folder has a file for each conversation, and a folder for each one's subagents. */
export const geminiSessions: Sessions = {
  finder(env, conversation) {
    const root = join(env.GEMINI_CLI_HOME || (env.HOME ?? ''), '.gemini/tmp');
    const pathsIn = (folder: string) => namesIn(folder).map((name) => join(folder, name));
    const mainIn = (chats: string) =>
      pathsIn(chats).filter((path) => path.endsWith(`-${conversation.slice(0, 8)}.jsonl`));
    let chats: string | undefined;
    return () => {
      chats ??= pathsIn(root)
        .map((project) => join(project, 'chats'))
        .find((folder) => mainIn(folder).length > 0);
      if (chats === undefined) return [];
      return [...mainIn(chats), ...pathsIn(join(chats, conversation)).filter((path) => path.endsWith('.jsonl'))];
    };
  },

  replyIn(line) {
    const reply = record.safeParse(line).data;
    if (!reply) return undefined;
    const { id, timestamp, model, tokens } = reply;
    const use = { provider: 'google', model, tokens: tokensOf(tokens.total, tokens.input, tokens.cached) };
    return { id, at: Date.parse(timestamp), use };
  },
};
