import { z } from 'zod';
import { ToolCalls } from './activity.js';
import { type Adapter, flag, type Trouble } from './adapter.js';
import { httpTrouble, maxRetries, recordExit } from './failures.js';
import { count, noTokens, sumOf, type Tokens, totalOf, UsageCounter } from './usage.js';

const tokens = z
  .object({
    input_tokens: count,
    output_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
  })
  .transform(
    (usage): Tokens => ({
      input: usage.input_tokens,
      cachedInput: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      output: usage.output_tokens,
    }),
  )
  .catch(noTokens);

/** Unlike `usage`, this includes subagents, and the reply that crossed a limit. */
const modelUsage = z
  .record(
    z.string(),
    z.object({ inputTokens: count, outputTokens: count, cacheCreationInputTokens: count, cacheReadInputTokens: count }),
  )
  .transform((models) =>
    sumOf(
      Object.values(models).map((usage) => ({
        input: usage.inputTokens,
        cachedInput: usage.cacheReadInputTokens,
        cacheWrite: usage.cacheCreationInputTokens,
        output: usage.outputTokens,
      })),
    ),
  )
  .catch(noTokens);

const blocks = z
  .array(
    z
      .discriminatedUnion('type', [
        z.object({ type: z.literal('text'), text: z.string() }),
        z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
        z.object({ type: z.literal('tool_result'), tool_use_id: z.string() }),
      ])
      .nullable()
      .catch(null),
  )
  .catch([]);

const resultEvent = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.unknown().optional(),
  api_error_status: z.number().nullish(),
  total_cost_usd: z.number().nullish(),
  usage: tokens,
  modelUsage,
});

const events = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({
      type: z.literal('system'),
      subtype: z.literal('init'),
      session_id: z.string(),
      cwd: z.string().optional(),
      claude_code_version: z.string().optional().catch(undefined),
    }),
    z.object({
      type: z.literal('system'),
      subtype: z.literal('api_retry'),
      attempt: count,
      retry_delay_ms: count,
      error_status: z.number().nullish(),
      error: z.string().catch('unknown'),
    }),
  ]),
  z.object({
    type: z.literal('assistant'),
    message: z.object({ id: z.string(), model: z.string().optional(), content: blocks, usage: tokens }),
    parent_tool_use_id: z.string().nullish(),
    error: z.string().nullish(),
  }),
  z.object({ type: z.literal('user'), message: z.object({ content: blocks }) }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }),
  }),
  resultEvent,
]);

const kinds = new Map<string | undefined, Exclude<Trouble['kind'], 'unusable'>>([
  ['authentication_failed', 'login'],
  ['billing_error', 'limit'],
  ['rate_limit', 'limit'],
  ['server_error', 'fault'],
]);

const permissions = {
  edit: ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
  // The commit under review can bring hooks and MCP servers, which would run unasked.
  read: ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob', '--setting-sources=user', '--strict-mcp-config'],
};

/** Before 2.1.277, a resumed conversation began its totals at zero. */
const carriesTotals = (version = '2.1.277') => version.localeCompare('2.1.277', 'en', { numeric: true }) >= 0;

/** The budget limit in the user's own arguments. */
const limitIn = (args: string[]) => Number(/--max-budget-usd[= ](\S+)/.exec(args.join(' '))?.[1] ?? Infinity);

export const claude: Adapter = {
  resumesElsewhere: true,
  login: 'claude auth login',
  install: 'npm install -g @anthropic-ai/claude-code',

  launch({ access, model, effort, args, folder, resume, schema, allowance, sandbox }) {
    const isCapped = allowance !== undefined && allowance <= limitIn(args);
    return {
      argv: [
        ...['claude', '-p', '--output-format', 'stream-json', '--verbose', ...permissions[access]],
        ...flag('--add-dir', access === 'read' ? folder : undefined),
        ...flag('--model', model),
        ...flag('--effort', effort),
        ...flag('--resume', resume),
        ...flag('--json-schema', schema && JSON.stringify({ ...schema, $schema: undefined })),
        ...flag('--settings', sandbox?.canNest === false ? '{"sandbox":{"enabled":false}}' : undefined),
        ...args,
        // Claude counts this limit from the start of the call, even on a resume.
        ...flag('--max-budget-usd', isCapped ? String(allowance) : undefined),
      ],
      isCapped,
    };
  },

  reader(transcript, now, counter = new UsageCounter(transcript)) {
    const calls = new ToolCalls(transcript);
    let isCumulative = true;
    let resetAt: number | undefined;
    let cause: string | undefined;

    function troubleOf(status: number | null | undefined, text: string): Trouble {
      const kind = kinds.get(cause);
      const trouble = httpTrouble(kind === 'limit' ? 429 : status, text, resetAt);
      return kind && trouble.kind === 'failed' ? { kind, message: trouble.message } : trouble;
    }

    function close({ total_cost_usd: usd, usage, modelUsage: whole }: z.infer<typeof resultEvent>) {
      // After a crash the final totals are zeros, so keep the usage counted from messages.
      if (!usd && totalOf(whole) === 0 && totalOf(usage) < transcript.tokens) return;
      const isWhole = totalOf(whole) > 0;
      const own = totalOf(usage) > transcript.tokens ? usage : counter.tokens;
      counter.replace({ provider: 'anthropic', tokens: isWhole ? whole : own, usd: usd ?? undefined });
      // An estimated price is cumulative only if the tokens behind it are.
      const tokens = isCumulative && isWhole;
      transcript.cumulative = { usd: transcript.isEstimate ? tokens : isCumulative, tokens };
      transcript.isInterim = false;
    }

    return {
      read(line) {
        const event = events.safeParse(line).data;
        switch (event?.type) {
          case 'system': {
            if (event.subtype === 'init') {
              transcript.conversation = event.session_id;
              calls.cwd = event.cwd;
              isCumulative = carriesTotals(event.claude_code_version);
              return [];
            }
            const { attempt, error, error_status: status, retry_delay_ms: delay } = event;
            const message = status ? `the service answered ${status} (${error})` : 'the service cannot be reached';
            transcript.trouble = httpTrouble(status ?? 503, message, resetAt ?? now() + delay);
            const { kind } = transcript.trouble;
            // The first retry after a refused login may succeed with a renewed token.
            transcript.isHopeless = kind === 'login' ? attempt > 1 : kind === 'limit' && attempt > maxRetries;
            return [message];
          }
          case 'assistant': {
            cause = event.error ?? undefined;
            if (cause) return [];
            const { id, model, content, usage } = event.message;
            transcript.trouble = undefined;
            // A message comes as one event for each of its blocks, and each repeats the usage.
            counter.count({ provider: 'anthropic', model, tokens: usage }, id);
            transcript.isInterim = true;
            return content.flatMap((block) => {
              if (block?.type === 'tool_use') return calls.begin(block.id, block.name, block.input);
              if (block?.type !== 'text' || event.parent_tool_use_id) return [];
              transcript.message = block.text;
              return block.text;
            });
          }
          case 'user':
            for (const block of event.message.content)
              if (block?.type === 'tool_result') calls.finish(block.tool_use_id);
            return [];
          case 'rate_limit_event': {
            const { status, resetsAt } = event.rate_limit_info;
            resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : undefined;
            return [];
          }
          case 'result': {
            close(event);
            transcript.hasSucceeded = event.subtype === 'success' && !event.is_error;
            if (transcript.hasSucceeded) {
              transcript.trouble = undefined;
              transcript.message = event.result || transcript.message;
              transcript.structured = event.structured_output;
              return [];
            }
            const text = event.errors.join('\n') || event.result || event.subtype;
            const isSpent = event.subtype === 'error_max_budget_usd' && transcript.isCapped;
            transcript.trouble = isSpent ? { kind: 'spent', message: text } : troubleOf(event.api_error_status, text);
            return [transcript.trouble.message];
          }
          case undefined:
            return [];
        }
      },
      end: (exit, errors) => recordExit(transcript, exit, errors, { forgotten: /^No conversation found/ }),
    };
  },
};
