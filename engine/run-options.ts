import type { InspectionEvent } from 'xstate';
import type { Disk } from '../persistence/disk.js';
import type { Command } from './commands/schema.js';
import type { Embedding } from './embedding.js';
import type { PlanOptions } from './locate/plan-file.js';
import type { PlanObject, TaskObject } from './plan-object.js';
import type { Status } from './read/types.js';

export interface RunOptions extends Omit<PlanOptions, 'actors'>, Omit<Embedding, 'store'> {
  /** Any folder of the repository. */
  repo?: string;
  /** A plan, or the path from `repo` of one or of a task list. */
  plan?: string | PlanObject;
  /** An id from `listHistory`, in place of `plan`. An archived run can only be read. */
  run?: string;
  /** With no plan file, take the settings that `init` would write, for `do`. */
  detect?: boolean;
  /** Aborting it stops the executors, keeps their work, and ends `drain`. */
  signal?: AbortSignal;
  /** A folder or a `Disk`, to hold the journal and its checkpoint in place of the run's own folder. It serves one run. */
  store?: string | Disk;
  /** XState's `inspect`, for every machine. */
  inspect?(event: InspectionEvent): void;
}

export interface DrainOptions {
  /** In place of the plan's `jobs`, for this call. */
  jobs?: number;
  /** In place of the budget's dollars, for this call. */
  budget?: number;
  /** No agent starts after this time. */
  stopAt?: Date;
  /** Run only this task and what it needs. */
  until?: string;
  /** Archive the stored run first. */
  fresh?: boolean;
  /** Stay up when idle, until stopped. */
  watch?: boolean;
}

export type StartOptions = Omit<DrainOptions, 'until' | 'watch'>;

export interface Serving {
  /**
   * Resolves with the last status once the engine has been closed or stopped, and rejects if it fails. Like any
   * rejection that nothing handles, that ends the process, so a service never goes on without its engine unawares.
   */
  ended: Promise<Status>;
}

/** What `send` takes. `by` is the user's name in git unless it is given. */
export type Decision =
  Exclude<Command, { type: 'do' | 'sync' | 'finish' }> extends infer Each
    ? Each extends Command
      ? Omit<Each, 'by'> & { by?: string }
      : never
    : never;

export type TaskChange = { [Key in Exclude<keyof TaskObject, 'id'>]?: TaskObject[Key] | undefined };

export interface Addition {
  task: string;
  /** False if the run had this prompt's task already. */
  isNew: boolean;
  /** Whether a live engine has taken it on. */
  live: boolean;
}

export interface DoOptions {
  /** In place of the plan's agent, for this task. */
  agent?: string;
  /** Called once the run has the task, and again if the task passes to another engine. */
  onAdded?(addition: Addition): void;
}
