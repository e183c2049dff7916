import { digest } from '../../actors/names.js';
import { changesBetween, describeChanges } from '../../plan/changes.js';
import type { Plan } from '../../plan/plan.js';
import type { Engine } from '../engine.js';
import { type Edit, recordIds } from '../format.js';
import { overrulesCap, type Settings } from './settings.js';

const counts = ['attempts', 'infraRetries'] as const;

/** Of a `set` and an edit of the same key, the later holds. */
function overruleSettings({ records: kept, config: { plan } }: Engine, before: Plan, isFromGit: boolean): void {
  const keep = (task: string, settings: Settings) => {
    if (digest(settings) !== digest(kept.settings(task)))
      kept.put(recordIds.settings + task, settings, { type: 'plan' });
  };
  const run = structuredClone(kept.settings());
  for (const key of ['jobs', ...counts] as const) if (plan[key] !== before[key]) delete run[key];
  for (const key of ['usd', 'tokens'] as const)
    if (overrulesCap(run.budget?.[key], before.budget?.[key], plan.budget?.[key], isFromGit)) delete run.budget?.[key];

  const earlier = new Map(before.tasks.map((task) => [task.id, task]));
  for (const task of plan.tasks) {
    const was = earlier.get(task.id) ?? task;
    const own = { ...kept.settings(task.id) };
    for (const key of counts.filter((each) => task[each] !== was[each])) {
      own[key] = undefined;
      if (run[key] !== undefined) run.except = { ...run.except, [key]: [...(run.except?.[key] ?? []), task.id] };
    }
    if (task.agent !== was.agent) own.pin = undefined;
    keep(task.id, own);
  }
  keep('', run);
}

/** Journals how the engine's plan differs from the version before it. */
export function recordEdit(engine: Engine, before: Plan, by?: string, isFromGit = false): void {
  const { plan } = engine.config;
  const versions = digest([before, plan]);
  // A crash came between this record and the plan's own file.
  if (engine.records.get<Edit>(recordIds.edit)?.versions === versions) return;
  overruleSettings(engine, before, isFromGit);
  const changes = describeChanges(changesBetween(before, plan));
  const edit: Edit = {
    versions,
    path: engine.runPath ?? 'starting',
    changes: changes.length > 0 ? changes : ['changed the order of tasks'],
  };
  engine.records.put(recordIds.edit, edit, { type: 'plan', by });
}
