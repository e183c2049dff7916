import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../../actors/files.js';
import { identify } from '../../actors/jobs/processes.js';
import { LocalRunner } from '../../actors/jobs/runner.js';
import type { Site } from '../../actors/repo-context.js';
import { removeFolder } from '../../actors/workspaces/folders.js';
import { prepare } from '../../actors/workspaces/prepare.js';
import { locate } from '../../actors/workspaces/record.js';
import { discard } from '../../actors/workspaces/register.js';
import { environmentIn } from '../../actors/workspaces/slots.js';
import type { OutputOf } from '../../machines/effects.js';
import type { Halt, Work } from '../../machines/values.js';
import type { Plan } from '../../plan/plan.js';
import { onlookerSite } from '../locate/repo-contexts.js';
import type { Place } from '../locate/run-location.js';

const owner = '@throwaway';
const halt: Halt = { kind: 'stop', by: 'ashore', why: 'the throwaway worktree is being removed' };

/** One worktree and its jobs, which belong to no run and leave no ref. */
export class Throwaway {
  readonly site: Site;
  readonly workspace = 'check-1';
  /** What a run would have warned of. */
  readonly warnings = new Map<string, string>();
  #step = 0;

  constructor(place: Place, plan: Plan, name: string) {
    // Under a name that no run can have, so that no engine takes its folders or its processes for its own.
    const site = onlookerSite(place, { ...plan, name });
    this.site = {
      ...site,
      jobs: new LocalRunner(join(site.worktrees, 'jobs')),
      warn: (about, message) => (message === null ? this.warnings.delete(about) : this.warnings.set(about, message)),
    };
  }

  get worktree() {
    return locate(this.site, this.workspace).worktree;
  }

  nextKey(): string {
    return `${owner}/${++this.#step}`;
  }

  /** Checks the commit out, and runs `setup`. */
  prepare(work: Work): Promise<OutputOf<'prepare'>> {
    return prepare(this.site, { key: this.nextKey(), workspace: this.workspace, work, resume: false });
  }

  /** What a job in the worktree is told. */
  environment(base: string) {
    return environmentIn(this.site, this.worktree, base);
  }

  async remove(): Promise<void> {
    await this.site.jobs.stopTask(owner, halt).finally(() => this.site.jobs.close());
    discard(this.site, this.worktree);
    await removeFolder(this.site.worktrees);
  }
}

/** Gives `use` a throwaway worktree, and removes it afterwards, along with any that a killed process left. */
export async function withThrowaway<Result>(
  place: Place,
  plan: Plan,
  signal: AbortSignal | undefined,
  use: (throwaway: Throwaway) => Promise<Result>,
): Promise<Result> {
  const throwaway = new Throwaway(place, plan, `.throwaway-${process.pid}-${randomBytes(3).toString('hex')}`);
  for (const name of namesIn(dirname(throwaway.site.worktrees))) {
    const pid = /^\.throwaway-(\d+)-/.exec(name)?.[1];
    // Another process may be removing it too, and what stays is tried again next time.
    if (pid && !identify(Number(pid))) await new Throwaway(place, plan, name).remove().catch(() => {});
  }

  signal?.throwIfAborted();
  mkdirSync(throwaway.site.worktrees, { recursive: true });
  const stop = () => throwaway.site.jobs.stopAll(halt);
  signal?.addEventListener('abort', stop);
  try {
    return await use(throwaway);
  } finally {
    signal?.removeEventListener('abort', stop);
    await throwaway.remove();
  }
}
