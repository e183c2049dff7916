import { createInterface } from 'node:readline';
import { messageOf } from '../../../plan/refusal.js';
import type { Job } from '../folder.js';
import { jsonLine } from '../json-line.js';
import { identify } from '../processes.js';
import { supervise } from './supervise.js';

// A program of its own, detached from the engine that starts it. It runs that engine's jobs, enforces their limits
// and records their ends, and it exits once the engine is gone and the last job has ended. One process serves all
// jobs because starting Node for each would cost more than the rest of a small task.

export interface Order {
  job: Job;
  folder: string;
}

/** Sent when the job has ended, belongs to another supervisor, or could not be claimed. */
export interface Reply {
  key: string;
  error?: string;
}

const self = identify(process.pid);
if (!self) throw new Error('The process table cannot be read.');

let engineIsGone = false;
let isEnding = false;
const supervisor = { self, engineIsGone: () => engineIsGone, isEnding: () => isEnding };
const reply = (message: Reply) => process.stdout.write(`${jsonLine(message)}\n`);

process.stdout.on('error', () => {});
for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT']) {
  process.on(signal, () => {
    isEnding = true;
    process.stdin.destroy();
  });
}

createInterface({ input: process.stdin })
  .on('line', (line) => {
    // An engine that was killed in the middle of an order leaves half a line.
    if (!line.endsWith('\t')) return;
    const { job, folder }: Order = JSON.parse(line);
    supervise(job, folder, supervisor).then(
      () => reply({ key: job.key }),
      (error) => reply({ key: job.key, error: messageOf(error) }),
    );
  })
  .on('close', () => {
    engineIsGone = true;
  });
