import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, sync } from '../files.js';
import { type JobEnd, jobEnd, readStop } from './folder.js';

// What the holder of a job's claim does before and after the job, whether that is a process or a function.

/** Makes the claim durable. It gives the job's end if the job was told to stop before it began. */
export async function confirmClaim(folder: string): Promise<JobEnd | undefined> {
  await Promise.all([folder, dirname(folder), dirname(dirname(folder))].map(sync));
  // A stopper writes its note and then looks for a claim. We claim and then look for a note. One sees the other.
  const halt = readStop(folder);
  return halt && jobEnd('stopped', { halt });
}

/** On a full disk the result exists only in this process, so it waits until there is room to write it. */
export async function retryOnFullDisk(write: () => Promise<void>): Promise<void> {
  for (; ; await sleep(1000)) {
    try {
      return await write();
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
    }
  }
}
