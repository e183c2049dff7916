import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, touches, until } from '../../driver.js';

const message = `${'All is well.\n'.repeat(300_000)}\`\`\`ashore-result\n{"verdict": "pass"}\n\`\`\``;

const lastEvents = {
  gemini: [
    { type: 'message', role: 'assistant', content: message },
    { type: 'result', status: 'success' },
  ],
  opencode: [
    { type: 'text', part: { text: message } },
    { type: 'step_finish', part: { reason: 'stop', cost: 0, tokens: {} } },
  ],
};

test.each(Object.keys(lastEvents))('%s is heard in full when it exits right after a long message', async (program) => {
  const repo = await repoWith();
  const output = lastEvents[program].map((event) => `${JSON.stringify(event)}\n`).join('');
  repo.write({
    [`../bin/${program}`]: `#!/usr/bin/env node
require('node:fs').appendFileSync(process.env.SCRATCH + '/asked.tally', 'asked\\n');
process.stdout.write(${JSON.stringify(output)});
process.exit(0);
`,
  });
  chmodSync(join(repo.scratch, 'bin', program), 0o755);
  repo.env.PATH = `${join(repo.scratch, 'bin')}:${repo.env.PATH}`;

  const run = await repo.run({ sandbox: 'off', tasks: [touches('a', { review: { by: program } })] });
  expect(run.states()).toEqual(['landed']);
  expect(repo.tally('asked')).toEqual(['asked']);
});

test('an executor that has reported did start, even if it ends on a command that is missing', async () => {
  const repo = await repoWith();
  const script = `${reports({ usage: { usd: 5 } })}; no-such-command`;
  const run = await repo.run({ ...agent(script), attempts: 1, tasks: [{ id: 'a', prompt: 'Go' }] });
  expect([run.task('a').reason.kind, run.usage.usd]).toEqual(['executor-failed', 5]);
});

test('a pause that is asked for is a month at most', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(`${reports({ retryAfter: 1e15 })}; exit 75`), tasks: [{ id: 'a', prompt: 'Go' }] });
  repo.start();
  const { message } = await until(async () => (await repo.status()).task('a').waiting);
  expect(Math.round((Date.parse(message.split(' at ').at(-1)) - Date.now()) / 86_400_000)).toBe(31);
});
