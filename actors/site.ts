import type { SimpleGit } from 'simple-git';
import type { Plan, Task } from '../plan/plan.js';
import type { Git } from './git/git.js';
import type { JobRunner } from './jobs/runner.js';

/** Where the effects of one run take place. */
export interface Site {
  plan: Plan;
  /** The plan file, as a path in the repository, if it is in there. */
  planFile: string | undefined;
  task(id: string): Task;
  git: Git;
  reader: SimpleGit;
  jobs: JobRunner;
  /** What every job inherits. */
  env: Record<string, string>;
  /** The folder for this run's worktrees, and the one in which all runs take their slots. */
  worktrees: string;
  slots: string;
  signsCommits(): Promise<boolean>;
  /** The latest commit that the run put on its branch, or started it at. */
  anchor(): string | undefined;
  /** Something that a person should know of, and that holds up no task. It stays until it is withdrawn. */
  warn(about: string, message: string | null): void;
}
