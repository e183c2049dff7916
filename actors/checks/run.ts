import type { ListedCheck } from '../../machines/check/selection.js';
import type { CheckResult } from '../../machines/effects.js';
import type { Keyed } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { type Job, type JobEnd, jobEnd, jobFiles } from '../jobs/folder.js';
import { lockFolders } from '../jobs/named-locks.js';
import { describeEnd, failureOf, quoted, setbackOf, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from '../workspaces/checkout.js';
import { place, type Unplaced } from '../workspaces/jobs/confine.js';
import { missedServer } from '../workspaces/jobs/leftovers.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { withServices } from '../workspaces/jobs/with-services.js';
import { locate } from '../workspaces/record.js';
import { sawStaleFiles } from '../workspaces/view/stale.js';
import { failingTestsIn, listFailingTests } from './failing-tests.js';
import { layHidden, removeHidden } from './hidden.js';
import { markAsPassed } from './passed-regressions.js';

export type CheckOrder = Keyed & {
  workspace: string;
  work: Work;
  /** `isLast`: no later check of the list needs its workspace. */
  check: ListedCheck & { isLast?: boolean };
  /** No check has run in the workspace since it was prepared. */
  isFirst: boolean;
};

export function whyFailed(check: ListedCheck, job: Pick<Job, 'timeout'>, end: JobEnd): string | undefined {
  if (end.how !== 'exited' || (check.exit === 0 && end.exit !== 0)) return describeEnd(job, end);
  if (end.exit !== check.exit) return `failed (exit ${end.exit ?? end.detail}, expected ${check.exit})`;
  const absent = check.contains.find((_, index) => !end.seen[index]);
  if (absent !== undefined) return `did not print ${JSON.stringify(absent)}`;
  const present = check.notContains.find((_, index) => end.seen[check.contains.length + index]);
  return present === undefined ? undefined : `printed ${JSON.stringify(present)}`;
}

const coverageShortfall =
  /coverage (threshold )?for \w+ .*(not met|does not meet)|Required test coverage of .* not reached|Coverage failure: total|Incomplete coverage/i;

/** `why` is how the run fell short of what the check states, if it did. */
function failureIn(check: ListedCheck, job: Pick<Job, 'cwd'>, folder: string, end: JobEnd, name: string, why?: string) {
  if (check.expects === 'failure' && !why) {
    const evidence = 'It is "failsOnBase": with only the change\'s tests, and none of its other files, it must fail.';
    return { title: `${name} passes without the task's change, so it proves nothing`, evidence };
  }
  if (check.expects || !why) return null;
  const failure = failureOf(job, folder, end, `${name} ${why}`, listFailingTests);
  if (check.ignoresCoverage && coverageShortfall.test(failure.evidence) && !failingTestsIn(failure.evidence))
    return null;
  if (!check.hidden) return failure;
  const failing = listFailingTests(tailOf(jobFiles(folder).log, 256 * 1024), { withCauses: false });
  const title = `the hidden check ${name} ${end.how === 'exited' ? 'failed' : why}`;
  return { title, evidence: ['Its files and its output are hidden.', failing].filter(Boolean).join('\n\n') };
}

/** The check machine takes one step for each run of a check. */
const keyBefore = (key: string) => key.replace(/\d+$/, (step) => String(Number(step) - 1));

const keysBefore = (key: string): string[] =>
  /\D[01]$|\D$/.test(key) ? [] : [keyBefore(key), ...keysBefore(keyBefore(key))];

export async function runCheck(
  ctx: RepoContext,
  { key, workspace, work, check, isFirst }: CheckOrder,
): Promise<CheckResult> {
  const { worktree } = locate(ctx, workspace);
  // The previous check may have rewritten files, as a formatter does. Each check must see the commit itself.
  if (!isFirst && !ctx.jobs.isRemote && !ctx.jobs.hasStarted(key)) await checkOut(ctx, worktree, work.commit);

  const list = { after: isFirst ? undefined : keyBefore(key), isLast: check.isLast === true && check.retries === 0 };
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key, check.owner) };
  const unplaced: Unplaced = {
    key,
    command: check.run,
    timeout: check.timeout,
    isHidden: check.hidden !== undefined,
    watch: [...check.contains, ...check.notContains],
    locks: lockFolders(ctx.git.repository, check.lock),
    portable: { workspace, work, install: 'commit', label: check.on, list, owner: check.owner },
  };
  const job = { ...unplaced, cwd: worktree.path };
  const isSuccess = (end: JobEnd) => whyFailed(check, job, end) === undefined;
  const use = { key, placement, continues: !isFirst, isSuccess, hasSequel: !check.isLast };
  const end = await withServices(ctx, use, async () => {
    if (check.hidden && !ctx.jobs.hasStarted(key)) layHidden(ctx, key, check.hidden, worktree.path);
    const ended = await ctx.jobs.run(await place(ctx, unplaced, placement));
    if (check.hidden) removeHidden(ctx, check.hidden, worktree.path);
    const isStale = !ctx.jobs.isRemote && sawStaleFiles(ctx, worktree);
    // The check may have judged the user's old build, and so must run again. On the base, that build is of the same code.
    return isStale && placement.terms.code !== 'user' ? jobEnd('lost') : ended;
  });
  const name = quoted(check.run) + (check.origin === 'regression' ? `, a check of ${check.owner},` : '');
  const setback = setbackOf(name, end, check.exit);
  if (setback) return setback;

  const why = whyFailed(check, job, end);
  if (why && locate(ctx, workspace).condition === 'missing') throw new Error(`the worktree of ${name} was deleted`);
  const folder = ctx.jobs.folderOf(key);
  const { origin, owner, covers, retries } = check;
  const failure = failureIn(check, job, folder, end, name, why);
  // A check that has passed on other code does not lack a server.
  const isNew = origin === 'task' || placement.terms.code === 'user';
  const missed =
    isNew &&
    !check.expects &&
    failure &&
    missedServer(ctx, worktree, keysBefore(key), { command: check.run, end, output: failure.evidence });
  if (missed) return { kind: 'fault', fault: { message: `${name} ${missed}`, at: end.at + end.ms } };
  if (origin === 'regression' && !failure) markAsPassed(folder);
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
      failure,
      denials: end.denials,
    },
  };
}
