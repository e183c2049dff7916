import type { ListedCheck } from '../../machines/check/selection.js';
import type { CheckResult, Keyed } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { type Job, type JobEnd, jobFiles } from '../jobs/folder.js';
import { describeEnd, failureOf, quoted, setbackOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from '../workspaces/checkout.js';
import { locate } from '../workspaces/record.js';
import { environmentIn } from '../workspaces/slots.js';
import { listFailingTests } from './failing-tests.js';

export type CheckOrder = Keyed & {
  workspace: string;
  work: Work;
  /** `isLast`: no later check of the list needs its workspace. */
  check: ListedCheck & { isLast?: boolean };
  /** No check has run in the workspace since it was prepared. */
  isFirst: boolean;
};

function whyFailed(check: ListedCheck, job: Job, end: JobEnd): string | undefined {
  if (end.how !== 'exited' || (check.exit === 0 && end.exit !== 0)) return describeEnd(job, end);
  if (end.exit !== check.exit) return `failed (exit ${end.exit ?? end.detail}, expected ${check.exit})`;
  const absent = check.contains.find((_, index) => !end.seen[index]);
  if (absent !== undefined) return `did not print ${JSON.stringify(absent)}`;
  const present = check.notContains.find((_, index) => end.seen[check.contains.length + index]);
  return present === undefined ? undefined : `printed ${JSON.stringify(present)}`;
}

/** The check machine takes one step for each run of a check. */
const keyBefore = (key: string) => key.replace(/\d+$/, (step) => String(Number(step) - 1));

export async function runCheck(
  ctx: RepoContext,
  { key, workspace, work, check, isFirst }: CheckOrder,
): Promise<CheckResult> {
  const { worktree } = locate(ctx, workspace);
  // The previous check may have rewritten files, as a formatter does. Each check must see the commit itself.
  if (!isFirst && !ctx.jobs.isRemote && !ctx.jobs.hasStarted(key)) await checkOut(ctx, worktree, work.commit);

  const env = environmentIn(ctx, worktree, work.base);
  const list = { after: isFirst ? undefined : keyBefore(key), isLast: check.isLast === true && check.retries === 0 };
  const job: Job = {
    key,
    command: check.run,
    cwd: worktree.path,
    env,
    timeout: check.timeout,
    watch: [...check.contains, ...check.notContains],
    portable: { workspace, work, install: 'commit', label: check.on, list },
  };
  const end = await ctx.jobs.run(job);
  const name = quoted(check.run) + (check.origin === 'regression' ? `, a check of ${check.owner},` : '');
  const setback = setbackOf(name, end, check.exit);
  if (setback) return setback;

  const why = whyFailed(check, job, end);
  if (why && locate(ctx, workspace).condition === 'missing') throw new Error(`the worktree of ${name} was deleted`);
  const folder = ctx.jobs.folderOf(key);
  const { origin, owner, covers, retries } = check;
  return {
    kind: 'ran',
    evidence: {
      command: check.run.slice(0, 1000),
      origin,
      owner,
      covers,
      retries,
      tree: work.tree,
      exit: end.exit,
      at: end.at,
      ms: end.ms,
      log: jobFiles(folder).log,
      failure: why ? failureOf(job, folder, end, `${name} ${why}`, listFailingTests) : null,
    },
  };
}
