import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A shell script that stands on the PATH as `claude` and prints events in that program's shape. The real programs
// are driven by the slow suite.

const prints = (event) =>
  `printf '%s\\n' '${JSON.stringify({ ...event, session_id: 'talk-1' }).replaceAll("'", "'\\''")}'`;
const usage = (tokens) => ({ input_tokens: tokens, output_tokens: 0 });

export const begins = prints({ type: 'system', subtype: 'init' });

export const beginsAs = (version) => prints({ type: 'system', subtype: 'init', claude_code_version: version });

export const says = (text, tokens = 0, model = undefined) =>
  prints({
    type: 'assistant',
    message: { id: `said-${tokens}`, model, content: [{ type: 'text', text }], usage: usage(tokens) },
  });

export const runs = (command) =>
  prints({
    type: 'assistant',
    message: {
      id: 'call',
      content: [{ type: 'tool_use', id: 'tool-1', name: 'Bash', input: { command } }],
      usage: usage(0),
    },
  });

export const succeeds = (result = 'Done.', usd = 0.25) =>
  prints({ type: 'result', subtype: 'success', is_error: false, result, total_cost_usd: usd, usage: usage(1000) });

export const failsWith = (status, result) =>
  `${prints({ type: 'result', subtype: 'success', is_error: true, terminal_reason: 'api_error', api_error_status: status, result })}; exit 1`;

/** A subscription's limit, which resets this many seconds from now. */
export const hitsLimit = (seconds) =>
  `echo "{\\"type\\":\\"rate_limit_event\\",\\"rate_limit_info\\":{\\"status\\":\\"rejected\\",\\"resetsAt\\":$(($(date +%s) + ${seconds}))}}"; ${failsWith(429, 'Limit reached')}`;

export const answers = (result) => succeeds(`Here it is.\n\`\`\`ashore-result\n${JSON.stringify(result)}\n\`\`\``);

/** The script has `$N`, the number of this call for its task. It gives a way to read each call. */
export function installClaude(repo, script) {
  const bin = join(repo.scratch, 'bin');
  mkdirSync(bin, { recursive: true });
  const record = 'calls="$SCRATCH/calls-$ASHORE_TASK.tally"; echo "$*" >> "$calls"; N=$(($(wc -l < "$calls")))';
  writeFileSync(
    join(bin, 'claude'),
    `#!/bin/sh\n${record}\ncat > "$SCRATCH/prompt-$ASHORE_TASK-$N"\n${begins}\n${script}\n`,
  );
  chmodSync(join(bin, 'claude'), 0o755);
  Object.assign(repo.env, { PATH: `${bin}:${process.env.PATH}`, ANTHROPIC_API_KEY: 'fake' });
  // The script writes to the scratch folder, and must run where no sandbox is installed.
  repo.defaults = { sandbox: 'off', verify: 'none' };
  return (task) =>
    repo.tally(`calls-${task}`).map((args, index) => {
      const path = join(repo.scratch, `prompt-${task}-${index + 1}`);
      return { args, prompt: existsSync(path) ? readFileSync(path, 'utf8') : '' };
    });
}
