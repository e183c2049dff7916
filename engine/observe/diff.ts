import { Git } from '../../actors/git/git.js';
import type { Plan } from '../../plan/plan.js';
import { repositoryOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { savedWork } from '../past/saved-work.js';
import type { View } from '../read/model.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { requireTask } from '../unknown-task.js';

export interface Diff {
  task: string;
  base: string | null;
  commit: string | null;
  diff: string;
}

export async function diffOfTask(location: RunLocation, plan: Plan, view: View, task: string): Promise<Diff> {
  const { repo } = requireTask(withOwnTasks(plan, view), task);
  const context = view.tasks.get(task)?.context;
  const nothing = { task, base: null, commit: null, diff: '' };
  if (!context || !(context.commit || context.work || location.archive)) return nothing;
  const git = new Git(await repositoryOf(location, plan, (context.policy ?? { repo }).repo));
  const saved = location.archive && !context.commit ? await savedWork(git, location.archive.id, task) : undefined;
  const commit = context.commit ?? saved ?? context.work?.commit;
  if (!commit) return nothing;
  const base = (await git.read(['rev-parse', `${commit}^`])).trim();
  // The user's settings must not change the form of the diff, decrypt a file in it, or leave anything out of it.
  const flags = [
    ...['--no-color', '--no-ext-diff', '--no-textconv', '--find-renames', '--src-prefix=a/', '--dst-prefix=b/'],
    ...['--submodule=short', '--ignore-submodules=none'],
  ];
  // A repaired merge is measured from git's own merge, or the repair would be lost among the base's changes.
  const isRepair = (context.sync ?? context.round?.merges) !== undefined && context.attempts + context.freeRuns > 0;
  const range = isRepair
    ? ['show', '--no-show-signature', '--format=', '--remerge-diff', commit]
    : ['diff', base, commit];
  const diff = await git.read([...range, ...flags, '--']);
  const { maskedIn } = await import('./mask.js');
  return { task, base, commit, diff: await maskedIn(location, plan, diff) };
}
