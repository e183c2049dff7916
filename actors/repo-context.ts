import type { NamedFunction } from '../plan/functions.js';
import type { Plan, Task } from '../plan/plan.js';
import type { Forge, ForgeTarget } from './forge/forge.js';
import type { Git } from './git/git.js';
import type { Terms } from './jobs/folder.js';
import type { JobRunner } from './jobs/runner.js';

/** What a job is told of one of the plan's repositories. */
export interface RepoLink {
  name: string | undefined;
  /** The repository's git folder. Its checkout would mislead, since landed work is not in there. */
  git: string;
  /** The user's checkout of it, which jobs must not change. */
  root: string;
  branch: string;
  base: string;
}

/** All that an actor needs to work for one run in one repository. */
export interface RepoContext {
  /** This repository's part of the plan. `plan.repo` names the repository. */
  plan: Plan;
  /** All of the plan's repositories, or none if it has only this one. */
  allRepos: RepoLink[];
  /** The commit as which a task has landed, in whichever repository. */
  landedAs(task: string): string | undefined;
  /** What a task's executor said of its work, its commits' message if not just the title, and its edits to the checks. */
  wordsOf(task: string): { summary?: string; message?: string; edited: string[] };
  /** The plan file and the files that it extends, as far as they are in the repository. */
  planFiles: string[];
  /** The run was started with `--fresh`, so what earlier runs did counts for nothing. */
  isFresh?: boolean;
  task(id: string): Task;
  findTask(id: string): Task | undefined;
  /** The agents that have worked on a task. A person may have chosen one that the plan does not name for it. */
  agentsGiven(task: string): string[];
  /** Set on a worker, which has no plan of its own: the terms of its order, and the key for the workspace's services. */
  terms?: Terms;
  serviceKey?: string;
  git: Git;
  /** The service that hosts pull requests for a remote. */
  forgeAt(target: ForgeTarget): Promise<Forge>;
  jobs: JobRunner;
  /** The functions of the embedding program, by their placeholders. */
  functions?: ReadonlyMap<string, NamedFunction>;
  /** What every job inherits. */
  env: Record<string, string>;
  /** The folder with the run's records and its jobs. */
  runFolder: string;
  /** The folder for this run's worktrees, and the one in which all runs take their slots. */
  worktrees: string;
  slots: string;
  signsCommits(): Promise<boolean>;
  /** The latest commit that the run put on its branch, or started it at. */
  expectedTip(): string | undefined;
  /** Shows a warning in `status` until it is withdrawn with null. A warning holds up no task. */
  warn(about: string, message: string | null): void;
}
