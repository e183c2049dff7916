import { join } from 'node:path';
import { z } from 'zod';
import { childEnvironment } from '../../environment.js';
import { packageCaches } from '../../sandbox/profile/toolchains.js';
import { ToolCalls } from './activity.js';
import { type Adapter, flag, type Trouble } from './adapter.js';
import { codexSessions, usage } from './codex-sessions.js';
import { httpTrouble, recordExit } from './failures.js';
import { strictAnswer, strictSchema } from './strict-schema.js';
import { type Tokens, UsageCounter } from './usage.js';

const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({ type: z.literal('command_execution'), id: z.string(), command: z.string() }),
  z.object({ type: z.literal('file_change'), id: z.string(), changes: z.array(z.object({ path: z.string() })) }),
  z.object({ type: z.literal('mcp_tool_call'), id: z.string(), tool: z.string() }),
]);

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('turn.completed'),
    usage: usage.optional().catch(undefined),
  }),
]);

/** Codex prints local time to the minute: "9:28 AM" for today, else "Dec 26th, 2026 9:28 AM". */
function resetIn(message: string, now: number): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/\w\w,/, ',') ?? new Date(now).toDateString();
  return time ? Date.parse(`${date} ${time}`) + 60_000 || undefined : undefined;
}

/** Codex's errors have no fields, only fixed phrases. */
function troubleOf(message: string, now: number): Trouble {
  const status = /(?:unexpected status|last status:) (\d{3})\b/.exec(message)?.[1];
  if (status) return httpTrouble(Number(status), message);
  if (/usage limit|rate limit|quota exceeded|out of credits/i.test(message))
    return httpTrouble(429, message, resetIn(message, now));
  if (/(log|sign) in again|^Missing environment variable/i.test(message)) return httpTrouble(401, message);
  const isFault = /high demand|at capacity|stream disconnected|error sending request/i.test(message);
  return httpTrouble(isFault ? 503 : undefined, message);
}

function toolOf(call: Exclude<z.infer<typeof item>, { type: 'agent_message' }>): [string, unknown] {
  if (call.type === 'mcp_tool_call') return [call.tool, {}];
  if (call.type === 'file_change') return ['edit', call.changes[0]];
  return ['bash', { command: call.command.replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, '$2') }];
}

export const codex: Adapter = {
  resumesElsewhere: true,
  sessions: codexSessions,
  login: 'codex login',
  install: 'npm install -g @openai/codex',

  launch({ access, model, effort, args, cwd, folder, resume, schema, sandbox }) {
    const mode =
      sandbox?.canNest === false ? 'danger-full-access' : access === 'edit' ? 'workspace-write' : 'read-only';
    // Its own sandbox would keep git and package managers from writing. Outside ashore's, only git is let through.
    const writable = [join(cwd, '.git'), ...(sandbox ? packageCaches(childEnvironment()) : [])];
    const schemaFile = join(folder, 'schema.json');
    return {
      argv: [
        ...['codex', 'exec', '--json', '-s', mode],
        ...(mode === 'workspace-write' ? writable.flatMap((path) => ['--add-dir', path]) : []),
        // Without -C, a resumed thread continues in its original folder.
        ...['-c', 'approval_policy=never', '-C', cwd],
        // Without network access, the sandbox also stops tests from listening on a port.
        ...flag('-c', access === 'edit' ? 'sandbox_workspace_write.network_access=true' : undefined),
        ...flag('-m', model),
        ...flag('-c', effort && `model_reasoning_effort=${effort}`),
        ...flag('--output-schema', schema && schemaFile),
        ...args,
        ...flag('resume', resume),
        '-',
      ],
      ...(schema && { files: { [schemaFile]: JSON.stringify(strictSchema(schema)) } }),
    };
  },

  reader(transcript, now, counter = new UsageCounter(transcript)) {
    const calls = new ToolCalls(transcript);
    let closing: Tokens | undefined;
    return {
      read(line) {
        const event = events.safeParse(line).data;
        switch (event?.type) {
          case 'thread.started':
            transcript.conversation = event.thread_id;
            return [];
          case 'item.started':
            transcript.trouble = undefined;
            return event.item.type === 'agent_message' ? [] : [calls.begin(event.item.id, ...toolOf(event.item))];
          case 'item.completed':
            transcript.trouble = undefined;
            if (event.item.type !== 'agent_message') {
              calls.finish(event.item.id);
              return [];
            }
            transcript.message = event.item.text;
            transcript.structured = strictAnswer(event.item.text);
            return [event.item.text];
          case 'error': {
            const wasLockedOut = transcript.trouble?.kind === 'login';
            transcript.trouble = troubleOf(event.message, now());
            // After a 429, Codex sleeps as long as the service asked, without saying how long.
            transcript.isHopeless =
              transcript.trouble.kind === 'login' ? wasLockedOut : event.message.includes('last status: 429');
            return [event.message];
          }
          case 'turn.failed':
            transcript.trouble = troubleOf(event.error.message, now());
            return [];
          case 'turn.completed':
            transcript.trouble = undefined;
            transcript.hasSucceeded = true;
            closing = event.usage;
            return [];
          case undefined:
            return [];
        }
      },
      end(exit, errors) {
        // The final total covers the whole thread but no subagent, so use it only if no session file was readable.
        if (closing && counter.isEmpty) {
          counter.count({ provider: 'openai', tokens: closing });
          transcript.cumulative = { usd: true, tokens: true };
        }
        recordExit(transcript, exit, errors, { forgotten: /no rollout found|thread not found/i });
      },
    };
  },
};
