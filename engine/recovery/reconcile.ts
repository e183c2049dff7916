import { existsSync } from 'node:fs';
import { adoptCommit, findChanges, type Landed, requireCommit, setBase } from '../../actors/git/branch/adopt.js';
import { baseRef, isOnBranch, tipOf } from '../../actors/git/branch/refs.js';
import { startAt } from '../../actors/git/commits.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { at } from '../../actors/repo-contexts.js';
import { landedTasks } from '../../actors/traces.js';
import { runName } from '../../machines/keys.js';
import { withBase } from '../../machines/run/context.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { inRepo } from '../../plan/repositories.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { whoAmI } from '../process/identity.js';
import type { Owner } from '../process/open.js';
import { withStoppedEngine } from '../process/send-command.js';
import { short } from '../report/text.js';

export interface ReconcileOptions {
  /** Go on from this commit as the integration branch's tip. */
  useRef?: string;
  /** Measure the run from this commit. */
  base?: string;
  /** The further repository that those two are about. */
  repo?: string;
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
const branchAt = ({ plan }: RepoContext) => branchOf(plan) + inRepo(plan.repo);
const commandAt = ({ plan }: RepoContext) => `ashore reconcile${plan.repo === undefined ? '' : ` --repo ${plan.repo}`}`;

/** Compares the run's record with git and the job folders. It starts no executor. */
export async function reconcile(location: RunLocation, options: ReconcileOptions): Promise<Reconciliation> {
  const result: Reconciliation = { settled: [], open: null, warnings: [] };
  if (!existsSync(location.folder)) {
    const ctx = readOnlyContext(location, (await readRun(location)).plan);
    if (!(await startAt(ctx.git, baseRef(ctx)))) {
      if (options.base === undefined && options.useRef === undefined) return result;
      const remedy = 'To choose where it starts, set "base" in the plan. Then: ashore run';
      throw new Refusal(
        'usage',
        `The run "${location.name}" has not started, so there is nothing to reconcile.`,
        remedy,
      );
    }
  }
  return withStoppedEngine(location, async (owner) => {
    await at(contextNamed(owner, options.repo), (ctx) => follow({ ...owner, ctx }, options, result));
    // One at a time, since each has its own choices.
    result.open = (await owner.contexts.each(openQuestion)).find(Boolean) ?? null;
    if (!result.open) settleDamage(owner, result);
    return result;
  });
}

function contextNamed({ contexts }: Owner, repo: string | undefined): RepoContext {
  const names = Object.keys(contexts.plan.repos ?? {});
  if (repo === undefined || names.includes(repo)) return contexts.in(repo);
  const remedy =
    names.length > 0 ? `It has: ${names.join(', ')}. For the home one, leave --repo out.` : 'Leave --repo out.';
  throw new Refusal('usage', `The plan has no repository "${repo}".`, remedy);
}

/** Does as a person has chosen, in the repository of the owner's site. */
async function follow(owner: Owner, options: ReconcileOptions, result: Reconciliation): Promise<void> {
  const [base, tip] = await Promise.all(
    [options.base, options.useRef].map((ref) => (ref === undefined ? undefined : requireCommit(owner.ctx, ref))),
  );
  // First, because it may refuse.
  if (tip) await adoptCommit(owner.ctx, tip.commit);
  if (base) await rebaseRun(owner, base, result);
  if (tip) await adopt(owner, tip, result);
  if (base || tip) result.warnings.push(...(await doubtsAboutBase(owner)));
}

function settleDamage({ engine, ctx }: Owner, { settled }: Reconciliation): void {
  for (const [task, { path, context }] of [...engine.machines.task.states]) {
    if (path !== 'blocked' || context.reason?.kind !== 'damaged') continue;
    engine.machines.task.send(task, { type: 'retry', by: `${whoAmI(ctx.git.repository)}, by reconcile` });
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
  engine.records.warn('damage', null);
}

async function rebaseRun({ engine, ctx }: Owner, base: Work, { settled }: Reconciliation): Promise<void> {
  await setBase(ctx, base.commit);
  const run = engine.machines.run.states.get(runName);
  // From `waiting`, the next run counts the tasks and checks the tip anew.
  if (run && !run.path.startsWith('starting'))
    engine.machines.run.overwrite(
      runName,
      { value: 'waiting', context: { ...run.context, ...withBase(run.context, ctx.plan.repo, base), reason: null } },
      cause,
    );
  settled.push({ task: null, message: `the run's base${inRepo(ctx.plan.repo)} is now ${short(base.commit)}` });
}

async function doubtsAboutBase({ ctx }: Owner): Promise<string[]> {
  const [base, tip] = await Promise.all([startAt(ctx.git, baseRef(ctx)), tipOf(ctx)]);
  if (!base || !tip || (await isOnBranch(ctx, base.commit, tip.commit))) return [];
  return [
    `${branchAt(ctx)} lacks the run's base ${short(base.commit)}. Name a commit in its history to measure the run from: ${commandAt(ctx)} --base <ref>`,
  ];
}

async function adopt({ engine, ctx, contexts }: Owner, tip: Work, { settled }: Reconciliation): Promise<void> {
  const tasks = engine.machines.task;
  const byTrailer = await landedTasks(ctx);
  const changes: Array<() => void> = [];
  const missing: Landed[] = [];
  for (const [task, { path, context }] of tasks.states) {
    if ((context.policy ?? contexts.of(task).plan).repo !== ctx.plan.repo) continue;
    const had = path === 'landed' ? context.commit : null;
    const wasTakenOff = path === 'blocked' && context.reason?.kind === 'reverted';
    if (had ? await isOnBranch(ctx, had, tip.commit) : !wasTakenOff) continue;
    const commit = byTrailer.get(task);
    if (commit) {
      const landed = { ...context, commit, reason: null };
      changes.push(() => tasks.overwrite(task, { value: 'landed', context: landed, isDone: true }, cause));
      settled.push({ task, message: `its commit is now ${short(commit)}` });
    } else if (had) missing.push({ task, commit: had, work: context.work });
  }

  for (const [task, found] of await findChanges(ctx, missing, tip)) {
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
  const isAsLeft = changes.length === 0 && ctx.expectedTip() === tip.commit;
  engine.records.setExpectedTip(ctx.plan.repo, tip.commit);
  const run = engine.machines.run.states.get(runName);
  if (run?.path === 'done' && !isAsLeft)
    engine.machines.run.overwrite(runName, { value: 'waiting', context: run.context }, cause);
  settled.push({ task: null, message: `${branchAt(ctx)} goes on from ${short(tip.commit)}` });
}

async function openQuestion(ctx: RepoContext): Promise<Reconciliation['open']> {
  const expectedTip = ctx.expectedTip();
  const tip = await tipOf(ctx);
  if (expectedTip === undefined || (tip && (await isOnBranch(ctx, expectedTip, tip.commit)))) return null;
  const branch = branchOf(ctx.plan);
  const restore = (await startAt(ctx.git, expectedTip)) && {
    command: `${commandAt(ctx)} --use-ref ${short(expectedTip)}`,
    effect: 'put the branch back as ashore left it',
  };
  const accept = tip && {
    command: `${commandAt(ctx)} --use-ref ${branch}`,
    effect: 'go on from the branch as it is now',
  };
  return {
    problem: tip
      ? `${branchAt(ctx)} was rewritten: ${short(expectedTip)}, which ashore put there, is no longer on it`
      : `${branchAt(ctx)} was deleted`,
    choices: [
      ...[accept, restore].flatMap((choice) => choice ?? []),
      {
        command: `${commandAt(ctx)} --use-ref <ref> [--base <ref>]`,
        effect: 'go on from another commit, such as a squashed merge',
      },
      { command: 'ashore run --fresh', effect: 'archive this run and start anew' },
    ],
  };
}
