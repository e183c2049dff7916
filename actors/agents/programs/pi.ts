import { join } from 'node:path';
import { z } from 'zod';
import { ToolCalls } from './activity.js';
import { type Adapter, flag, type Trouble } from './adapter.js';
import { httpTrouble, maxWaitSeconds, recordExit } from './failures.js';
import { count, type Tokens, UsageCounter } from './usage.js';

const text = z
  .array(z.object({ type: z.string(), text: z.string().catch('') }))
  .transform((blocks) => blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n'))
  .catch('');

/** A reply, a tool's own model calls, or a summary of the conversation. */
const withUsage = z
  .object({
    provider: z.string().optional(),
    model: z.string().optional(),
    usage: z.object({
      input: count,
      output: count,
      cacheRead: count,
      cacheWrite: count,
      cost: z.object({ total: count }),
    }),
  })
  .transform(({ usage: { input, output, cacheRead, cacheWrite, cost }, ...names }) => ({
    ...names,
    tokens: { input, cachedInput: cacheRead, cacheWrite, output } satisfies Tokens,
    // pi reports a cost of 0 for a model with no known price.
    usd: cost.total || undefined,
  }));

const usageEvents = z.union([
  z.object({ type: z.literal('message_end'), message: withUsage }).transform(({ message }) => message),
  z.object({ type: z.literal('compaction_end'), result: withUsage }).transform(({ result }) => result),
  z.object({ type: z.literal('entry_appended'), entry: withUsage }).transform(({ entry }) => entry),
]);

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), id: z.string(), cwd: z.string().optional() }),
  z.object({
    type: z.literal('tool_execution_start'),
    toolCallId: z.string(),
    toolName: z.string(),
    args: z.unknown(),
  }),
  z.object({ type: z.literal('tool_execution_end'), toolCallId: z.string() }),
  z.object({
    type: z.literal('message_end'),
    message: z.object({
      role: z.literal('assistant'),
      content: text,
      stopReason: z.string(),
      errorMessage: z.string().optional(),
    }),
  }),
]);

// pi's API clients silently sleep through a limit of any length, unless the response says not to retry.
const extension = `export default function () {
  const { fetch } = globalThis;
  globalThis.fetch = async (...request) => {
    const response = await fetch(...request);
    if (response.status !== 429 || !(response.headers.get('retry-after') > ${maxWaitSeconds})) return response;
    const headers = new Headers(response.headers);
    headers.set('x-should-retry', 'false');
    return new Response(response.body, { status: 429, statusText: response.statusText, headers });
  };
}
`;

/** Most providers' errors start with the HTTP status. */
function troubleOf(message: string, now: number): Trouble {
  const status = /^(\d{3})\b/.exec(message)?.[1] ?? /"code":\s*(\d{3})\b/.exec(message)?.[1];
  if (status) return httpTrouble(Number(status), message);
  if (/^(No API key|Authentication failed)/.test(message)) return httpTrouble(401, message);
  const minutes = /Try again in ~(\d+) min/.exec(message)?.[1];
  const resetAt = minutes ? now + Number(minutes) * 60_000 : undefined;
  return httpTrouble(/usage limit|rate.?limit/i.test(message) ? 429 : undefined, message, resetAt);
}

export const pi: Adapter = {
  resumesElsewhere: false,
  login: 'pi  # then type /login',
  install: 'npm install -g @earendil-works/pi-coding-agent',

  launch: ({ access, model, effort, args, folder, resume }) => ({
    argv: [
      ...['pi', '-p', '--mode', 'json', '--extension', join(folder, 'limits.js')],
      ...flag('--tools', access === 'read' ? 'read,grep,find,ls' : undefined),
      ...flag('--model', model),
      ...flag('--thinking', effort),
      ...flag('--session', resume),
      ...args,
    ],
    files: { [join(folder, 'limits.js')]: extension },
  }),

  reader(transcript, now, counter = new UsageCounter(transcript)) {
    const calls = new ToolCalls(transcript);
    return {
      read(line) {
        const use = usageEvents.safeParse(line).data;
        if (use) counter.count(use);
        const event = events.safeParse(line).data;
        switch (event?.type) {
          case 'session':
            transcript.conversation = event.id;
            calls.cwd = event.cwd;
            return [];
          case 'tool_execution_start':
            return [calls.begin(event.toolCallId, event.toolName, event.args)];
          case 'tool_execution_end':
            calls.finish(event.toolCallId);
            return [];
          case 'message_end': {
            const { content, stopReason, errorMessage } = event.message;
            transcript.message = content || transcript.message;
            // pi exits with 0 whatever the service answered.
            transcript.hasSucceeded = stopReason === 'stop';
            transcript.trouble = stopReason === 'error' ? troubleOf(errorMessage ?? 'it failed', now()) : undefined;
            // pi's API client has already retried.
            transcript.isHopeless = transcript.trouble?.kind === 'limit';
            return [content, transcript.trouble?.message ?? ''].filter(Boolean);
          }
          case undefined:
            return [];
        }
      },
      end: (exit, errors) =>
        recordExit(transcript, exit, errors, {
          forgotten: /^(No session found|Session found in different project)/,
          login: /^No (API key found|models available)/,
        }),
    };
  },
};
