import type { Capacity } from '../../machines/run/pool.js';

/** Below this many ms, a new worktree costs too little to think about. */
const negligible = 200;

/**
 * In a large repository, a new worktree can cost more than all the jobs that it would serve. So a run starts with few
 * worktrees, until one job has taken as long as making a worktree would, or all jobs ten times as long. A real check of
 * the base ends the warm-up at once.
 */
export class ConcurrencyWarmup {
  #isUp: boolean;
  #spent = 0;

  constructor(
    /** About how many ms it takes to make and remove a worktree. */
    private readonly cost: number,
    private readonly onUp: () => void,
  ) {
    this.#isUp = cost < negligible;
  }

  limit({ jobs, checkJobs }: Capacity): Capacity {
    return this.#isUp ? { jobs, checkJobs } : { jobs: Math.min(jobs, 2), checkJobs: 1 };
  }

  time<Result>(job: Promise<Result>): Promise<Result> {
    if (this.#isUp) return job;
    const began = performance.now();
    const timer = setTimeout(() => this.#goUp(), this.cost);
    return job.finally(() => {
      clearTimeout(timer);
      this.#spent += performance.now() - began;
      if (this.#spent > 10 * this.cost) this.#goUp();
    });
  }

  #goUp(): void {
    this.#isUp = true;
    this.onUp();
  }
}
