import { baseOf } from '../../actors/delivery/base.js';
import { baseRef, readTip } from '../../actors/git/branch/refs.js';
import { startAt } from '../../actors/git/commits.js';
import { preflight } from '../../actors/git/preflight.js';
import { at } from '../../actors/repo-contexts.js';
import type { Verdict } from '../../machines/verdict.js';
import { commandsOf } from '../effects/delivery.js';
import type { Owner } from '../process/open.js';
import type { Report } from '../read/report-schema.js';
import { completeEarlierMove, intoBase } from './finish-base.js';
import { checkFinally } from './finish-check.js';
import { afterEarlierPull, afterTaskPulls, intoPull } from './finish-pull.js';
import type { Arrival, Finishing, Intent, RepoFinish } from './finishing.js';

export interface Terms extends Pick<RepoFinish, 'options' | 'lack'> {
  report(): Report;
  /** What earlier rounds have delivered, by repository and tip. */
  made: Map<string, Arrival>;
  /** Whether the plan file and the integration branches are as they were when the round began. */
  isCurrent(): Promise<boolean>;
}

const keyOf = ({ ctx, tip }: RepoFinish) => `${ctx.plan.repo ?? ''} ${tip.commit}`;

async function intentOf(leg: RepoFinish, report: () => Report): Promise<Arrival | Intent> {
  const { ctx, options } = leg;
  await completeEarlierMove(leg);
  const base = await baseOf(ctx, options.into);
  const settled = (await afterTaskPulls(leg, base)) ?? (options.pr ? undefined : await afterEarlierPull(leg, base));
  return settled ?? (options.pr ? intoPull(leg, base, report()) : intoBase(leg, base));
}

function failureOf({ base, work }: Intent, verdict: Exclude<Verdict, { kind: 'passed' }>): Arrival {
  if (verdict.kind !== 'failed') {
    const why = verdict.kind === 'gaveOut' ? verdict.message : 'they were stopped';
    return { base, outcome: 'failed', message: `the checks could not run: ${why}`, remedy: 'Give this command again.' };
  }
  const [finding] = verdict.findings;
  return {
    base,
    outcome: 'failed',
    message: `${finding?.title} on the work merged with ${base} (commit ${work.commit.slice(0, 10)})`,
    evidence: finding?.evidence,
    remedy: `Merge ${base} into the integration branch, and repair that or add a task that does. Then: ashore run`,
  };
}

const isIntent = (step: Arrival | Intent) => 'make' in step;
const isTrouble = (step: Arrival | Intent) => !isIntent(step) && ['conflict', 'failed'].includes(step.outcome);

/** Every repository is looked at, and then checked, before any is changed. It gives nothing if it must start over. */
async function round(
  legs: RepoFinish[],
  { report, made, isCurrent }: Omit<Terms, keyof RepoFinish>,
): Promise<Arrival[] | undefined> {
  const steps = new Map<RepoFinish, Arrival | Intent>();
  for (const leg of legs) steps.set(leg, made.get(keyOf(leg)) ?? (await at(leg.ctx, () => intentOf(leg, report))));
  const isHeld = () => [...steps.values()].some(isTrouble);

  const passes: Array<{ leg: RepoFinish; intent: Intent; by: string | null }> = [];
  for (const [leg, intent] of steps) {
    if (!isIntent(intent) || isHeld()) continue;
    const verdict = await checkFinally(leg, intent.work);
    if (verdict.kind === 'passed') passes.push({ leg, intent, by: verdict.by });
    else steps.set(leg, failureOf(intent, verdict));
  }
  const going = isHeld() ? [] : passes;
  if (going.length > 0 && !(await isCurrent())) return undefined;
  for (const { leg, intent } of going) if (!(await at(leg.ctx, intent.isCurrent))) return undefined;
  for (const { leg, intent, by } of going) {
    const checked = { commit: intent.work.commit, tree: intent.work.tree };
    const arrival = await at(leg.ctx, () => intent.make({ ...checked, commands: commandsOf(leg.engine, by) }));
    if (!arrival) return undefined;
    made.set(keyOf(leg), { repo: leg.ctx.plan.repo, ...arrival });
    steps.set(leg, arrival);
  }
  return [...steps].map(([{ ctx }, step]) => ({
    repo: ctx.plan.repo,
    ...(isIntent(step) ? { base: step.base, outcome: 'ready', message: `${step.base} was left as it is` } : step),
  }));
}

/** Delivers the tips as they are now. It gives nothing if others have moved something, and it must start over. */
export async function deliverAll({ engine, contexts }: Owner, { options, lack, ...terms }: Terms) {
  const all = await contexts.each(async (ctx): Promise<RepoFinish[]> => {
    const [tip, start] = await Promise.all([readTip(ctx), startAt(ctx.git, baseRef(ctx))]);
    // Such as a home repository that only holds the plan.
    if (ctx.plan.tasks.length === 0 && tip.commit === start?.commit) return [];
    await preflight(ctx, false);
    return [{ engine, ctx, tip, options, lack }];
  });
  return round(all.flat(), terms);
}

export function stateOf(arrivals: Arrival[], wasStopped: boolean): Finishing['state'] {
  if (arrivals.some(isTrouble)) return wasStopped ? 'stopped' : 'blocked';
  return (
    (['waiting', 'open'] as const).find((state) => arrivals.some(({ outcome }) => outcome === state)) ?? 'finished'
  );
}
