import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';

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

  const run = await repo.run({ tasks: [touches('a', { review: { by: program } })] });
  expect(run.states()).toEqual(['landed']);
  expect(repo.tally('asked')).toEqual(['asked']);
});
