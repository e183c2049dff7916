import type { Arrival, Finishing, FinishOptions } from '../../machines/finish/context.js';
import { is, isUnderWay, standingOf } from '../../machines/tags.js';
import { barrierOf, shownAs } from '../../plan/waves.js';
import { catchUp } from '../delivery/catch-up.js';
import { type FinishTerms, inRounds } from '../delivery/finisher.js';
import type { Parts } from '../engine.js';
import { requireBranch } from './sync.js';

type Used = Parts<'config' | 'machines' | 'idle' | 'lifecycle' | 'scheduler' | 'follower' | 'finisher'>;

/** Has each wave reviewed as far as it has landed. Returns what keeps its work from the base, if anything does. */
async function reviewWaves({ config, machines, scheduler, idle }: Used): Promise<Arrival | undefined> {
  const { tasks, waveReview } = config.plan;
  const stateOf = (id: string) => machines.task.states.get(id);
  const due = tasks.flatMap(({ id, wave, repo }) => {
    const { commit, delivered } = stateOf(id)?.context ?? {};
    return waveReview?.by?.length && wave !== undefined && commit && !delivered
      ? [[barrierOf(wave, repo), repo] as const]
      : [];
  });
  for (const [name, repo] of new Map(due)) {
    const wave = () => machines.wave.states.get(name);
    const hasOpenFixes = () => wave()?.context.fixes.some(({ id }) => !is(stateOf(id), 'finished'));
    if (standingOf(wave()) === 'pending' && !is(wave(), 'reopened') && !hasOpenFixes()) scheduler.admit(name);
    scheduler.resume((owner) => owner === name);
    const isAtRest = () => !isUnderWay(wave()) || scheduler.occupancy.waitsForPerson(name);
    await Promise.race([scheduler.until(isAtRest), idle.untilQuiet()]);
    if (is(wave(), 'finished', 'reopened')) continue;

    const [base, { reason } = { reason: null }] = [config.plan.base ?? 'the base', wave()?.context];
    if (reason)
      return {
        repo,
        base,
        outcome: 'failed',
        message: reason.message,
        evidence: reason.evidence,
        remedy: reason.remedy,
      };
    const remedy = 'ashore run    Then give this command again.';
    return hasOpenFixes()
      ? {
          repo,
          base,
          outcome: 'failed',
          message: `the review of ${shownAs(name)} has findings, whose fixes have yet to land`,
          remedy,
        }
      : { repo, base, outcome: 'waiting', message: `the review of ${shownAs(name)} could not end`, remedy };
  }
  return undefined;
}

const revertsIn = ({ machines }: Used) =>
  [...machines.task.states.values()].flatMap(({ context }) => context.reverted?.commit ?? []).join();

/** Delivers the integration branches as they are now, while the run goes on. */
export async function finishLanded(uses: Used, options: FinishOptions, cannotCheck?: FinishTerms['cannotCheck']) {
  const { config, scheduler, finisher, lifecycle } = uses;
  await requireBranch(uses);
  return finisher.inTurn(() =>
    inRounds(async (tries): Promise<Finishing | undefined> => {
      // Nothing lands until the tips have been read, or work that no review has seen could go along.
      const release = scheduler.holdQueue();
      try {
        await catchUp(uses);
        await uses.follower.settle(options.into);
        const obstacle = await reviewWaves(uses);
        const state = lifecycle.halt ? 'stopped' : obstacle?.outcome === 'failed' ? 'blocked' : 'waiting';
        if (obstacle) return { name: config.plan.name, state, arrivals: [obstacle] };
        // A task that is reverted meanwhile is still in what is being delivered, and its checks would no longer be run.
        const reverts = revertsIn(uses);
        const isCurrent = async () => revertsIn(uses) === reverts;
        return await finisher.attempt(options, tries, { isCurrent, onRouted: release, cannotCheck });
      } finally {
        release();
      }
    }),
  );
}
