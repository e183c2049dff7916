import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { type Job, readAbout } from '../jobs/folder.js';
import { setbackUnlessOk } from '../jobs/report.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { fingerprintOf } from '../workspaces/dependencies/installed.js';
import { prepare } from '../workspaces/prepare.js';
import { locate } from '../workspaces/record.js';

/** Prepares the coordinator's workspaces. For a job on a worker, a workspace only needs to hold the commit. */
export class Preparer {
  readonly #bare: RepoContext;
  /** The fingerprints of the installs that succeeded on a worker. One that left a build holds only for its tree. */
  readonly #proven = new Set<string>();

  constructor(
    private readonly ctx: RepoContext,
    private readonly root: string,
  ) {
    this.#bare = { ...ctx, plan: { ...ctx.plan, setup: [], copy: [], link: [] } };
  }

  #markOf(workspace: string): string {
    return join(this.root, '.bare', workspace);
  }

  /** Whether the workspace was prepared for a worker, so that no job can run in it here. */
  isBare(workspace: string): boolean {
    return existsSync(this.#markOf(workspace));
  }

  here(request: InputOf<'prepare'>): Promise<OutputOf<'prepare'>> {
    rmSync(this.#markOf(request.workspace), { force: true });
    return prepare(this.ctx, request);
  }

  /**
   * Each worker runs `setup` before a job. To tell a broken commit from a broken worker, `setup` first runs once as its
   * own job: a failure there is the commit's fault, and a later failure is the worker's.
   */
  async forWorkers(request: InputOf<'prepare'>): Promise<OutputOf<'prepare'>> {
    const { ctx } = this;
    const { key, workspace, work, resume } = request;
    mkdirSync(dirname(this.#markOf(workspace)), { recursive: true });
    writeFileSync(this.#markOf(workspace), '');
    const prepared = await prepare(this.#bare, request);
    if (prepared.kind !== 'ready' || ctx.plan.setup.length === 0) return prepared;

    const { worktree } = locate(ctx, workspace);
    const fingerprint = await fingerprintOf(ctx, worktree, key);
    const install = resume && work.commit !== work.base ? 'either' : 'commit';
    const label = workspace.startsWith('work') ? ctx.task(ownerOf(key)).on : undefined;
    const job: Job = {
      key: partOf(key, 'setup1'),
      command: ctx.plan.setup.join(' && '),
      cwd: worktree.path,
      env: {},
      timeout: ctx.plan.timeout,
      portable: { workspace, work, install, label, isSetup: true },
    };
    const ofTree = `${fingerprint} ${work.tree}`;
    const isProven = this.#proven.has(fingerprint) || this.#proven.has(ofTree);
    if (isProven && !ctx.jobs.hasStarted(job.key)) return prepared;
    const end = await ctx.jobs.run(job);
    const folder = ctx.jobs.folderOf(job.key);
    const asRun = { ...job, command: readAbout(folder)?.command ?? job.command };
    const setback = setbackUnlessOk(asRun, folder, end, 'setup');
    if (!setback && install === 'commit') this.#proven.add(end.host?.hasBuild ? ofTree : fingerprint);
    return setback ?? prepared;
  }
}
