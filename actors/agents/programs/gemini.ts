import { join } from 'node:path';
import { z } from 'zod';
import { ToolCalls } from './activity.js';
import { type Adapter, flag, type Trouble } from './adapter.js';
import { httpTrouble, recordExit } from './failures.js';
import { geminiSessions, tokensOf } from './gemini-sessions.js';
import { count, UsageCounter } from './usage.js';

const usage = z.object({ total_tokens: count, input_tokens: count, cached: count });

const stats = usage.extend({ models: z.record(z.string(), usage).catch({}) }).transform((whole) => {
  const named = Object.entries(whole.models).map(([model, part]) => ({ model, ...part }));
  return named.length > 0 ? named : [{ model: undefined, ...whole }];
});

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string() }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({ type: z.literal('tool_use'), tool_id: z.string(), tool_name: z.string(), parameters: z.unknown() }),
  z.object({ type: z.literal('tool_result'), tool_id: z.string() }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: z.object({ message: z.string() }).optional().catch(undefined),
    stats: stats.optional().catch(undefined),
  }),
]);

// Plan mode is denied too: a headless run can exit it into a mode that allows everything.
const readOnly = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`;

/** After a service error, Gemini's exit code is the HTTP status modulo 256. */
function troubleOf(exit: number | null, message: string, now: number): Trouble {
  const status = [400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504, 529].find((each) => each % 256 === exit);
  // Google answers a wrong key with 400.
  if (status === 400 && /API_KEY_INVALID|API key (not valid|expired)/.test(message)) return httpTrouble(401, message);
  const seconds = /Suggested retry after ([\d.]+)s/.exec(message)?.[1];
  return httpTrouble(status, message, seconds ? now + Math.ceil(Number(seconds) * 1000) : undefined);
}

export const gemini: Adapter = {
  resumesElsewhere: false,
  exitsUnflushed: true,
  sessions: geminiSessions,
  login: 'gemini',
  install: 'npm install -g @google/gemini-cli',

  // `effort` is ignored: Gemini reads it only from the user's settings files.
  launch({ access, model, args, folder, resume }) {
    const policy = join(folder, 'policy.toml');
    return {
      argv: [
        ...['gemini', '-o', 'stream-json', '--skip-trust', '--approval-mode'],
        ...(access === 'edit' ? ['yolo'] : ['default', '--policy', policy, '--include-directories', folder]),
        ...flag('-m', model),
        ...flag('--resume', resume),
        ...args,
      ],
      ...(access === 'read' && { files: { [policy]: readOnly } }),
    };
  },

  reader(transcript, now, counter = new UsageCounter(transcript)) {
    const calls = new ToolCalls(transcript);
    let error: string | undefined;
    let closing: z.infer<typeof stats> = [];
    // A message comes in pieces, and is logged once it is whole.
    let pieces = '';
    const flush = () => {
      const whole = pieces.trim();
      pieces = '';
      return whole ? [whole] : [];
    };
    return {
      read(line) {
        const event = events.safeParse(line).data;
        switch (event?.type) {
          case 'init':
            transcript.conversation = event.session_id;
            return [];
          case 'message':
            pieces += event.content;
            transcript.message = pieces;
            return [];
          case 'tool_use':
            return [...flush(), calls.begin(event.tool_id, event.tool_name, event.parameters)];
          case 'tool_result':
            calls.finish(event.tool_id);
            return [];
          case 'result':
            closing = event.stats ?? closing;
            transcript.hasSucceeded = event.status === 'success';
            error = event.error?.message;
            return [...flush(), ...(error ? [error] : [])];
          case undefined:
            return [];
        }
      },
      end(exit, errors) {
        // The session files omit the calls that choose a model or compact a conversation.
        for (const { model, total_tokens: total, input_tokens: input, cached } of closing)
          counter.topUp({ provider: 'google', model, tokens: tokensOf(total, input, cached) });
        if (error) transcript.trouble = troubleOf(exit, error, now());
        if (exit === 41) transcript.trouble = httpTrouble(401, error ?? errors);
        recordExit(transcript, exit, errors, { forgotten: /^Error resuming session/ });
      },
    };
  },
};
