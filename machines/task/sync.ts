import { manual } from '../../plan/agents.js';
import { defaults } from '../../plan/fill.js';
import type { Plan, Task } from '../../plan/plan.js';
import { reposOf } from '../../plan/repositories.js';
import { stepsOfTask } from '../../plan/steps.js';
import type { Delivered, Sync, TaskContext } from './context.js';

export type { Delivered, Sync };

// The base's new commits enter the run as a task, whose first work is the base's own change. So they get the merge
// queue, repairs, the budget and `claim` like any other. Each repository has one such task, which is used again and again.

export const syncName = (repo: string | undefined) => (repo === undefined ? '@sync' : `@sync:${repo}`);

export const isSyncName = (name: string) => name.startsWith('@sync');

export const syncOf = (task: Task & { sync?: Sync }) => task.sync;

function promptOf({ line, words, rewrites }: Sync): string {
  const news = rewrites.length > 0 ? `was rewritten, and its new history` : 'has new commits, which';
  return [
    `The base branch, ${line}, ${news} must be merged with the work that has landed in this run. The merge is in the files, and it has conflicts or fails a check.`,
    'Repair it, so that what each side set out to do still holds. Change nothing else.',
    ...(words ? ["## What the base's new commits say", words.replace(/^/gm, '> ')] : []),
  ].join('\n\n');
}

function taskOf(plan: Plan, repo: string | undefined, sync: Sync): Task & { sync: Sync } {
  const usual = plan.agent ?? plan.tasks.find((task) => task.agent && task.agent !== manual)?.agent ?? manual;
  const isGuarded = sync.guarded.length > 0;
  const agent = isGuarded ? manual : usual;
  const reviewers = plan.review && (plan.review.by ?? (agent === manual ? [] : [agent]));
  return {
    id: syncName(repo),
    title: sync.title,
    prompt: promptOf(sync),
    sync,
    repo,
    agent,
    files: isGuarded ? ['**', ...sync.guarded] : undefined,
    escalate: isGuarded ? undefined : plan.escalate,
    questions: plan.questions,
    review: plan.review && { ...plan.review, by: reviewers },
    steps: stepsOfTask({ agent: usual }, plan)?.filter(({ prompt, agent }) => !prompt || agent),
    approve: plan.approve,
    budget: plan.budget?.task,
    attempts: plan.attempts ?? defaults.attempts,
    infraRetries: plan.infraRetries,
    timeout: plan.timeout,
    idle: plan.idle ?? defaults.idle,
    forbidPatterns: plan.forbidPatterns ?? [],
    maxNewDependencies: plan.maxNewDependencies,
    ...{ needs: [], verify: [], supersedes: [], requires: [], forbids: [], requirements: {}, lock: [] },
    ...{ allowEmpty: true, allowTestChanges: false },
  };
}

/** The plan, and after its tasks the latest sync of each repository. */
export function withSyncs(plan: Plan, contextOf: (name: string) => Pick<TaskContext, 'sync'> | undefined): Plan {
  const added = reposOf(plan).flatMap((repo) => {
    const sync = contextOf(syncName(repo))?.sync;
    return sync && !plan.tasks.some(({ id }) => id === syncName(repo)) ? taskOf(plan, repo, sync) : [];
  });
  return added.length === 0 ? plan : { ...plan, tasks: [...plan.tasks, ...added] };
}
