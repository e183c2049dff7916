import type { RepoContext } from '../../actors/repo-context.js';
import type { Reason, Work } from '../../machines/values.js';
import type { Engine } from '../engine.js';

export interface FinishOptions {
  /** Push, and open a pull request, in place of moving the local base. */
  pr?: boolean;
  /** With `pr`: have GitHub merge it, now or as soon as its rules allow. */
  autoMerge?: boolean;
  /** The branch to deliver to, in place of the run's base. */
  into?: string;
}

/** What became of the work in one repository. */
export interface Arrival {
  /** A name from the plan's `repos`. The home repository has none. */
  repo?: string;
  /** Such as `main`, or `origin/main`. */
  base: string;
  /**
   * `merged`: the base has the work. `open`: it is in a pull request. `waiting`: a person must act first.
   * `conflict`, `failed`: it cannot be merged, or a check fails on the result. `ready`: another repository held it up.
   */
  outcome: 'merged' | 'open' | 'waiting' | 'conflict' | 'failed' | 'ready';
  message: string;
  remedy?: string;
  url?: string;
  /** The commit that was put on the base or pushed, and its tree, on which `commands` passed. */
  checked?: { commit: string; tree: string; commands: string[] };
  conflicts?: string[];
  evidence?: string;
}

export interface Finishing {
  name: string;
  /** `finished`: all work is in its base, and the run is archived. `blocked`, `stopped`: nothing was changed. */
  state: 'finished' | 'open' | 'waiting' | 'blocked' | 'stopped';
  arrivals: Arrival[];
}

/** One repository's part of a `finish`. */
export interface RepoFinish {
  engine: Engine;
  ctx: RepoContext;
  /** Of the integration branch. */
  tip: Work;
  options: FinishOptions;
  /** Why this process could not run a check, if the plan has functions of another program. */
  lack: Reason | undefined;
}

/** A change that has not been made yet. `make` gives nothing if others have moved what it was built on. */
export interface Intent {
  base: string;
  work: Work;
  /** Whether nobody has moved that. It refuses what has come in the way since. */
  isCurrent(): Promise<boolean>;
  make(checked: NonNullable<Arrival['checked']>): Promise<Arrival | undefined>;
}

/** A note of what is about to be done, for the next `finish` if this one is killed. */
export function noteOf<Note>({ engine, ctx }: Pick<RepoFinish, 'engine' | 'ctx'>, kind: string) {
  const id = `${kind}${ctx.plan.repo ?? ''}`;
  return {
    read: () => engine.records.get<Note>(id),
    write(note: Note | null): Promise<void> {
      engine.records.put(id, note);
      return engine.store.flushed();
    },
  };
}
