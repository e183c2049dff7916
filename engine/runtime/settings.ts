import type { Budget } from '../../plan/budget.js';
import type { Plan, Task } from '../../plan/plan.js';

/** What `set` has changed for the rest of the run. A setting beats the plan, and a task's setting beats the run's. */
export interface Settings {
  jobs?: number;
  budget?: { usd?: number; tokens?: number };
  attempts?: number;
  infraRetries?: number;
  /** In the run's settings: the tasks whose own key was edited after the run's was set. */
  except?: { attempts?: string[]; infraRetries?: string[] };
  /** The agent for one attempt. `id` tells a pin that was used from a new one. */
  pin?: { agent: string; by: string; id: string };
}

/** What `set` takes, for the run and for one task. */
export const settingNames = {
  run: ['jobs', 'budget', 'budget.usd', 'budget.tokens', 'attempts', 'infraRetries'],
  task: ['agent', 'budget', 'budget.usd', 'budget.tokens', 'attempts', 'infraRetries'],
};

export type SettingsOf = (task?: string) => Settings;

/** Whether an edit of the plan's budget takes the place of a cap that a flag or `set` has given. */
export const overrulesCap = (
  cap: number | undefined,
  was: number | undefined,
  is: number | undefined,
  isFromGit: boolean,
) => was !== is && (!isFromGit || (is ?? Infinity) <= (cap ?? Infinity));

/** The budget of a plan or of a task, given its own settings. */
export const budgetOf = (planned: { budget?: Budget }, { budget }: Settings, usd?: number): Budget => ({
  usd: usd ?? budget?.usd ?? planned.budget?.usd,
  tokens: budget?.tokens ?? planned.budget?.tokens,
  per: planned.budget?.per,
});

/** The parts of a task's policy that can change while it runs. */
export function termsOf(task: Task, settingsOf: SettingsOf) {
  const [own, run] = [settingsOf(task.id), settingsOf()];
  const count = (key: 'attempts' | 'infraRetries') =>
    own[key] ?? (run.except?.[key]?.includes(task.id) ? undefined : run[key]) ?? task[key];
  return {
    attempts: count('attempts'),
    infraRetries: count('infraRetries'),
    agent: task.agent ?? null,
    escalate: task.escalate ?? null,
    pin: own.pin ?? null,
  };
}

/** The milliseconds between two looks at the base, or at a pull request that waits for people. */
export const pollOf = ({ poll = 60 }: Plan) => poll * 1000;

/** All that is polled shares the same moments, so that one request can serve many. A timer may fire a little early. */
export const nextPoll = (plan: Plan, now: number) =>
  Math.ceil((Math.floor(now / pollOf(plan) + 0.05) + 1) * pollOf(plan));
