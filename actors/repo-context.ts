import type { Plan, Task } from '../plan/plan.js';
import type { Forge, ForgeTarget } from './forge/forge.js';
import type { Git } from './git/git.js';
import type { JobRunner } from './jobs/runner.js';

/** One of the repositories of a plan that has several, as jobs in any of them are told of it. */
export interface RepoLink {
  name: string | undefined;
  /** Its git folder. Its checkout would mislead, since what has landed is not in there. */
  git: string;
  branch: string;
  base: string;
}

/** Where the effects of one run take place, in one repository. */
export interface RepoContext {
  /** This repository's part of the plan. Its `repo` says which that is. */
  plan: Plan;
  /** All of the plan's repositories, or none if it has only this one. */
  allRepos: RepoLink[];
  /** The commit as which a task has landed, in whichever repository. */
  landedAs(task: string): string | undefined;
  /** The plan file, as a path in the repository, if it is in there. */
  planFile: string | undefined;
  task(id: string): Task;
  git: Git;
  /** The service that hosts pull requests for a remote. */
  forgeAt(target: ForgeTarget): Promise<Forge>;
  jobs: JobRunner;
  /** What every job inherits. */
  env: Record<string, string>;
  /** The folder for this run's worktrees, and the one in which all runs take their slots. */
  worktrees: string;
  slots: string;
  signsCommits(): Promise<boolean>;
  /** The latest commit that the run put on its branch, or started it at. */
  expectedTip(): string | undefined;
  /** Something that a person should know of, and that holds up no task. It stays until it is withdrawn. */
  warn(about: string, message: string | null): void;
}
