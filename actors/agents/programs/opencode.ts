import { z } from 'zod';
import { ToolCalls } from './activity.js';
import type { Adapter, Trouble } from './adapter.js';
import { flag } from './flags.js';
import { conclude, refusal } from './trouble.js';

const count = z.number().catch(0);
const tokens = z
  .object({ input: count, output: count, reasoning: count, cache: z.object({ read: count, write: count }) })
  .transform(({ input, output, reasoning, cache }) => input + output + reasoning + cache.read + cache.write)
  .catch(0);

const error = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      isRetryable: z.boolean().optional(),
      responseHeaders: z.record(z.string(), z.string()).optional(),
    })
    .catch({}),
});

const events = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('step_start') }),
    z.object({ type: z.literal('text'), part: z.object({ text: z.string() }) }),
    z.object({
      type: z.literal('tool_use'),
      part: z.object({ callID: z.string(), tool: z.string(), state: z.object({ input: z.unknown() }) }),
    }),
    z.object({ type: z.literal('step_finish'), part: z.object({ reason: z.string(), cost: count, tokens }) }),
    z.object({ type: z.literal('error'), error }),
  ])
  .and(z.object({ sessionID: z.string().optional() }));

// What it would ask about by default is settled here, because a headless run ends at its first question.
const permissions = {
  edit: { external_directory: 'allow', doom_loop: 'deny' },
  read: { edit: 'deny', bash: 'deny', task: 'deny', external_directory: 'deny', doom_loop: 'deny' },
};

function troubleOf({ name, data }: z.infer<typeof error>, now: number): Trouble {
  const wait = Number(data.responseHeaders?.['retry-after']) * 1000;
  const status = name === 'ProviderAuthError' ? 401 : (data.statusCode ?? (data.isRetryable ? 503 : undefined));
  return refusal(status, data.message ?? name, wait > 0 ? now + wait : undefined);
}

export const opencode: Adapter = {
  resumesElsewhere: false,
  login: 'opencode auth login',
  install: 'npm install -g opencode-ai',

  launch: ({ access, model, effort, args, cwd, resume }) => ({
    argv: [
      // Without --dir it believes an inherited PWD, and without a title it pays a model to think of one.
      ...['opencode', 'run', '--format', 'json', '--dir', cwd, ...(resume ? ['-s', resume] : ['--title', 'ashore'])],
      ...flag('-m', model),
      ...flag('--variant', effort),
      ...args,
    ],
    env: { OPENCODE_PERMISSION: JSON.stringify(permissions[access]) },
  }),

  reader(transcript, now) {
    const calls = new ToolCalls(transcript);
    return {
      read(line) {
        const event = events.safeParse(line).data;
        transcript.conversation ??= event?.sessionID;
        switch (event?.type) {
          case 'step_start':
            // It reports a tool call only when it is over, so any open step may be inside one.
            transcript.isInTool = true;
            transcript.hasSucceeded = false;
            return [];
          case 'text':
            transcript.message = event.part.text;
            return [event.part.text];
          case 'tool_use':
            return [calls.begin(event.part.callID, event.part.tool, event.part.state.input)];
          case 'step_finish':
            transcript.isInTool = false;
            transcript.trouble = undefined;
            transcript.tokens += event.part.tokens;
            // A model that it has no price for is reported as free.
            if (event.part.cost > 0) transcript.usd = (transcript.usd ?? 0) + event.part.cost;
            transcript.hasSucceeded = event.part.reason === 'stop';
            return [];
          case 'error':
            transcript.hasSucceeded = false;
            transcript.trouble = troubleOf(event.error, now());
            return [transcript.trouble.message];
          case undefined:
            return [];
        }
      },
      end: (exit, errors) => conclude(transcript, exit, errors, { forgotten: /Session not found/ }),
    };
  },
};
