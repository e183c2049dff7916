import { z } from 'zod';
import { ToolCalls } from './activity.js';
import { type Adapter, flag, type Trouble } from './adapter.js';
import { httpTrouble, maxWaitSeconds, recordExit } from './failures.js';
import { settingsFor } from './opencode-settings.js';
import { count, noTokens, type Tokens, UsageCounter } from './usage.js';

const tokens = z
  .object({ input: count, output: count, reasoning: count, cache: z.object({ read: count, write: count }) })
  .transform(
    ({ input, output, reasoning, cache }): Tokens => ({
      input,
      cachedInput: cache.read,
      cacheWrite: cache.write,
      output: output + reasoning,
    }),
  )
  .catch(noTokens);

const step = z.object({ id: z.string().optional(), reason: z.string(), cost: count, tokens });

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
    z.object({ type: z.literal('step_finish'), part: step }),
    z.object({ type: z.literal('error'), error }),
    z.object({ type: z.literal('ashore.tool'), callID: z.string(), tool: z.string(), args: z.unknown() }),
    z.object({
      type: z.literal('ashore.step'),
      part: step,
      provider: z.string().optional(),
      model: z.string().optional(),
    }),
    z.object({ type: z.literal('ashore.retry'), message: z.string(), next: z.number() }),
  ])
  .and(z.object({ sessionID: z.string().optional() }));

function troubleOf({ name, data }: z.infer<typeof error>, now: number): Trouble {
  const wait = Number(data.responseHeaders?.['retry-after']) * 1000;
  const status = name === 'ProviderAuthError' ? 401 : (data.statusCode ?? (data.isRetryable ? 503 : undefined));
  return httpTrouble(status, data.message ?? name, wait > 0 ? now + wait : undefined);
}

export const opencode: Adapter = {
  resumesElsewhere: false,
  exitsUnflushed: true,
  login: 'opencode auth login',
  install: 'npm install -g opencode-ai',

  launch(call) {
    const { model, effort, args, cwd, resume } = call;
    return {
      argv: [
        // Without --dir opencode trusts an inherited PWD, and without a title it pays a model to write one.
        ...['opencode', 'run', '--format', 'json', '--dir', cwd, ...(resume ? ['-s', resume] : ['--title', 'ashore'])],
        ...flag('-m', model),
        ...flag('--variant', effort),
        ...args,
      ],
      ...settingsFor(call),
    };
  },

  reader(transcript, now, counter = new UsageCounter(transcript)) {
    const calls = new ToolCalls(transcript);
    const announced = new Set<string>();
    // A step of the main conversation is reported twice, in either order. Only the plugin names its model.
    const named = new Set<string | undefined>();
    // opencode reports a cost of 0 for a model with no known price.
    const countStep = ({ id, tokens, cost }: z.infer<typeof step>, names = {}) =>
      counter.count({ ...names, tokens, usd: cost || undefined }, id);
    return {
      read(line) {
        const event = events.safeParse(line).data;
        transcript.conversation ??= event?.sessionID;
        switch (event?.type) {
          case 'step_start':
            // The plugin may be off, so any open step may be inside a tool call.
            transcript.isInTool = true;
            transcript.hasSucceeded = false;
            return [];
          case 'text':
            transcript.message = event.part.text;
            return [event.part.text];
          case 'ashore.tool':
            announced.add(event.callID);
            return [calls.begin(event.callID, event.tool, event.args)];
          case 'tool_use': {
            const { callID, tool, state } = event.part;
            return announced.delete(callID) ? [] : [calls.begin(callID, tool, state.input)];
          }
          case 'ashore.retry':
            // opencode's own back-off is never this long, so the service asked for the wait.
            if (event.next - now() > maxWaitSeconds * 1000) {
              transcript.trouble = httpTrouble(429, event.message, event.next);
              transcript.isHopeless = true;
            }
            return [`retrying: ${event.message}`];
          case 'ashore.step':
            named.add(event.part.id);
            countStep(event.part, { provider: event.provider, model: event.model });
            return [];
          case 'step_finish':
            transcript.isInTool = false;
            transcript.trouble = undefined;
            if (!named.has(event.part.id)) countStep(event.part);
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
      end: (exit, errors) => recordExit(transcript, exit, errors, { forgotten: /Session not found/ }),
    };
  },
};
