import { short } from '../../machines/short.js';
import type { Uses } from '../runtime/runtime.js';
import { requireTask } from '../unknown-task.js';
import { refuse } from './refusals.js';
import type { Of } from './schema.js';

/** Refuses a decision about other work than the task's latest, and comments that no agent would read. */
export function requireSubject(
  { machines, config }: Uses<'machines' | 'config'>,
  task: string,
  { commit, comments }: Pick<Of<'reject'>, 'commit' | 'comments'>,
): void {
  const latest = machines.task.contextOf(task)?.work?.commit;
  if ((commit ?? comments) === undefined) return;
  if (!latest) throw refuse(`${task} has no work yet.`, `See where it stands: ashore why ${task}`);
  if (commit !== undefined && !latest.startsWith(commit))
    throw refuse(`What waits for ${task} is commit ${short(latest)}, not ${commit}.`, `See it: ashore diff ${task}`);
  if (comments && requireTask(config.plan, task).run !== undefined)
    throw refuse(`${task} runs a command, and has no agent to read comments.`, 'Change its "run" in the plan.');
}
