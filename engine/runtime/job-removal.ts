import { removePassed } from '../../actors/checks/passed-regressions.js';
import { orUndefined } from '../../actors/files.js';
import type { JobRunner } from '../../actors/jobs/runner.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { Store } from '../../persistence/store.js';
import { seenOf } from '../read/records.js';

/**
 * Removes the jobs of the regression checks that passed, once the end of their list is on disk. It must begin before
 * recovery does: a machine that has been evicted could not show the next engine what a crash has left to remove.
 */
export function removePassedJobs(store: Store, jobs: JobRunner): void {
  const take = (records: Iterable<StoredRecord>) => {
    for (const record of records) {
      // A folder that cannot be removed costs only room, and must not stop the run.
      orUndefined(() => {
        const seen = seenOf(record);
        if (seen?.kind === 'check' && seen.isDone) removePassed(jobs, seen.context);
      });
    }
  };
  take(store.records.values());
  store.subscribe(take);
}
