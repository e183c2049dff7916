import { digest } from '../actors/names.js';
import type { Policy } from '../machines/task/context.js';
import type { Task } from '../plan/plan.js';

export const jobDigest = ({ prompt, run }: Task) => digest([prompt, run]);

export function policyOf(task: Task): Policy {
  const { prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements } = task;
  return {
    kind: run === undefined ? 'agent' : 'run',
    attempts: task.attempts,
    infraRetries: task.infraRetries,
    allowEmpty: task.allowEmpty,
    locks: task.lock,
    job: jobDigest(task),
    inputs: digest([prompt, run, files, verify, requires, forbids, forbidPatterns, maxNewDependencies, requirements]),
  };
}
