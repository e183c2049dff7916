import { cpSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Setback } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { statIfThere } from '../files.js';
import { jobFiles } from '../jobs/folder.js';
import { describeEnd, failureOf, setbackOf, tailOf } from '../jobs/report.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { place } from '../workspaces/jobs/confine.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { withServices } from '../workspaces/jobs/with-services.js';
import { prepare } from '../workspaces/prepare.js';
import { locate, ownFolderOf, type Worktree } from '../workspaces/record.js';
import type { Hooks } from './find.js';
import { outcomeIn, type Rehearsal, scriptFor } from './script.js';

/** Copies the hook files that no commit has, to where a confined job can read them. */
async function stageCopies({ git }: RepoContext, { copyFrom, folder }: Hooks, worktree: Worktree) {
  if (!copyFrom || !statIfThere(copyFrom) || folder === '.') return undefined;
  const copies = join(ownFolderOf(worktree), 'hooks');
  const listing = ['--literal-pathspecs', 'ls-files', '-z', '--', folder];
  const tracked = new Set(folder === '.git/hooks' ? [] : await git.fields(listing));
  const filter = (path: string) => !path.endsWith('.sample') && !tracked.has(relative(git.repository.root, path));
  rmSync(copies, { recursive: true, force: true });
  cpSync(copyFrom, copies, { recursive: true, verbatimSymlinks: true, filter });
  return copies;
}

export type Rehearsed = { kind: 'ran'; evidence: string; ending: string; log: string } & ReturnType<typeof outcomeIn>;

interface Order extends Pick<Rehearsal, 'parent' | 'messages' | 'skipsPreCommit'> {
  /** An effect's key, and a name for this part of it. */
  key: string;
  part: string;
  workspace: string;
  work: Work;
}

/**
 * Runs the hooks on a commit, in a clean workspace and confined as a check is. They run on this machine even if the
 * run's other jobs go to a cluster, since they are this checkout's.
 */
export async function rehearse(ctx: RepoContext, hooks: Hooks, order: Order): Promise<Rehearsed | Setback> {
  const { workspace, work } = order;
  const key = partOf(order.key, order.part);
  if (!ctx.jobs.hasStarted(key)) {
    const request = { key, workspace, work, resume: false, isForPerson: true };
    const prepared = await (ctx.jobs.prepare?.(request) ?? prepare(ctx, request));
    if (prepared.kind !== 'ready') return prepared;
  }
  const { worktree } = locate(ctx, workspace);
  const copies = ctx.jobs.hasStarted(key) ? undefined : await stageCopies(ctx, hooks, worktree);
  const command = scriptFor(hooks, { ...order, branch: branchOf(ctx.plan), copies });
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key) };
  const job = { key, command, timeout: ctx.plan.timeout, shownAs: 'the hooks of the repository' };
  const end = await withServices(ctx, { key, placement, isSuccess: ({ exit }) => exit === 0 }, async () =>
    ctx.jobs.run(await place(ctx, job, placement)),
  );
  const setback = setbackOf('the hooks', end);
  if (setback) return setback;
  const folder = ctx.jobs.folderOf(key);
  const { log } = jobFiles(folder);
  const outcome = outcomeIn(tailOf(log, 4 * 1024 * 1024).replaceAll(`${worktree.path}/`, ''));
  const { evidence } = failureOf({ cwd: worktree.path }, folder, end, '');
  return {
    kind: 'ran',
    ...outcome,
    evidence: outcome.passedPreCommit ? outcome.said.slice(-2000) : evidence,
    ending: end.how === 'exited' ? 'refused' : describeEnd(job, end),
    log,
  };
}
