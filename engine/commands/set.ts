import { is } from '../../machines/tags.js';
import { followedBy, followUpName } from '../../machines/task/follow-up.js';
import { findAgent, manual, programs } from '../../plan/agents.js';
import { nearestRemedy } from '../../plan/nearest.js';
import type { Plan } from '../../plan/plan.js';
import { amount, whole } from '../../plan/schema/values.js';
import type { Parts } from '../engine.js';
import { type Settings, settingNames } from '../runtime/settings.js';
import { requireTask } from '../unknown-task.js';
import { refuse } from './refusals.js';
import type { Of } from './schema.js';

export function requireAgent(plan: Plan, task: string | undefined, name: string): void {
  if (task !== undefined && requireTask(plan, task).run !== undefined) {
    throw refuse(
      `${task} runs a command, and has no agent.`,
      name === manual ? `To do it by hand: ashore claim ${task}` : 'Change its "run" in the plan.',
    );
  }
  if (name === manual || findAgent(plan, name)) return;
  const known = [...Object.keys(plan.agents), ...programs];
  throw refuse(`There is no agent "${name}".`, nearestRemedy(name, known, `There are: ${known.join(', ')}`));
}

const numbers = {
  jobs: whole(1, 1000),
  attempts: whole(1),
  infraRetries: whole(0),
  'budget.usd': amount,
  'budget.tokens': whole(0, 1e15),
};

function numberOf(key: keyof typeof numbers, value: string): number | undefined {
  if (value === '') return undefined;
  const { data, error } = numbers[key].safeParse(value);
  if (error)
    throw refuse(`${key} ${error.issues[0]?.message}.`, `To go back to the plan's value, leave it empty: ${key}=`);
  return data;
}

/** Changes settings for the rest of the run. An empty value withdraws one. */
export function set(
  uses: Parts<'config' | 'records' | 'machines' | 'clock' | 'scheduler' | 'lateSteps'>,
  command: Of<'set'>,
): string[] {
  const { config, records, machines, clock, scheduler, lateSteps } = uses;
  const { task, values, by } = command;
  const allowed = task === undefined ? settingNames.run : settingNames.task;
  if (task !== undefined && followedBy(task) !== task && Object.keys(values).some((key) => key.startsWith('budget')))
    throw refuse(
      `${task} is paid from the budget of ${followedBy(task)}.`,
      `Set that: ashore set ${followedBy(task)} budget=<usd>`,
    );
  const settings: Settings = { ...records.settings(task) };
  const state = machines.task.states.get(task ?? '');
  // The answers to a pull request's feedback, and the steps that follow a landing, are paid from their task's budget.
  const later = [machines.task.states.get(followUpName(task ?? '')), lateSteps.ofTask(task ?? '')];
  const isForLaterWork =
    later.some((each) => each?.isDone === false) && Object.keys(values).every((key) => key.startsWith('budget'));
  if (is(state, 'finished') && !isForLaterWork)
    throw refuse(`${task} is ${state?.path}, so a setting would change nothing.`, `See it: ashore why ${task}`);

  for (const [key, given] of Object.entries(values)) {
    const value = String(given);
    if (!allowed.includes(key)) {
      const hint =
        key === 'agent' ? 'Name the task: ashore set <task> agent=<agent>' : `These can: ${allowed.join(', ')}`;
      throw refuse(`"${key}" cannot be set for ${task ?? 'the run'}.`, hint);
    }
    if (settings.except && key in settings.except) settings.except = { ...settings.except, [key]: undefined };
    if (key === 'jobs' || key === 'attempts' || key === 'infraRetries') settings[key] = numberOf(key, value);
    else if (key === 'budget.tokens') settings.budget = { ...settings.budget, tokens: numberOf(key, value) };
    else if (key !== 'agent') settings.budget = { ...settings.budget, usd: numberOf('budget.usd', value) };
    else if (value === '' || (value === 'none' && !findAgent(config.plan, value))) settings.pin = undefined;
    else {
      requireAgent(config.plan, task, value);
      settings.pin = { agent: value, by: `${by}, by set`, id: `${clock.now()}.${state?.context.step ?? 0}` };
    }
  }

  records.put('settings', task ?? '', settings, command);
  config.overrule(task === undefined ? Object.keys(values) : []);
  scheduler.followSettings();
  return task === undefined ? [] : [task];
}
