import { oncePerPlan } from './once-per-plan.js';
import { branchOf, type Plan } from './plan.js';
import { repeatsByDefault } from './repeat.js';
import { repoOfBarrier } from './waves.js';

// A repository is identified by its name in `repos`. The home repository, which holds the run's state, is `undefined`.

/** Every repository of the plan, the home one first. */
export const reposOf = (plan: Pick<Plan, 'repos'>): Array<string | undefined> => [
  undefined,
  ...Object.keys(plan.repos ?? {}),
];

/** Narrows the plan to one repository's settings and tasks. */
export function planIn(plan: Plan, repo: string | undefined): Plan {
  if (!plan.repos) return plan;
  const { repos, ...shared } = plan;
  const own = repo === undefined ? undefined : repos[repo];
  const tasks = plan.tasks.filter((task) => task.repo === repo);
  // A repository with no tasks needs no setup or checks: a folder of plans has no `npm test`.
  const isIdle = tasks.length === 0 && plan.tasks.length > 0;
  return {
    ...shared,
    repo,
    tasks,
    base: own?.base ?? plan.base,
    branch: own?.branch ?? plan.branch,
    context: [plan.context, own?.context].filter(Boolean).join('\n\n') || undefined,
    setup: isIdle ? [] : (own?.setup ?? plan.setup),
    verify: isIdle ? [] : (own?.verify ?? plan.verify),
    baseMayFail: own?.baseMayFail ?? plan.baseMayFail,
    repeat: repeatsByDefault(plan),
    hooks: own?.hooks ?? plan.hooks,
    env: own?.env ? { ...plan.env, ...own.env } : plan.env,
    services: isIdle ? undefined : (own?.services ?? plan.services),
    copy: own?.copy ?? plan.copy,
    link: own?.link ?? plan.link,
    generated: own?.generated ?? plan.generated,
    protect: own?.protect ?? plan.protect,
  };
}

export const branchIn = (plan: Plan, repo: string | undefined) =>
  (repo === undefined ? undefined : plan.repos?.[repo]?.branch) ?? branchOf(plan);

const reposByTask = oncePerPlan(({ tasks }) => new Map(tasks.map(({ id, repo }) => [id, repo])));

/** The repository of a task or a wave's barrier. */
export function repoOf(plan: Plan, owner: string): string | undefined {
  if (!plan.repos) return undefined;
  return reposByTask(plan).get(owner) ?? repoOfBarrier(owner) ?? /^@pr:(.+)/.exec(owner)?.[1];
}

/** The prefix of the environment variables that describe a repository to jobs. */
export const variableOf = (repo: string | undefined) =>
  repo === undefined ? 'ASHORE_HOME' : `ASHORE_REPO_${repo.toUpperCase().replace(/\W/g, '_')}`;

export const describeRepo = (repo: string | undefined) =>
  repo === undefined ? 'the home repository' : `the repository "${repo}"`;

/** The suffix for a branch or commit in a message. It is empty for the home repository. */
export const inRepo = (repo: string | null | undefined) => (repo ? ` in ${repo}` : '');

/** Where a run's work lands, as a phrase. */
export const branchesOf = ({
  branch,
  repos = [],
}: {
  branch: string;
  repos?: Array<{ name: string; branch: string }>;
}) => [branch, ...repos.map((each) => each.branch + inRepo(each.name))].join(' + ');

/** The entries of `repos`, as `status` lists them. */
export const listRepos = (plan: Plan) =>
  plan.repos && Object.entries(plan.repos).map(([name, { path }]) => ({ name, path, branch: branchIn(plan, name) }));
