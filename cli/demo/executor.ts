import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { notes, objection, script, slow } from './project.js';

// The demo's fake agent. It logs each of its starts, as evidence that is independent of ashore.

const [folder = ''] = process.argv.slice(2);
const { ASHORE_TASK: task = '', ASHORE_ATTEMPT: attempt, ASHORE_ROLE: role, ASHORE_RESULT: result = '' } = process.env;

function review() {
  const isAtFault = task === 'discount' && !readFileSync(objection.file, 'utf8').includes('RangeError');
  return isAtFault ? { verdict: 'fail', findings: [objection] } : { verdict: 'pass', findings: [] };
}

async function edit() {
  const start = { task, attempt: Number(attempt), pid: process.pid };
  appendFileSync(join(folder, notes.starts), `${JSON.stringify(start)}\n`);
  const giveUpAt = Date.now() + 300_000;
  const isSlow = task === slow.task && start.attempt === slow.attempt;
  while (isSlow && !existsSync(join(folder, notes.release)) && Date.now() < giveUpAt) await sleep(50);
  for (const [path, text] of Object.entries(script[task]?.[start.attempt - 1] ?? {})) {
    writeFileSync(path, text);
    console.log(`wrote ${path}`);
  }
  return {};
}

const answer = role === 'review' ? review() : await edit();
writeFileSync(result, JSON.stringify({ ...answer, usage: { usd: 0, tokens: 0 } }));
