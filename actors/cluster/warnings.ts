import { awakeTime } from '../jobs/supervisor/awake-time.js';
import type { RepoContext } from '../repo-context.js';

/** A job may be queued this many ms without a warning. */
const quietFor = 5000;

/** Merges the jobs' reasons for waiting into one warning, and withdraws each reason when no job has it. */
export class ClusterWarnings {
  readonly #byJob = new Map<string, string>();
  readonly #workerSeenAt = new Map<string | undefined, number>();

  constructor(private readonly warn: RepoContext['warn']) {}

  set(job: string, warning: string | undefined): void {
    if (warning === undefined) this.#byJob.delete(job);
    else this.#byJob.set(job, warning);
    this.warn('cluster', [...new Set(this.#byJob.values())].sort().join(' ') || null);
  }

  sawWorker(labels: string[]): void {
    for (const label of [undefined, ...labels]) this.#workerSeenAt.set(label, awakeTime());
  }

  /** Whether a job queued at `since` lacks a worker, and is not just behind this run's other jobs. */
  lacksWorker(label: string | undefined, since: number): boolean {
    return awakeTime() - Math.max(since, this.#workerSeenAt.get(label) ?? 0) > quietFor;
  }
}
