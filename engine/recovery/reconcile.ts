import { existsSync } from 'node:fs';
import { adoptCommit, findChanges, type Landed, requireCommit, setBase } from '../../actors/git/branch/adopt.js';
import { baseRef, isOnBranch, tipOf } from '../../actors/git/branch/refs.js';
import { startAt } from '../../actors/git/commits.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { at, type RepoContexts } from '../../actors/repo-contexts.js';
import { landedTasks } from '../../actors/traces.js';
import { runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { offTheBranch } from '../../machines/task/rules/corrections.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { inRepo } from '../../plan/repositories.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { whoAmI } from '../process/identity.js';
import { withStoppedEngine } from '../process/send-command.js';
import { short } from '../report/text.js';
import { reopenTask } from '../runtime/machine-registry.js';
import type { Uses } from '../runtime/runtime.js';

export interface ReconcileOptions {
  /** Go on from this commit as the integration branch's tip. */
  useRef?: string;
  /** Measure the run from this commit. */
  base?: string;
  /** The further repository that `useRef` and `base` are about. */
  repo?: string;
}

export interface Reconciliation {
  /** What was proved, and has been put right. */
  settled: Array<{ task: string | null; message: string }>;
  /** What only a person can settle. It is null if the record and git agree. */
  open: { problem: string; choices: Array<{ command: string; effect: string }> } | null;
  warnings: string[];
}

type InRepo = Uses<'machines' | 'records' | 'config'> & { ctx: RepoContext };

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
  return withStoppedEngine(location, async (engine) => {
    await at(contextNamed(engine.contexts, options.repo), (ctx) => follow({ ...engine, ctx }, options, result));
    // One at a time, since each has its own choices.
    result.open = (await engine.contexts.each(openQuestion)).find(Boolean) ?? null;
    if (!result.open) settleDamage(engine, await whoAmI(location.repository), result);
    return result;
  });
}

function contextNamed(contexts: RepoContexts, repo: string | undefined): RepoContext {
  const names = Object.keys(contexts.plan.repos ?? {});
  if (repo === undefined || names.includes(repo)) return contexts.in(repo);
  const remedy =
    names.length > 0 ? `It has: ${names.join(', ')}. For the home one, leave --repo out.` : 'Leave --repo out.';
  throw new Refusal('usage', `The plan has no repository "${repo}".`, remedy);
}

/** Does what the person has chosen, in one repository. */
async function follow(uses: InRepo, options: ReconcileOptions, result: Reconciliation): Promise<void> {
  const [base, tip] = await Promise.all(
    [options.base, options.useRef].map((ref) => (ref === undefined ? undefined : requireCommit(uses.ctx, ref))),
  );
  // First, because it may refuse.
  if (tip) await adoptCommit(uses.ctx, tip.commit);
  if (base) await rebaseRun(uses, base, result);
  if (tip) await adopt(uses, tip, result);
  if (base || tip) result.warnings.push(...(await doubtsAboutBase(uses)));
}

function settleDamage({ machines, records }: Uses<'machines' | 'records'>, by: string, { settled }: Reconciliation) {
  for (const [task, state] of [...machines.task.states]) {
    const { context } = state;
    if (!is(state, 'blocked') || context.reason?.kind !== 'damaged') continue;
    machines.task.send(task, { type: 'retry', by: `${by}, by reconcile` });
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
  records.warn('damage', null);
}

async function rebaseRun({ machines, ctx }: InRepo, base: Work, { settled }: Reconciliation): Promise<void> {
  await setBase(ctx, base.commit);
  const run = machines.run.states.get(runName);
  if (run && !is(run, 'starting')) machines.run.send(runName, { type: 'reconcile', repo: ctx.plan.repo, base });
  settled.push({ task: null, message: `the run's base${inRepo(ctx.plan.repo)} is now ${short(base.commit)}` });
}

async function doubtsAboutBase({ ctx }: InRepo): Promise<string[]> {
  const [base, tip] = await Promise.all([startAt(ctx.git, baseRef(ctx)), tipOf(ctx)]);
  if (!base || !tip || (await isOnBranch(ctx, base.commit, tip.commit))) return [];
  return [
    `${branchAt(ctx)} lacks the run's base ${short(base.commit)}. Name a commit in its history to measure the run from: ${commandAt(ctx)} --base <ref>`,
  ];
}

async function adopt({ machines, records, config, ctx }: InRepo, tip: Work, { settled }: Reconciliation) {
  const byTrailer = await landedTasks(ctx);
  const changes = new Map<string, string | null>();
  const missing: Landed[] = [];
  for (const [task, state] of machines.task.states) {
    const { context } = state;
    if ((context.policy ? context.policy.repo : config.repoOf(task)) !== ctx.plan.repo) continue;
    if (context.sync || context.delivered) continue;
    const had = is(state, 'landed') ? context.commit : null;
    const wasTakenOff = is(state, 'blocked') && context.reason?.kind === 'reverted';
    if (had ? await isOnBranch(ctx, had, tip.commit) : !wasTakenOff) continue;
    const commit = byTrailer.get(task);
    if (commit) {
      changes.set(task, commit);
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
    if (found === 'absent') changes.set(task, null);
  }

  // All in one batch, so that a crash leaves the question open and not half answered.
  for (const [task, commit] of changes) reopenTask(machines, task, { type: 'reconcile', commit });
  const isAsLeft = changes.size === 0 && ctx.expectedTip() === tip.commit;
  records.setExpectedTip(ctx.plan.repo, tip.commit);
  if (is(machines.run.states.get(runName), 'done') && !isAsLeft) machines.run.send(runName, { type: 'reconcile' });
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
