import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfThere, namesIn, textIfThere } from '../files.js';
import { byStep, slugOf } from '../names.js';
import { type JobEnd, jobFiles, readAbout, readEnd, readWhereabouts } from './folder.js';

export interface JobLog {
  /** The steps of the job's key, such as `7.3`. */
  job: string;
  kind: 'executor' | 'step' | 'review' | 'setup' | 'generate' | 'hooks' | 'check' | 'service';
  /** Of a step: its id. */
  step?: string;
  command: string;
  startedAt: number;
  log: string;
  /** On a cluster, the job's current or last worker. */
  worker?: string;
  /** Absent while the job runs. */
  end?: JobEnd;
}

function kindOf(job: string, folder: string): JobLog['kind'] {
  if (job.includes('~')) return 'service';
  if (job.includes('+setup')) return 'setup';
  if (job.includes('+hooks')) return 'hooks';
  if (job.includes('+')) return 'generate';
  if (job.includes('-')) return 'review';
  return existsSync(jobFiles(folder).packet) ? 'executor' : 'check';
}

/** A task's jobs that have started, oldest first. */
export function jobsOf(root: string, task: string): JobLog[] {
  const parent = join(root, slugOf(task));
  return namesIn(parent)
    .sort(byStep)
    .flatMap((job) => {
      const folder = join(parent, job);
      const about = readAbout(folder);
      const { log, about: file } = jobFiles(folder);
      // The folder of a regression check that passed may be removed at any moment.
      const stats = lstatIfThere(file);
      if (!about || !stats) return [];
      const step = textIfThere(jobFiles(folder).step);
      return {
        job,
        kind: step === undefined ? kindOf(job, folder) : 'step',
        step,
        command: about.command,
        startedAt: stats.mtimeMs,
        log,
        worker: readWhereabouts(folder)?.worker,
        end: readEnd(folder),
      };
    });
}
