import { digest } from '../../actors/names.js';
import type { ReviewPolicy } from '../../machines/review/context.js';
import type { RunContext } from '../../machines/run/context.js';
import type { PlannedStep } from '../../machines/steps/context.js';
import type { Policy } from '../../machines/task/context.js';
import type { WavePolicy } from '../../machines/wave/context.js';
import { isMachineCommand } from '../../plan/functions.js';
import type { Plan, Task } from '../../plan/plan.js';
import { stepPoints } from '../../plan/steps.js';
import { type SettingsOf, termsOf } from './settings.js';

// A machine cannot read the plan. Its policy is the part of the plan that it needs, and is kept in its context.

const jobDigests = new WeakMap<Task, string>();

/** It is remembered, since each look at the base asks for that of every delivered task. */
export function jobDigest(task: Task): string {
  const known = jobDigests.get(task) ?? digest([task.prompt, task.run]);
  jobDigests.set(task, known);
  return known;
}

function reviewPolicyOf(review: Task['review']): ReviewPolicy | null {
  if (!review?.by?.length) return null;
  const { by, threshold = 'P2', skeptic = null, critic = null, lenses = [] } = review;
  return { by, threshold, skeptic, critic, lenses, continue: review.continue ?? false };
}

export const wavePolicyOf = ({ waveReview, infraRetries }: Plan, settingsOf: SettingsOf): WavePolicy => ({
  review: reviewPolicyOf(waveReview),
  cycles: waveReview?.cycles ?? 3,
  infraRetries: settingsOf().infraRetries ?? infraRetries,
});

export function inputsDigest(task: Task): string {
  const { prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements } = task;
  return digest([prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements]);
}

/** A sync and a follow-up are no new work, so they have only the steps that are gates. */
export function plannedStepsOf(task: Task): PlannedStep[] {
  const steps = (task.steps ?? []).filter(({ at }) => at === 'accept' || !task.id.includes('@'));
  return stepPoints.flatMap((point) =>
    steps
      .filter(({ at }) => at === point)
      .map(({ id, at, run, prompt, agent = null, wait = false }) => ({
        ...{ id, at, agent, runs: (run ?? prompt) !== undefined, waits: wait },
        job: digest([run, prompt, wait, jobDigest(task)]),
      })),
  );
}

export function policyOf(task: Task, plan: Plan, settingsOf: SettingsOf): Policy {
  const repo = task.repo === undefined ? undefined : plan.repos?.[task.repo];
  const [generated, protect] = [repo?.generated ?? plan.generated, repo?.protect ?? plan.protect];
  const rules = [protect, (repo?.hooks ?? plan.hooks) === false, task.allowTestChanges];
  return {
    kind: task.run === undefined ? 'agent' : 'run',
    ...termsOf(task, settingsOf),
    assumes: task.questions === 'assume',
    review: reviewPolicyOf(task.review),
    approve: task.approve ?? false,
    allowEmpty: task.allowEmpty,
    locks: task.lock,
    ...(task.steps && { steps: plannedStepsOf(task) }),
    ...(task.run !== undefined && isMachineCommand(task.run) && { keepsState: true }),
    ...(task.repo !== undefined && { repo: task.repo }),
    ...(Object.keys(generated).length > 0 && { generates: true }),
    ...(rules.some(Boolean) && { rules: digest(rules).slice(0, 12) }),
    job: jobDigest(task),
    inputs: inputsDigest(task),
  };
}

export const runPolicyOf = ({ baseMayFail, infraRetries, repos }: Plan): RunContext['policy'] => ({
  baseMayFail,
  infraRetries,
  repos: Object.entries(repos ?? {}).map(([name, own]) => ({ name, baseMayFail: own.baseMayFail ?? baseMayFail })),
});
