import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Setback } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { realPath, statIfThere } from '../files.js';
import { jobFiles } from '../jobs/folder.js';
import { describeDenials, describeEnd, setbackOf, tailOf } from '../jobs/report.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { place } from '../workspaces/jobs/confine.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { withServices } from '../workspaces/jobs/with-services.js';
import { prepareForJobs } from '../workspaces/prepare.js';
import { locate, ownFolderOf, type Worktree } from '../workspaces/record.js';
import type { Hooks } from './find.js';
import { outcomeIn, type Rehearsal, scriptFor } from './script.js';

/** Copies the hook files that no commit has, to where a confined job can read them. */
async function stageCopies({ git }: RepoContext, { copyFrom, folder }: Hooks, worktree: Worktree) {
  if (!copyFrom || !statIfThere(copyFrom) || folder === '.') return undefined;
  const copies = join(ownFolderOf(worktree), 'hooks');
  const { root } = git.repository;
  const tracked = new Set(await git.fields(['ls-files', '-z']));
  rmSync(copies, { recursive: true, force: true });
  const links: Array<[from: string, to: string]> = [];
  function isCopied(path: string, copy: string): boolean {
    const target = relative(root, realPath(path));
    if (path.endsWith('.sample') || tracked.has(relative(root, path)) || !statIfThere(path)) return false;
    // A link to a tracked file must lead to the workspace's, which is as on the base.
    if (tracked.has(target)) links.push([join(worktree.path, target), copy]);
    return !tracked.has(target);
  }
  cpSync(copyFrom, copies, { recursive: true, dereference: true, filter: isCopied });
  for (const [target, link] of links) symlinkSync(target, link);
  return copies;
}

export type Rehearsed = { kind: 'ran'; evidence: string; ending: string; log: string } & ReturnType<typeof outcomeIn>;

/** The hook, or a program that it needs, is not there. That says nothing about the files. */
export const couldNotRun = ({ said }: Rehearsed) =>
  /^.*(: (command )?not found|Executable .* not found|ENOENT|Cannot find (module|package)|could not determine executable).*/m.exec(
    said,
  )?.[0];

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
    const prepared = await prepareForJobs(ctx, request);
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
  const outcome = outcomeIn(tailOf(log, 4 * 1024 * 1024).replaceAll(`${worktree.path}/`, ''), end.exit);
  const { said } = outcome;
  const excerpt = said.length > 2500 ? `${said.slice(0, 1000)}\n…\n${said.slice(-1500)}` : said;
  return {
    kind: 'ran',
    ...outcome,
    evidence: [excerpt, describeDenials(end.denials)].filter(Boolean).join('\n\n'),
    ending: end.how === 'exited' ? 'refused' : describeEnd(job, end),
    log,
  };
}
