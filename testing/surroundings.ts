import type { View } from '../engine/read/model.js';
import { memoryDisk } from '../persistence/memory.js';
import type { KeptTask } from '../plan/added.js';
import type { Plan } from '../plan/plan.js';
import { type TestClock, TimelineClock } from './clock.js';
import { type Files, MemoryGit } from './memory/git.js';
import type { Worktree } from './memory/repository.js';
import { Timeline } from './memory/timeline.js';
import { ScriptedJobs } from './scripted-jobs.js';

/** All of a test run that outlives a crash: what would be on the disk, in git, and under the supervisor. */
export class Surroundings {
  readonly disk = memoryDisk();
  readonly worktrees = new Map<string, Worktree>();
  readonly timeline: Timeline;
  readonly clock: TestClock;
  readonly git: MemoryGit;
  readonly jobs: ScriptedJobs;
  readonly base: { commit: string };
  /** The version of the plan that the run works from, and the edits that it keeps. */
  plan: Plan | undefined;
  kept: KeptTask[] = [];
  /** The read model of the latest engine, which spares reading the journal again. */
  view: (() => View) | undefined;
  activity = 0;

  constructor(files: Files, now: Date) {
    this.timeline = new Timeline(now.getTime());
    this.clock = new TimelineClock(this.timeline, () => this.activity);
    this.git = new MemoryGit(this.timeline, files);
    this.jobs = new ScriptedJobs(this.timeline);
    this.base = { commit: this.git.base };
  }
}
