import { digest } from '../actors/names.js';
import type { Policy } from '../machines/task/context.js';
import type { Task } from '../plan/plan.js';

import { type SettingsOf, termsOf } from './settings.js';

export const jobDigest = ({ prompt, run }: Task) => digest([prompt, run]);

export function policyOf(task: Task, settingsOf: SettingsOf = () => ({})): Policy {
  const { prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements } = task;
  return {
    kind: run === undefined ? 'agent' : 'run',
    ...termsOf(task, settingsOf),
    assumes: task.questions === 'assume',
    allowEmpty: task.allowEmpty,
    locks: task.lock,
    job: jobDigest(task),
    inputs: digest([prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements]),
  };
}
