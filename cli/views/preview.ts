import type { Preview } from '../../engine/observe/preview.js';
import { branchesOf, inRepo } from '../../plan/repositories.js';
import { oneLine } from '../text.js';
import { needsAttention } from './phrases.js';
import { problemView } from './status.js';

const worktreeWords = {
  reuse: 'in its worktree',
  restore: 'in a worktree restored from its ref',
  create: 'in a clean worktree',
};

export function previewView({ name, branch, repos, actions, tasks, archives, hasSource }: Preview): string {
  const width = actions.reduce((most, { task }) => Math.max(most, task.length), 0);
  return [
    ...(archives ? ['The stored run would be archived first, with its branch under ashore-archive/.'] : []),
    actions.length > 0
      ? `A run of ${name} would land on ${oneLine(branchesOf({ branch, repos }))}, in this order:`
      : `${name} has no task that could run.`,
    ...actions.map(
      ({ task, repo, action, worktree, note }) =>
        `  ${action.padEnd(6)} ${task.padEnd(width)}  ${worktreeWords[worktree]}${inRepo(repo)}${note ? `; ${note}` : ''}`,
    ),
    ...tasks.filter(needsAttention).map((task) => problemView(task)),
    ...(hasSource ? ['It would also take what is new from the source. See that: ashore doctor'] : []),
    'Nothing was changed.',
  ].join('\n');
}
