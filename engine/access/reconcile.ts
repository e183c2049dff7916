import { existsSync } from 'node:fs';
import { adoptCommit, findChanges, type Landed, requireCommit, setBase } from '../../actors/git/adopt.js';
import { baseRef, isOnBranch, tipOf } from '../../actors/git/branch.js';
import { startAt } from '../../actors/git/commits.js';
import { landedTasks } from '../../actors/traces.js';
import { runName } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { ownBriefly, whoAmI } from './deliver.js';
import type { Owner } from './owner.js';
import type { Place } from './place.js';
import { readRun } from './reader.js';
import { onlookerSite } from './site.js';

export interface ReconcileOptions {
  /** Go on from this commit as the integration branch's tip. */
  useRef?: string;
  /** Measure the run from this commit. */
  base?: string;
}

export interface Reconciliation {
  /** What was proved, and has been put right. */
  settled: Array<{ task: string | null; message: string }>;
  /** What only a person can settle. It is null if the record and git agree. */
  open: { problem: string; choices: Array<{ command: string; effect: string }> } | null;
  warnings: string[];
}

const cause = { type: 'reconcile' };
const offTheBranch = 'its change is no longer on the branch';
const short = (commit: string) => commit.slice(0, 10);

/** Compares the run's record with git and the job folders. It starts no executor. */
export async function reconcile(place: Place, options: ReconcileOptions): Promise<Reconciliation> {
  const result: Reconciliation = { settled: [], open: null, warnings: [] };
  if (!existsSync(place.folder)) {
    const site = onlookerSite(place, (await readRun(place)).plan);
    if (!(await startAt(site.git, baseRef(site)))) {
      if (options.base === undefined && options.useRef === undefined) return result;
      const remedy = 'To choose where it starts, set "base" in the plan. Then: ashore run';
      throw new Refusal('usage', `The run "${place.name}" has not started, so there is nothing to reconcile.`, remedy);
    }
  }
  return ownBriefly(place, async (owner) => {
    const [base, tip] = await Promise.all(
      [options.base, options.useRef].map((ref) => (ref === undefined ? undefined : requireCommit(owner.site, ref))),
    );
    // First, because it may refuse.
    if (tip) await adoptCommit(owner.site, tip.commit);
    if (base) await rebaseRun(owner, base, result);
    if (tip) await adopt(owner, tip, result);
    if (base || tip) result.warnings.push(...(await doubtsAboutBase(owner)));
    result.open = await openQuestion(owner);
    if (!result.open) settleDamage(owner, result);
    return result;
  });
}

function settleDamage({ engine }: Owner, { settled }: Reconciliation): void {
  for (const [task, { path, context }] of [...engine.fleet.task.states]) {
    if (path !== 'blocked' || context.reason?.kind !== 'damaged') continue;
    engine.fleet.task.send(task, { type: 'retry', by: `${whoAmI()}, by reconcile` });
    const kept =
      context.work &&
      (context.resume === 'accepting'
        ? 'its executor had finished, so its commit goes to the gates'
        : 'it goes on from its saved work');
    settled.push({
      task,
      message: context.commit
        ? `it is on the branch as ${short(context.commit)}, so it has landed`
        : (kept ?? 'it left no work, so it starts again'),
    });
  }
  engine.papers.warn('damage', null);
}

async function rebaseRun({ engine, site }: Owner, base: Work, { settled }: Reconciliation): Promise<void> {
  await setBase(site, base.commit);
  const run = engine.fleet.run.states.get(runName);
  // From `waiting`, the next run counts the tasks and checks the tip anew.
  if (run && !run.path.startsWith('starting'))
    engine.fleet.run.overwrite(runName, { value: 'waiting', context: { ...run.context, base, reason: null } }, cause);
  settled.push({ task: null, message: `the run's base is now ${short(base.commit)}` });
}

async function doubtsAboutBase({ site }: Owner): Promise<string[]> {
  const [base, tip] = await Promise.all([startAt(site.git, baseRef(site)), tipOf(site)]);
  if (!base || !tip || (await isOnBranch(site, base.commit, tip.commit))) return [];
  return [
    `${branchOf(site.plan)} lacks the run's base ${short(base.commit)}. Name a commit in its history to measure the run from: ashore reconcile --base <ref>`,
  ];
}

async function adopt({ engine, site }: Owner, tip: Work, { settled }: Reconciliation): Promise<void> {
  const tasks = engine.fleet.task;
  const byTrailer = await landedTasks(site);
  const changes: Array<() => void> = [];
  const missing: Landed[] = [];
  for (const [task, { path, context }] of tasks.states) {
    const had = path === 'landed' ? context.commit : null;
    const wasTakenOff = path === 'blocked' && context.reason?.message === offTheBranch;
    if (had ? await isOnBranch(site, had, tip.commit) : !wasTakenOff) continue;
    const commit = byTrailer.get(task);
    if (commit) {
      const landed = { ...context, commit, reason: null };
      changes.push(() => tasks.overwrite(task, { value: 'landed', context: landed, isDone: true }, cause));
      settled.push({ task, message: `its commit is now ${short(commit)}` });
    } else if (had) missing.push({ task, commit: had, work: context.work });
  }

  for (const [task, found] of await findChanges(site, missing, tip)) {
    const remedy = `ashore retry ${task}`;
    const messages = {
      present: 'its change is on the branch, in another commit',
      unclear: `the lines that it changed have changed since, so it is taken to be in a squashed commit. Compare: ashore diff ${task}`,
      absent: `${offTheBranch}, so it is blocked. Its work is kept. Land it again: ${remedy}`,
    };
    settled.push({ task, message: messages[found] });
    const context = tasks.states.get(task)?.context;
    if (found !== 'absent' || !context) continue;
    const reason = { kind: 'reverted', message: offTheBranch, remedy } as const;
    const reopened = {
      ...context,
      commit: null,
      checkedBy: null,
      isUnjudged: true,
      resume: 'accepting',
      reason,
    } as const;
    changes.push(() => tasks.overwrite(task, { value: 'blocked', context: reopened }, cause));
  }

  // All in one batch, so that a crash leaves the question open and not half answered.
  for (const change of changes) change();
  const isAsLeft = changes.length === 0 && engine.papers.anchor === tip.commit;
  engine.papers.anchor = tip.commit;
  const run = engine.fleet.run.states.get(runName);
  if (run?.path === 'done' && !isAsLeft)
    engine.fleet.run.overwrite(runName, { value: 'waiting', context: run.context }, cause);
  settled.push({ task: null, message: `${branchOf(site.plan)} goes on from ${short(tip.commit)}` });
}

async function openQuestion({ engine, site }: Owner): Promise<Reconciliation['open']> {
  const { anchor } = engine.papers;
  const tip = await tipOf(site);
  if (anchor === undefined || (tip && (await isOnBranch(site, anchor, tip.commit)))) return null;
  const branch = branchOf(site.plan);
  const restore = (await startAt(site.git, anchor)) && {
    command: `ashore reconcile --use-ref ${short(anchor)}`,
    effect: 'put the branch back as ashore left it',
  };
  const accept = tip && {
    command: `ashore reconcile --use-ref ${branch}`,
    effect: 'go on from the branch as it is now',
  };
  return {
    problem: tip
      ? `${branch} was rewritten: ${short(anchor)}, which ashore put there, is no longer on it`
      : `${branch} was deleted`,
    choices: [
      ...[accept, restore].flatMap((choice) => choice ?? []),
      {
        command: 'ashore reconcile --use-ref <ref> [--base <ref>]',
        effect: 'go on from another commit, such as a squashed merge',
      },
      { command: 'ashore run --fresh', effect: 'archive this run and start anew' },
    ],
  };
}
