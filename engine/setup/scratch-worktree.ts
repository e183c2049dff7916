import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../../actors/files.js';
import { identify } from '../../actors/jobs/processes.js';
import { LocalRunner } from '../../actors/jobs/runner.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { removeFolder } from '../../actors/workspaces/folders.js';
import { unpinAll } from '../../actors/workspaces/git/borrowed.js';
import { stopServices } from '../../actors/workspaces/jobs/services.js';
import type { Placement } from '../../actors/workspaces/jobs/situation.js';
import { termsOf } from '../../actors/workspaces/jobs/terms.js';
import { prepare } from '../../actors/workspaces/prepare.js';
import { locate } from '../../actors/workspaces/record.js';
import { discard } from '../../actors/workspaces/register.js';
import type { OutputOf } from '../../machines/effects.js';
import type { Halt, Work } from '../../machines/values.js';
import { branchOf, type Plan } from '../../plan/plan.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';

const owner = '@throwaway';
const halt: Halt = { kind: 'stop', by: 'ashore', why: 'the throwaway worktree is being removed' };

/** A worktree and its jobs, which belong to no run and leave no ref. */
export class ScratchWorktree {
  readonly ctx: RepoContext;
  /** The name of the run that it stands in for. */
  readonly run: string;
  readonly workspace = 'check-1';
  /** What a run would have warned of. */
  readonly warnings = new Map<string, string>();
  #step = 0;

  constructor(location: RunLocation, plan: Plan, name: string) {
    // No run can have this name, so no engine mistakes these folders or processes for its own.
    const ctx = readOnlyContext(location, { ...plan, name, branch: branchOf(plan) });
    this.run = plan.name;
    this.ctx = {
      ...ctx,
      runFolder: ctx.worktrees,
      jobs: new LocalRunner(join(ctx.worktrees, 'jobs')),
      warn: (about, message) => (message === null ? this.warnings.delete(about) : this.warnings.set(about, message)),
    };
  }

  get worktree() {
    return locate(this.ctx, this.workspace).worktree;
  }

  nextKey(): string {
    return `${owner}/${++this.#step}`;
  }

  /** Checks the commit out, and runs `setup`. */
  prepare(work: Work): Promise<OutputOf<'prepare'>> {
    return prepare(this.ctx, { key: this.nextKey(), workspace: this.workspace, work, resume: false });
  }

  placement(base: string): Placement {
    return { worktree: this.worktree, base, terms: termsOf(this.ctx, owner) };
  }

  async remove(): Promise<void> {
    await stopServices(this.ctx, this.worktree)
      .then(() => this.ctx.jobs.stopTask(owner, halt))
      .finally(() => this.ctx.jobs.close());
    discard(this.ctx, this.worktree);
    await unpinAll(this.ctx);
    await removeFolder(this.ctx.worktrees);
  }
}

/** Calls `use` with a scratch worktree and then removes it. Also removes any that a killed process left. */
export async function withScratchWorktree<Result>(
  location: RunLocation,
  plan: Plan,
  signal: AbortSignal | undefined,
  use: (scratch: ScratchWorktree) => Promise<Result>,
): Promise<Result> {
  const scratch = new ScratchWorktree(location, plan, `.throwaway-${process.pid}-${randomBytes(3).toString('hex')}`);
  for (const name of namesIn(dirname(scratch.ctx.worktrees))) {
    const pid = /^\.throwaway-(\d+)-/.exec(name)?.[1];
    // Ignore errors: another process may be removing it too, and the next call tries again.
    if (pid && !identify(Number(pid))) await new ScratchWorktree(location, plan, name).remove().catch(() => {});
  }

  signal?.throwIfAborted();
  mkdirSync(scratch.ctx.worktrees, { recursive: true });
  const stop = () => scratch.ctx.jobs.stopAll(halt);
  signal?.addEventListener('abort', stop);
  try {
    return await use(scratch);
  } finally {
    signal?.removeEventListener('abort', stop);
    await scratch.remove();
  }
}
