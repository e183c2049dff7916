import { existsSync } from 'node:fs';
import { adoptCommit, findChanges, type Landed, requireCommit, setBase } from '../../actors/git/branch/adopt.js';
import { baseRef, isOnBranch, tipOf } from '../../actors/git/branch/refs.js';
import { startAt } from '../../actors/git/commits.js';
import type { Site } from '../../actors/repo-context.js';
import { at } from '../../actors/repo-contexts.js';
import { landedTasks } from '../../actors/traces.js';
import { runName } from '../../machines/keys.js';
import { withBase } from '../../machines/run/context.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { inRepo } from '../../plan/repositories.js';
import { onlookerSite } from '../locate/repo-contexts.js';
import type { Place } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { whoAmI } from '../process/identity.js';
import type { Owner } from '../process/open.js';
import { ownBriefly } from '../process/send-command.js';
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
const branchAt = ({ plan }: Site) => branchOf(plan) + inRepo(plan.repo);
const commandAt = ({ plan }: Site) => `ashore reconcile${plan.repo === undefined ? '' : ` --repo ${plan.repo}`}`;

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
    await at(siteNamed(owner, options.repo), (site) => follow({ ...owner, site }, options, result));
    // One at a time, since each has its own choices.
    result.open = (await owner.sites.each(openQuestion)).find(Boolean) ?? null;
    if (!result.open) settleDamage(owner, result);
    return result;
  });
}

function siteNamed({ sites }: Owner, repo: string | undefined): Site {
  const names = Object.keys(sites.plan.repos ?? {});
  if (repo === undefined || names.includes(repo)) return sites.in(repo);
  const remedy =
    names.length > 0 ? `It has: ${names.join(', ')}. For the home one, leave --repo out.` : 'Leave --repo out.';
  throw new Refusal('usage', `The plan has no repository "${repo}".`, remedy);
}

/** Does as a person has chosen, in the repository of the owner's site. */
async function follow(owner: Owner, options: ReconcileOptions, result: Reconciliation): Promise<void> {
  const [base, tip] = await Promise.all(
    [options.base, options.useRef].map((ref) => (ref === undefined ? undefined : requireCommit(owner.site, ref))),
  );
  // First, because it may refuse.
  if (tip) await adoptCommit(owner.site, tip.commit);
  if (base) await rebaseRun(owner, base, result);
  if (tip) await adopt(owner, tip, result);
  if (base || tip) result.warnings.push(...(await doubtsAboutBase(owner)));
}

function settleDamage({ engine, site }: Owner, { settled }: Reconciliation): void {
  for (const [task, { path, context }] of [...engine.fleet.task.states]) {
    if (path !== 'blocked' || context.reason?.kind !== 'damaged') continue;
    engine.fleet.task.send(task, { type: 'retry', by: `${whoAmI(site.git.repository)}, by reconcile` });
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
    engine.fleet.run.overwrite(
      runName,
      { value: 'waiting', context: { ...run.context, ...withBase(run.context, site.plan.repo, base), reason: null } },
      cause,
    );
  settled.push({ task: null, message: `the run's base${inRepo(site.plan.repo)} is now ${short(base.commit)}` });
}

async function doubtsAboutBase({ site }: Owner): Promise<string[]> {
  const [base, tip] = await Promise.all([startAt(site.git, baseRef(site)), tipOf(site)]);
  if (!base || !tip || (await isOnBranch(site, base.commit, tip.commit))) return [];
  return [
    `${branchAt(site)} lacks the run's base ${short(base.commit)}. Name a commit in its history to measure the run from: ${commandAt(site)} --base <ref>`,
  ];
}

async function adopt({ engine, site, sites }: Owner, tip: Work, { settled }: Reconciliation): Promise<void> {
  const tasks = engine.fleet.task;
  const byTrailer = await landedTasks(site);
  const changes: Array<() => void> = [];
  const missing: Landed[] = [];
  for (const [task, { path, context }] of tasks.states) {
    if ((context.policy ?? sites.of(task).plan).repo !== site.plan.repo) continue;
    const had = path === 'landed' ? context.commit : null;
    const wasTakenOff = path === 'blocked' && context.reason?.kind === 'reverted';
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
  const isAsLeft = changes.length === 0 && site.anchor() === tip.commit;
  engine.papers.setAnchor(site.plan.repo, tip.commit);
  const run = engine.fleet.run.states.get(runName);
  if (run?.path === 'done' && !isAsLeft)
    engine.fleet.run.overwrite(runName, { value: 'waiting', context: run.context }, cause);
  settled.push({ task: null, message: `${branchAt(site)} goes on from ${short(tip.commit)}` });
}

async function openQuestion(site: Site): Promise<Reconciliation['open']> {
  const anchor = site.anchor();
  const tip = await tipOf(site);
  if (anchor === undefined || (tip && (await isOnBranch(site, anchor, tip.commit)))) return null;
  const branch = branchOf(site.plan);
  const restore = (await startAt(site.git, anchor)) && {
    command: `${commandAt(site)} --use-ref ${short(anchor)}`,
    effect: 'put the branch back as ashore left it',
  };
  const accept = tip && {
    command: `${commandAt(site)} --use-ref ${branch}`,
    effect: 'go on from the branch as it is now',
  };
  return {
    problem: tip
      ? `${branchAt(site)} was rewritten: ${short(anchor)}, which ashore put there, is no longer on it`
      : `${branchAt(site)} was deleted`,
    choices: [
      ...[accept, restore].flatMap((choice) => choice ?? []),
      {
        command: `${commandAt(site)} --use-ref <ref> [--base <ref>]`,
        effect: 'go on from another commit, such as a squashed merge',
      },
      { command: 'ashore run --fresh', effect: 'archive this run and start anew' },
    ],
  };
}
