import { join } from 'node:path';
import { activityIn as activityInFolder } from '../../actors/agents/job-activity.js';
import { pathOfKey } from '../../actors/names.js';
import type { RunLocation } from '../locate/run-location.js';

/** What each of this run's jobs is doing, by its key. It is read from the job's folder, and never stored. */
export const activityIn = (location: RunLocation) => (key: string) =>
  activityInFolder(join(location.folder, 'jobs', pathOfKey(key)));
