import { awakeTime } from '../jobs/supervisor/awake-time.js';
import type { RepoContext } from '../repo-context.js';

/** A queue is a matter of course for this long. */
const quietFor = 5000;

/** Turns what holds up single jobs into the run's warnings, and withdraws each when no job has that trouble. */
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

  /** Whether a job that has been queued since then is not just behind other jobs of this run. */
  lacksWorker(label: string | undefined, since: number): boolean {
    return awakeTime() - Math.max(since, this.#workerSeenAt.get(label) ?? 0) > quietFor;
  }
}
