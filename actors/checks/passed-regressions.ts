import { existsSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { keyOf } from '../../machines/keys.js';
import { jobFiles } from '../jobs/folder.js';
import type { JobRunner } from '../jobs/runner.js';
import { isHiddenLog } from './hidden.js';

// A regression check that passed keeps no folder. Its folder is needed until its whole list has ended: a resumed
// engine reads its result there, and a later check looks for its worker and for the servers that it started.

export const markAsPassed = (folder: string) => writeFileSync(jobFiles(folder).passed, '');

/** The end of this check machine must be on disk. The mark goes last, so a second call completes an interrupted one. */
export function removePassed(jobs: Pick<JobRunner, 'folderOf'>, check: { name: string; step: number }): void {
  for (let step = 1; step <= check.step; step++) {
    const folder = jobs.folderOf(keyOf({ name: check.name, step }));
    const { passed, log } = jobFiles(folder);
    if (!existsSync(passed)) continue;
    if (isHiddenLog(log)) rmSync(resolve(folder, readlinkSync(log)), { force: true });
    rmSync(folder, { recursive: true, force: true });
    rmSync(passed, { force: true });
  }
}
