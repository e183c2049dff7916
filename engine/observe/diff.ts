import { Git } from '../../actors/git/git.js';
import type { Plan } from '../../plan/plan.js';
import { repositoryOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import type { View } from '../read/model.js';
import { planWithFixes } from '../read/status.js';
import { requireTask } from '../unknown-task.js';

export interface Diff {
  task: string;
  base: string | null;
  commit: string | null;
  diff: string;
}

export async function diffOfTask(location: RunLocation, plan: Plan, view: View, task: string): Promise<Diff> {
  const { repo } = requireTask(planWithFixes(plan, view), task);
  const context = view.tasks.get(task)?.context;
  const commit = context?.commit ?? context?.work?.commit;
  if (!commit) return { task, base: null, commit: null, diff: '' };
  const git = new Git(await repositoryOf(location, plan, (context?.policy ?? { repo }).repo));
  const base = (await git.read(['rev-parse', `${commit}^`])).trim();
  const diff = await git.read(['diff', '--no-color', '--no-ext-diff', '--find-renames', base, commit, '--']);
  const { maskedIn } = await import('./mask.js');
  return { task, base, commit, diff: await maskedIn(location, plan, diff) };
}
