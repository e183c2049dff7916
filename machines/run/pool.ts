import type { Wants } from '../acquire.js';
import { finishName, ownerOf, runName, stepsOf } from '../keys.js';
import type { Holds } from '../values.js';

export interface Capacity {
  jobs: number;
  checkJobs: number;
}

/** Seats for executors, workspaces and locks. The pool learns what is taken only from snapshots. */
export class Pool {
  readonly #holders = new Map<string, { holds: Holds; isIdle: boolean }>();

  constructor(
    public capacity: Capacity,
    private readonly repoOf: (owner: string) => string | undefined = () => undefined,
  ) {}

  /**
   * Whether two holders could be given the same workspace. Each repository numbers its own workspaces, so that it runs
   * `setup` in few. The checks of the run and of `finish` may be in any repository.
   */
  #mayMeet(...holders: [string, string]): boolean {
    const owners = holders.map((holder) => ownerOf(stepsOf(holder)));
    return (
      owners.some((owner) => owner === runName || owner.startsWith(finishName)) ||
      new Set(owners.map(this.repoOf)).size === 1
    );
  }

  /** An idle holder, such as a task that waits for a person, keeps its workspace but leaves room for another. */
  update(holder: string, holds: Holds, isIdle = false): void {
    if (holds.workspace === null && !holds.seat && holds.locks.length === 0) this.#holders.delete(holder);
    else this.#holders.set(holder, { holds, isIdle });
  }

  #count(test: (holds: Holds) => boolean): number {
    return [...this.#holders.values()].filter(({ holds, isIdle }) => !isIdle && test(holds)).length;
  }

  #hasWorkspace(kind: Wants['workspace']): boolean {
    const { jobs, checkJobs } = this.capacity;
    // Executors may run ahead of the checks, but each unlanded task takes a worktree and risks a conflict. The limit is
    // one less than the sum, so that `jobs: 1` runs one task after another.
    const most = kind === 'check' ? checkJobs : jobs + checkJobs - 1;
    return this.#count(({ workspace }) => workspace?.startsWith(kind) === true) < most;
  }

  #hasSeat(): boolean {
    return this.#count(({ seat }) => seat) < this.capacity.jobs;
  }

  hasRoomForTask(): boolean {
    return this.#hasSeat() && this.#hasWorkspace('work');
  }

  /** What the asker would hold, if all that it wants is free. */
  offer(wants: Omit<Wants, 'locks'> & { locks: string[] }): Holds | undefined {
    const { has, seat, locks } = wants;
    if (seat && !this.#hasSeat()) return undefined;
    if (has.workspace === null && !wants.isExtra && !this.#hasWorkspace(wants.workspace)) return undefined;
    const others = [...this.#holders].filter(([id]) => id !== wants.holder);
    if (others.some(([, { holds }]) => holds.locks.some((lock) => locks.includes(lock)))) return undefined;

    const taken = new Set(others.map(([id, { holds }]) => this.#mayMeet(id, wants.holder) && holds.workspace));
    let number = 1;
    while (taken.has(`${wants.workspace}-${number}`)) number++;
    return { workspace: has.workspace ?? `${wants.workspace}-${number}`, seat, locks: [...new Set(locks)] };
  }
}
