import { findAgent, manual, programs } from '../../plan/agents.js';
import { nearestRemedy } from '../../plan/nearest.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { amount, whole } from '../../plan/schema/values.js';
import type { Engine } from '../engine.js';
import { recordIds } from '../format.js';
import { type Settings, settingNames } from '../runtime/settings.js';
import { requireTask } from '../unknown-task.js';
import type { Command } from './schema.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', message, remedy);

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
export function set(engine: Engine, command: Extract<Command, { type: 'set' }>): string[] {
  const { task, values, by } = command;
  const allowed = task === undefined ? settingNames.run : settingNames.task;
  const settings: Settings = { ...engine.records.settings(task) };
  const path = engine.machines.task.states.get(task ?? '')?.path;
  if (path === 'landed' || path === 'skipped')
    throw refuse(`${task} is ${path}, so a setting would change nothing.`, `See it: ashore why ${task}`);

  for (const [key, value] of Object.entries(values)) {
    if (!allowed.includes(key)) {
      const hint =
        key === 'agent' ? 'Name the task: ashore set <task> agent=<agent>' : `These can: ${allowed.join(', ')}`;
      throw refuse(`"${key}" cannot be set for ${task ?? 'the run'}.`, hint);
    }
    if (settings.except && key in settings.except) settings.except = { ...settings.except, [key]: undefined };
    if (key === 'jobs' || key === 'attempts' || key === 'infraRetries') settings[key] = numberOf(key, value);
    else if (key === 'budget.tokens') settings.budget = { ...settings.budget, tokens: numberOf(key, value) };
    else if (key !== 'agent') settings.budget = { ...settings.budget, usd: numberOf('budget.usd', value) };
    else if (value === '' || (value === 'none' && !findAgent(engine.plan, value))) settings.pin = undefined;
    else {
      requireAgent(engine.plan, task, value);
      const step = engine.machines.task.states.get(task ?? '')?.context.step ?? 0;
      settings.pin = { agent: value, by: `${by}, by set`, id: `${engine.clock.now()}.${step}` };
    }
  }

  engine.records.put(recordIds.settings + (task ?? ''), settings, command);
  engine.config.overrule(Object.keys(values));
  engine.reconsider();
  return task === undefined ? [] : [task];
}
