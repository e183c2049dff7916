import type { Task } from '../../plan/plan.js';
import { describeRepo, variableOf } from '../../plan/repositories.js';
import type { RepoContext } from '../repo-context.js';

function landedElsewhere(ctx: RepoContext, task: Task) {
  return task.needs.flatMap((id) => {
    const { repo, title } = ctx.task(id);
    const commit = repo === task.repo ? undefined : ctx.landedAs(id);
    const link = ctx.allRepos.find(({ name }) => name === repo);
    return commit && link ? { task: id, title, repo, git: link.git, commit } : [];
  });
}

/** The packet's fields for a plan with several repositories. The home repository's name is null. */
export function otherReposIn(ctx: RepoContext, task: Task) {
  if (ctx.allRepos.length === 0) return {};
  return {
    repo: task.repo ?? null,
    repos: ctx.allRepos.map(({ name = null, git, branch }) => ({ name, git, branch })),
    prerequisites: landedElsewhere(ctx, task).map((each) => ({ ...each, repo: each.repo ?? null })),
  };
}

export function adviceOnOtherRepos(ctx: RepoContext, task: Task): string[] {
  const landed = landedElsewhere(ctx, task);
  if (landed.length === 0) return [];
  const lines = landed.slice(0, 50).map(({ task: id, title, repo, commit }) => {
    return `- "${id}" (${title}), in ${describeRepo(repo)}: git -C "$${variableOf(repo)}_GIT" show ${commit}`;
  });
  return [
    '## Work in other repositories',
    'This task builds on work that has landed elsewhere. It is not in this folder, nor in any other checkout. ' +
      'Each command shows one change; put :<path> after the commit to see a whole file. Change nothing there.',
    lines.join('\n'),
  ];
}
