import { runName } from '../../machines/keys.js';
import type { RunContext } from '../../machines/run/context.js';
import { newTask } from '../../machines/task/progress.js';
import type { Plan } from '../../plan/plan.js';
import type { Engine } from '../engine.js';
import { policyOf } from '../runtime/policy.js';

const cause = { type: 'recovery' };

export const runPolicyOf = ({ baseMayFail, infraRetries, repos }: Plan): RunContext['policy'] => ({
  baseMayFail,
  infraRetries,
  repos: Object.entries(repos ?? {}).map(([name, own]) => ({ name, baseMayFail: own.baseMayFail ?? baseMayFail })),
});

/** If `repos` has changed under a run machine that is at work, it is put to rest, where it takes a new policy. */
export async function restRunForNewRepos({ plan, machines, world }: Engine): Promise<void> {
  const run = machines.run.states.get(runName);
  if (!run || ['starting.refused', 'waiting', 'blocked', 'done'].includes(run.path)) return;
  const namesIn = ({ repos }: RunContext['policy']) => repos.map(({ name }) => name).join();
  if (namesIn(run.context.policy) === namesIn(runPolicyOf(plan))) return;
  await world.stopTask(runName, { kind: 'outdated', by: 'the plan', why: 'its "repos" changed' });
  // One step on, so that the check which it was waiting for is forgotten as an orphan.
  machines.run.overwrite(runName, { value: 'waiting', context: { ...run.context, step: run.context.step + 1 } }, cause);
}

/** A task at rest that the plan has moved to another repository starts over there. Its old work stays under its refs. */
export function restartMovedTasks({ plan, machines, records }: Engine): void {
  for (const task of plan.tasks) {
    const state = machines.task.states.get(task.id);
    if (!state?.context.policy || state.isDone || state.context.policy.repo === task.repo) continue;
    const { step, attempts, grantedAt, notes, reason, halt } = state.context;
    const kept = {
      step: step + 1,
      attempts,
      grantedAt,
      notes,
      reason,
      halt,
      policy: policyOf(task, plan, records.settings),
    };
    // After damage its record may date from before the move, while what recovery found of it is from after.
    const start = reason?.kind === 'damaged' ? state.context : newTask(task.id);
    machines.task.overwrite(task.id, { value: state.path, context: { ...start, ...kept } }, cause);
  }
}
