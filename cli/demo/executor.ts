import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { notes, script, slowTask } from './project.js';

// Stands where a coding agent would. It keeps its own record of each start, as evidence that is not ashore's.

const [folder = ''] = process.argv.slice(2);
const { ASHORE_TASK: task = '', ASHORE_ATTEMPT: attempt = '', ASHORE_RESULT: result = '' } = process.env;
appendFileSync(join(folder, notes.starts), `${JSON.stringify({ task, attempt: Number(attempt), pid: process.pid })}\n`);

const giveUpAt = Date.now() + 60_000;
while (task === slowTask && !existsSync(join(folder, notes.release)) && Date.now() < giveUpAt) await sleep(50);

for (const [path, text] of Object.entries(script[task]?.[Number(attempt) - 1] ?? {})) {
  writeFileSync(path, text);
  console.log(`wrote ${path}`);
}
writeFileSync(result, JSON.stringify({ usage: { usd: 0, tokens: 0 } }));
