import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, sync } from '../files.js';
import { type JobEnd, jobEnd, readStop } from './folder.js';

// Shared by the two holders of a job's claim: the supervisor and the function runner.

/** Makes the claim durable. Returns the job's end if it was told to stop before it began. */
export async function confirmClaim(folder: string): Promise<JobEnd | undefined> {
  await Promise.all([folder, dirname(folder), dirname(dirname(folder))].map(sync));
  // A stopper writes its note, then looks for a claim. We claim, then look for a note. So one sees the other.
  const halt = readStop(folder);
  return halt && jobEnd('stopped', { halt });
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
