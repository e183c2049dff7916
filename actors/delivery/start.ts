import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { repeats } from '../../plan/repeat.js';
import { baseRef, branchRef, madeRef, refNamed, startedOnRef, stoodRef, tipOf } from '../git/branch/refs.js';
import { refsOf, resolveAll, startAt, updateRefs } from '../git/commits.js';
import { marksOn } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { linesOf } from './lines.js';
import { findSharedWork } from './shared-work.js';

// Where a run starts.

/** Exists if the run started on an integration branch that another clone had made. */
export const continuedRef = ({ plan }: RepoContext) => `${refsOf(plan.name)}/continued`;

async function fetchedBranches(ctx: RepoContext): Promise<Array<{ commit: string }>> {
  const format = ['--sort=-committerdate', '--format=%(objectname)'];
  const listing = await ctx.git.text(['for-each-ref', ...format, `refs/remotes/*/${branchOf(ctx.plan)}`]);
  return listing.split('\n').flatMap((commit) => (commit ? { commit } : []));
}

/** Whether a branch has tasks of this run that the base is not known to have. One that was archived here has not. */
async function hasWorkToContinue(ctx: RepoContext, branch: Work): Promise<boolean> {
  const { git, plan } = ctx;
  const archives = [
    'for-each-ref',
    '--count=1',
    `--contains=${branch.commit}`,
    refsOf('@archive'),
    'refs/heads/ashore-archive',
  ];
  if (ctx.isFresh || (await git.text(archives)) !== '') return false;
  const { lines } = await linesOf(ctx);
  for (const line of lines) {
    const { own } = await findSharedWork(ctx, branch, line);
    const there = await marksOn(git, [line.commit, `^${branch.commit}`]);
    // If a squash has lost a task's trailers, this branch is the only evidence that the task is done.
    const isWanted = own.some(({ marks, elsewhere }) =>
      marks.some(({ task, hash, run }) => {
        const planned = run === plan.name && ctx.findTask(task);
        const isMarked = there.some((mark) => mark.task === task && mark.hash === hash);
        return planned && !isMarked && !(elsewhere && repeats(plan, planned));
      }),
    );
    if (!isWanted) return false;
  }
  return lines.length > 0;
}

/** Whether the run continues a fetched branch, or would if it started at this commit. */
export async function continuesFetched(ctx: RepoContext, start: string): Promise<boolean> {
  const [base, continued] = await resolveAll(ctx.git, [baseRef(ctx), continuedRef(ctx)]);
  if (base) return continued !== undefined;
  const [local] = ctx.plan.branch === undefined ? await resolveAll(ctx.git, [branchRef(ctx)]) : [];
  const isFetched = local === start || (await fetchedBranches(ctx)).some(({ commit }) => commit === start);
  const work = isFetched && (await startAt(ctx.git, start));
  return work ? hasWorkToContinue(ctx, work) : false;
}

/** Ref updates that record where the base stands, here and on each remote, so that a later rewrite can be detected. */
async function notesOfBase(ctx: RepoContext): Promise<string[]> {
  const { git, plan } = ctx;
  const [, branch] = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(await refNamed(ctx, plan.base)) ?? [];
  if (branch === undefined) return [];
  const format = '--format=%(refname) %(objectname)';
  const listing = await git.text(['for-each-ref', format, `refs/heads/${branch}`, `refs/remotes/*/${branch}`]);
  return [...listing.matchAll(/^(\S+) (\S+)$/gm)].map(
    ([, ref = '', commit]) => `update ${stoodRef(ctx, ref)} ${commit}`,
  );
}

/** Where the run starts: where it started before, else on the branch that the plan names or that was fetched, else on the base. */
export async function resolveBase(ctx: RepoContext): Promise<Work> {
  const { git, plan } = ctx;
  const started = await startAt(git, baseRef(ctx));
  if (started) return started;

  const existing = await startAt(git, branchRef(ctx));
  if (existing && plan.branch !== undefined) return existing;
  if (existing && (await hasWorkToContinue(ctx, existing))) return existing;
  if (existing) {
    const remedy = `To add to it, put "branch: ${branchOf(plan)}" in the plan. Otherwise give the plan another "name".`;
    throw new Refusal('environment', `The branch ${branchOf(plan)} exists, and this run did not make it.`, remedy);
  }

  for (const { commit } of await fetchedBranches(ctx)) {
    const fetched = await startAt(git, commit);
    if (fetched && (await hasWorkToContinue(ctx, fetched))) return fetched;
  }
  const base = await startAt(git, plan.base ?? 'HEAD');
  if (base) return base;
  throw plan.base === undefined
    ? new Refusal(
        'environment',
        'The current branch has no commits yet.',
        'Make a first commit: git commit --allow-empty -m Start',
      )
    : new Refusal(
        'environment',
        `The base "${plan.base}" is not in this repository.`,
        'Fetch it, or correct "base" in the plan.',
      );
}

export async function createBranch(ctx: RepoContext, commit: string): Promise<undefined> {
  const [branch, base] = await resolveAll(ctx.git, [branchRef(ctx), baseRef(ctx)]);
  const [head, notes] = base ? [] : await Promise.all([ctx.git.text(['branch', '--show-current']), notesOfBase(ctx)]);
  const isContinued = !base && (await continuesFetched(ctx, commit));
  // The default branch is the run's own to archive, even if the user has checked out a fetched one.
  const isOwn = !branch || (isContinued && ctx.plan.branch === undefined);
  // A killed git may leave half of a transaction, so our own refs go first: a branch without them would look foreign.
  await updateRefs(ctx.git, [
    ...(head ? [`update ${startedOnRef(ctx, head)} ${commit}`] : []),
    ...(notes ?? []),
    ...(isContinued ? [`update ${continuedRef(ctx)} ${commit}`] : []),
    ...(isOwn ? [`update ${madeRef(ctx)} ${commit}`] : []),
    ...(base ? [] : [`create ${baseRef(ctx)} ${commit}`]),
    ...(branch ? [] : [`create ${branchRef(ctx)} ${commit}`]),
  ]);
}

/** The commit that the next task would start from: the run's tip if it has a branch, else its base. */
export async function nextStart(ctx: RepoContext): Promise<Work> {
  const base = await resolveBase(ctx);
  return (await tipOf(ctx)) ?? base;
}
