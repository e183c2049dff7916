import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../actors/files.js';
import { readClaim, readEnd, readWhereabouts } from '../../actors/jobs/folder.js';
import { type JobLog, jobsOf } from '../../actors/jobs/logs.js';
import { isAlive } from '../../actors/jobs/processes.js';
import { tailOf } from '../../actors/jobs/report.js';
import { is } from '../../machines/tags.js';
import type { RunLocation } from '../locate/run-location.js';
import { isLive, readStored } from './stored-run.js';

export const pollEvery = 200;

/** A piece of one job's output. A job's first piece may be empty. */
export interface LogChunk {
  job: JobLog;
  text: string;
}

/** The jobs of a task, under each id that it has had. */
const jobsUnder = (location: RunLocation, ids: string[]) =>
  ids.flatMap((id) => jobsOf(join(location.folder, 'jobs'), id));

/** The output of a task's jobs, a job at a time and in flat memory. With `follow`, until the task comes to rest. */
export async function* logsOf(
  location: RunLocation,
  { owner, ids }: { owner: string; ids: string[] },
  follows: () => boolean,
  isRunning: () => Promise<boolean>,
): AsyncIterable<LogChunk> {
  const told = new Set<string>();
  for (;;) {
    const goesOn =
      follows() && (await isRunning()) && !is(readStored(location).view.tasks.get(owner), 'finished', 'blocked');
    // A service runs beside other jobs, so its output waits until it has ended.
    const job = jobsUnder(location, ids).find(
      (each) => !told.has(each.job) && !(goesOn && each.kind === 'service' && !each.end),
    );
    if (job) {
      told.add(job.job);
      yield* outputOf(location, job, follows);
    } else if (!goesOn) return;
    else await sleep(pollEvery);
  }
}

async function* outputOf(location: RunLocation, job: JobLog, follows: () => boolean): AsyncIterable<LogChunk> {
  yield { job, text: '' };
  const folder = join(job.log, '..');
  const claim = readClaim(folder);
  // A worker's output comes here through the coordinator.
  const hasWriter = async () => (claim ? isAlive(claim) : readWhereabouts(folder) !== undefined && isLive(location));
  const decoder = new TextDecoder();
  const buffer = Buffer.alloc(1 << 16);
  // A regression check may have passed since it was listed, and its log is then gone.
  const file = await open(job.log, 'r').catch((error) =>
    codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error),
  );
  if (!file) return;
  try {
    for (;;) {
      const goesOn = follows() && !readEnd(folder) && existsSync(folder) && (await hasWriter());
      const { bytesRead } = await file.read(buffer);
      if (bytesRead > 0) yield { job, text: decoder.decode(buffer.subarray(0, bytesRead), { stream: true }) };
      else if (goesOn) await sleep(pollEvery);
      else return;
    }
  } finally {
    await file.close();
  }
}

export type LogTail = LogChunk & { isCut: boolean };

/** The end of each of a task's last `count` jobs. */
export function tailsOf(location: RunLocation, ids: string[], bytes: number, count: number): LogTail[] {
  const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return jobsUnder(location, ids)
    .slice(-count)
    .map((job) => ({ job, text: tailOf(job.log, bytes), isCut: sizeOf(job.log) > bytes }));
}
