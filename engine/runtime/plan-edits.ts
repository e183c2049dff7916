import { digest } from '../../actors/names.js';
import { runName } from '../../machines/keys.js';
import type { Budget } from '../../plan/budget.js';
import { changesBetween, describeChanges } from '../../plan/changes.js';
import type { Plan } from '../../plan/plan.js';
import type { RunRecords } from './run-records.js';
import type { Uses } from './runtime.js';
import { overrulesCap, type Settings } from './settings.js';

const counts = ['attempts', 'infraRetries'] as const;

/** Drops each `set` value whose key this edit changes, since the later of the two holds. */
function overruleSettings(records: RunRecords, before: Plan, plan: Plan, isFromGit: boolean): void {
  const keep = (task: string, settings: Settings) => {
    if (digest(settings) !== digest(records.settings(task))) records.put('settings', task, settings, { type: 'plan' });
  };
  const run = structuredClone(records.settings());
  for (const key of ['jobs', ...counts] as const) if (plan[key] !== before[key]) delete run[key];
  const overruleCaps = ({ budget }: Settings, was?: Budget, is?: Budget) => {
    for (const key of ['usd', 'tokens'] as const)
      if (overrulesCap(budget?.[key], was?.[key], is?.[key], isFromGit)) delete budget?.[key];
  };
  overruleCaps(run, before.budget, plan.budget);

  const earlier = new Map(before.tasks.map((task) => [task.id, task]));
  for (const task of plan.tasks) {
    const was = earlier.get(task.id) ?? task;
    const isSame = [...counts, 'agent' as const].every((key) => task[key] === was[key]) && !task.budget && !was.budget;
    if (isSame) continue;
    const own = structuredClone(records.settings(task.id));
    overruleCaps(own, was.budget, task.budget);
    for (const key of counts.filter((each) => task[each] !== was[each])) {
      own[key] = undefined;
      if (run[key] !== undefined) run.except = { ...run.except, [key]: [...(run.except?.[key] ?? []), task.id] };
    }
    if (task.agent !== was.agent) own.pin = undefined;
    keep(task.id, own);
  }
  keep('', run);
}

/** Journals how the plan differs from the version before it. */
export function recordEdit(
  { records, machines }: Uses<'records' | 'machines'>,
  before: Plan,
  plan: Plan,
  by?: string,
  isFromGit = false,
): void {
  const versions = digest([before, plan]);
  // A crash came between this record and the write of the plan's own file.
  if (records.get('edit')?.versions === versions) return;
  overruleSettings(records, before, plan, isFromGit);
  const changes = describeChanges(changesBetween(before, plan));
  if (changes.length === 0) changes.push('changed the order of tasks');
  const edit = { versions, path: machines.run.states.get(runName)?.path ?? 'starting', changes };
  records.put('edit', '', edit, { type: 'plan', by });
}
