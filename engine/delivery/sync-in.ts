import { is, standingOf } from '../../machines/tags.js';
import { syncName } from '../../machines/task/sync.js';
import type { Intake } from '../read/types.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';
import type { BaseFollower, SyncTerms } from './base-follower.js';

export type SyncUses = Uses<'config' | 'machines' | 'idle' | 'lifecycle'> & {
  scheduler: Scheduler;
  follower: BaseFollower;
};

/** A base has two lines, and one of them may move meanwhile. */
const mostSyncs = 4;

/** Takes what is new in one repository's base, and returns when that has landed or come to rest. */
export async function syncIn(uses: SyncUses, repo: string | undefined, terms: SyncTerms): Promise<Intake> {
  const { machines, scheduler, follower, idle } = uses;
  const task = syncName(repo);
  const taken: Intake['taken'] = [];
  const intake = (outcome: Intake['outcome'], why?: { message: string; evidence?: string } | null): Intake => {
    const { lines = [], failure } = follower.surveys.get(repo) ?? {};
    return { repo, outcome, lines, taken, task, message: why?.message, evidence: why?.evidence, warning: failure };
  };
  while (
    taken.length < mostSyncs &&
    (await follower.takeBase(repo, { ...terms, fetches: terms.fetches && taken.length === 0 }))
  ) {
    const { renewedAt } = machines.task.contextOf(task) ?? {};
    if (is(machines.task.states.get(task), 'pending')) scheduler.admit(task);
    // What held up a stored sync may be over, which it only finds out once it is awake.
    const stored = machines.task.isAwake(task) ? undefined : machines.task.states.get(task);
    scheduler.resume((owner) => owner === task);
    let state = machines.task.states.get(task);
    const heldAt = is(stored, 'heldUp') ? stored?.context.step : undefined;
    // Under `follow` the next sync may begin at once, so the state is taken as it passes.
    const resting = machines.task.until(task, (each) => {
      if (each.context.renewedAt === renewedAt) state = each;
      if (state === each && is(each, 'heldUp') && each.context.step === heldAt) return false;
      return state !== each || standingOf(each) !== 'underWay' || is(each, 'needsPerson', 'heldUp');
    });
    await Promise.race([resting, idle.untilQuiet()]);
    const { sync, reason, attempts = 0, freeRuns = 0 } = state?.context ?? {};
    if (sync?.refusal) return intake(sync.refusal.isBroken ? 'broken' : 'blocked', sync.refusal);
    if (is(state, 'blocked', 'skipped')) return intake('blocked', reason ?? { message: 'it was skipped' });
    if (!sync || !is(state, 'landed')) return intake('waiting');
    taken.push({ line: sync.line, commit: sync.base.commit, attempts: attempts + freeRuns });
  }
  return intake(
    uses.lifecycle.is('stopping') && taken.length === 0 ? 'waiting' : taken.length > 0 ? 'taken' : 'current',
  );
}
