import { stripVTControlCharacters } from 'node:util';
import type { Work } from '../../machines/values.js';
import { listFailingTests } from '../checks/failing-tests.js';
import { type CheckRun, latestOf } from '../forge/checks.js';
import type { Forge } from '../forge/forge.js';
import { isAncestor, mergeBase } from '../git/commits.js';
import { usefulPart } from '../jobs/report.js';
import type { Remote } from './remote.js';

/** Failures are answered together, so a check that still runs is waited for, but only for this many milliseconds. */
const patience = 15 * 60_000;

/** The base's latest commits whose checks are read, beside the one that the pull request was built on. */
const lookBack = 3;

const isSame = (a: CheckRun, b: CheckRun) => a.name === b.name && a.workflow === b.workflow;

/** The base's runs, by commit and newest first, from its tip back to where the pull request parted from it. */
async function runsOnBase({ ctx, forge }: Remote, head: Work, base: Work): Promise<CheckRun[][]> {
  const since = await ctx.git.text([
    'rev-list',
    '--first-parent',
    `-${lookBack}`,
    base.commit,
    `^${head.commit}`,
    '--',
  ]);
  const commits = [...since.split('\n'), await mergeBase(ctx.git, head.commit, base.commit)].filter(Boolean);
  const runs: CheckRun[][] = [];
  for (const commit of commits) runs.push(latestOf(await forge.checksOn(commit)));
  return runs;
}

/** The forge's checks that fail on the pull request and not on its base. `isStale`: the base has since repaired one. */
export async function failedChecksOf(remote: Remote, head: Work, base: Work) {
  const runs = latestOf(await remote.forge.checksOn(head.commit));
  const failed = runs.filter(({ result }) => result === 'failed');
  const failing = failed.map(({ name }) => name.slice(0, 200)).slice(0, 20);
  const isChecking = runs.some(({ result }) => result === 'pending');
  const isYoung = ({ endedAt }: CheckRun) => Date.now() - endedAt < patience;
  if (failed.length === 0 || (isChecking && failed.every(isYoung)))
    return { failed: [], failing, isChecking, isStale: false };

  const onBase = await runsOnBase(remote, head, base);
  const resultsOf = (run: CheckRun) => onBase.flat().flatMap((each) => (isSame(each, run) ? each.result : []));
  const ofBase = failed.filter((run) => resultsOf(run).includes('failed'));
  const own = failed.filter((run) => !ofBase.includes(run));
  // Whose fault it is shows once the base's own run has ended.
  const isUndecided = own.some((run) => isYoung(run) && resultsOf(run).at(-1) === 'pending');
  const isRepaired = ofBase.some((run) => resultsOf(run).find((result) => result !== 'pending') === 'passed');
  return {
    failed: isUndecided ? [] : own,
    failing,
    isChecking: isChecking || isUndecided || ofBase.some((run) => resultsOf(run).includes('pending')),
    isStale: isRepaired && !(await isAncestor(remote.ctx.git, base.commit, head.commit)),
  };
}

/** What a failed run says of itself, and the part of its log that shows the cause. */
export async function evidenceOf(forge: Forge, run: CheckRun): Promise<string> {
  const whole = stripVTControlCharacters((await forge.logOf(run)) ?? '').replace(/^\uFEFF?\d{4}-\S+Z ?|\r$/gm, '');
  // The steps that tidy up after the error say nothing of it.
  const error = whole.lastIndexOf('##[error]');
  const log = (error < 0 ? whole : whole.slice(0, `${whole}\n`.indexOf('\n', error))).trim();
  const parts = [run.summary?.slice(0, 1000), run.url, log && usefulPart(log, '', 3000), listFailingTests(log)];
  return parts.filter(Boolean).join('\n\n');
}
