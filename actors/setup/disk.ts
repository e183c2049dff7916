import { statfsSync } from 'node:fs';
import prettyBytes from 'pretty-bytes';
import type { Plan } from '../../plan/plan.js';
import { sizeOf } from '../workspaces/folders.js';
import { failure, fine, type Observation, warning } from './observation.js';

/** `size` is that of one worktree, which still exists when `free` is measured. */
export function judgeSpace({ jobs, checkJobs = jobs, tasks }: Plan, size: number, free: number): Observation {
  const count = Math.max(2, Math.min(jobs + checkJobs, 2 * tasks.length));
  const message = `Up to ${count} worktrees of ${prettyBytes(size)} each, with ${prettyBytes(free + size)} free.`;
  const elsewhere = 'or point XDG_STATE_HOME at a larger disk.';
  if (free < size) return failure('disk', message, `Free some space, ${elsewhere}`);
  if (free < size * (count - 1)) return warning('disk', message, `Lower "jobs", free some space, ${elsewhere}`);
  return fine('disk', message);
}

export async function observeDisk(plan: Plan, worktree: string): Promise<Observation> {
  const { bavail, bsize } = statfsSync(worktree);
  return judgeSpace(plan, await sizeOf(worktree), bavail * bsize);
}
