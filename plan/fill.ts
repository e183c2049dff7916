import { defaultReviewer } from './agents.js';
import { defaultIdle } from './limits.js';
import type { Task } from './plan.js';
import type { WrittenPlan, WrittenTask } from './schema/index.js';
import type { WrittenReview } from './schema/review.js';
import { stepsOfTask } from './steps.js';

// Gives a task the plan's defaults. `status` calls this, so the file imports no schema.

export const defaults = { attempts: 3, infraRetries: 8, timeout: 3600, idle: defaultIdle };

/** A task's keys override the plan's one by one. If neither has `by`, the agent reviews. */
export function fillReview(
  own: WrittenReview | undefined,
  inherited: WrittenReview | undefined,
  agent: string | undefined,
): WrittenReview | undefined {
  if (!own && !inherited) return undefined;
  const given = Object.fromEntries(Object.entries(own ?? {}).filter(([, value]) => value !== undefined));
  const by =
    own?.by ?? (inherited?.by?.length || !own ? inherited?.by : undefined) ?? (agent === undefined ? [] : [agent]);
  return { ...inherited, ...given, by };
}

export function fillTask(
  { id, promptFile: _read, ...task }: WrittenTask,
  prompt: string | undefined,
  plan: Omit<WrittenPlan, 'tasks'>,
  isOneWave: boolean,
): Task {
  const byAgent = task.run === undefined;
  const firstLine = (task.title ?? prompt?.trimStart().replace(/^#+ /, ''))?.trim().split('\n', 1)[0];
  return {
    // A literal that opens with a spread gets a hidden class of its own, which is three times the size of a task.
    id,
    ...task,
    title: firstLine?.trim().slice(0, 1000) || id,
    isUntitled: task.title === undefined || task.isUntitled,
    ...(byAgent && { prompt: prompt ?? task.title, agent: task.agent ?? plan.agent }),
    questions: task.questions ?? plan.questions,
    review: fillReview(task.review, plan.review, defaultReviewer(task.agent, plan.agent)),
    steps: stepsOfTask(task, plan),
    approve: task.approve ?? plan.approve,
    repeat: task.repeat ?? plan.repeat,
    budget: task.budget ?? plan.budget?.task,
    // A wave review with no waves is a review of the whole plan.
    wave: task.wave ?? (isOneWave ? 1 : undefined),
    escalate: byAgent ? (task.escalate ?? plan.escalate) : undefined,
    needs: [...new Set(task.needs)],
    forbidPatterns: task.forbidPatterns ?? plan.forbidPatterns ?? [],
    maxNewDependencies: task.maxNewDependencies ?? plan.maxNewDependencies,
    attempts: task.attempts ?? plan.attempts ?? (byAgent ? defaults.attempts : 1),
    infraRetries: task.infraRetries ?? plan.infraRetries ?? defaults.infraRetries,
    timeout: task.timeout ?? plan.timeout ?? defaults.timeout,
    idle: task.idle ?? plan.idle ?? defaults.idle,
  };
}
