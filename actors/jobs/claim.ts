import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, replaceJson, sync } from '../files.js';
import { type Claim, type Job, type JobEnd, jobEnd, jobFiles, readStop, type Whereabouts } from './folder.js';
import { takeLocks } from './named-locks.js';

// Shared by the two holders of a job's claim: the supervisor and the function runner.

/** Makes the claim durable, takes the job's locks, and calls `run` unless the job is stopped before it begins. */
export async function withClaim(
  job: Job,
  folder: string,
  claim: Claim,
  isAbandoned: () => boolean,
  run: () => Promise<JobEnd>,
): Promise<JobEnd> {
  await Promise.all([folder, dirname(folder), dirname(dirname(folder))].map(sync));
  return withLocks(job, folder, claim, isAbandoned, run);
}

export async function withLocks(
  job: Job,
  folder: string,
  claim: Claim,
  isAbandoned: () => boolean,
  run: () => Promise<JobEnd>,
): Promise<JobEnd> {
  const { whereabouts } = jobFiles(folder);
  let hasWaited = false;
  const sayWaiting = (lock: string) => {
    hasWaited = true;
    mkdirSync(folder, { recursive: true });
    replaceJson(whereabouts, {
      note: `waiting for the lock ${basename(lock).slice(0, -9)}, which another plan holds`,
    } satisfies Whereabouts);
  };
  const release = await takeLocks(
    job.locks ?? [],
    claim,
    () => isAbandoned() || readStop(folder) !== undefined,
    sayWaiting,
  );
  try {
    if (hasWaited) rmSync(whereabouts, { force: true });
    // A stopper writes its note, then looks for a claim. We claim, then look for a note. So one sees the other.
    const halt = readStop(folder);
    if (halt) return jobEnd('stopped', { halt });
    return hasWaited && isAbandoned() ? jobEnd('lost') : await run();
  } finally {
    release();
  }
}

/** On a full disk the result exists only in this process, so keep trying until it can be written. */
export async function retryOnFullDisk(write: () => Promise<void>): Promise<void> {
  for (; ; await sleep(1000)) {
    try {
      return await write();
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
    }
  }
}
