import { basename, dirname, join } from 'node:path';
import type { Agent } from '../../../plan/agents.js';
import { isFunctionCommand } from '../../../plan/functions.js';
import { isolationOfAgent } from '../../../plan/isolation.js';
import { worktreeRecords } from '../../git/checkouts.js';
import type { Job, Terms } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { probe, requireSandbox } from '../../sandbox/probe.js';
import { profileOf, type Situation, scratchIn, withoutRepeats } from '../../sandbox/profile/index.js';
import { inOrder, type Launcher, type Rule } from '../../sandbox/rules.js';
import { findLinks } from '../dependencies/links.js';
import { credentialsFileOf } from '../git/jobs-git.js';
import { usersSettings } from '../git/settings.js';
import { allWorktrees, conditionOf, ownFolderOf, type Worktree } from '../record.js';
import { withCheckoutView } from '../view/checkout-view.js';
import { hasPython, redirectPython } from '../view/python.js';
import { redirectVariables, twinsIn } from '../view/redirect.js';
import { untrackedInCheckout } from '../view/untracked.js';
import { variablesIn } from './terms.js';

/** Where a job runs, and in what capacity. */
export interface Placement {
  worktree: Worktree;
  /** The commit that the work there is measured from. */
  base: string;
  terms: Terms;
  /** An executor or a reviewer. `null` is the command of a `run` task. */
  agent?: Agent | null;
  trust?: Situation['trust'];
}

/** A job before it has a place. Its `env` has only the variables of its own. */
export type Unplaced = Omit<Job, 'cwd' | 'env' | 'sandbox'> & Partial<Pick<Job, 'env'>>;

const isolationIn = (ctx: RepoContext, { terms, agent }: Placement) =>
  agent ? isolationOfAgent(ctx.plan, agent) : terms.isolation;

/** How the job's sandbox will be started, if it gets one. An agent that must have one is refused without it. */
export async function launcherFor(ctx: RepoContext, placement: Placement): Promise<Launcher | undefined> {
  const { profile } = isolationIn(ctx, placement);
  if (profile === 'off') return undefined;
  if (placement.agent) await requireSandbox(ctx.plan, [placement.agent]);
  const found = await probe(profile);
  return 'argv' in found ? found : undefined;
}

async function situationOf(ctx: RepoContext, job: Job, placement: Placement): Promise<Situation> {
  const { git, allRepos } = ctx;
  const { worktree, agent, trust } = placement;
  const { root, commonDir } = git.repository;
  const { secretFiles, localRemotes } = await usersSettings(git);
  const folder = ctx.jobs.folderOf(job.key);
  const others = worktreeRecords(git).flatMap(({ path }) => path ?? []);
  const links = (await findLinks(ctx)).filter((path) => worktree.supplied.includes(path));
  return {
    isolation: isolationIn(ctx, placement),
    env: job.env,
    workspace: worktree.path,
    jobFolder: agent === undefined ? undefined : folder,
    jobsRoot: dirname(dirname(folder)),
    ashoreHome: dirname(ctx.slots),
    checkouts: [
      root,
      ...(basename(commonDir) === '.git' ? [dirname(commonDir)] : []),
      ...others,
      ...allRepos.map((each) => each.root),
    ],
    gitDirs: [commonDir, ...allRepos.map((each) => each.git)],
    remotes: localRemotes,
    links: links.map((path) => join(root, path)),
    secretFiles:
      secretFiles.length > 0
        ? [...secretFiles, ...allWorktrees(ctx).map((each) => credentialsFileOf({ own: ownFolderOf(each) }))]
        : [],
    program: agent && 'program' in agent ? { name: agent.program, model: agent.model } : undefined,
    trust,
  };
}

/** `setup` may install into a shared environment, as `pip install -e .` does, which then leads to another workspace. */
const neighbours = (ctx: RepoContext, { path: source }: Worktree): Rule[] =>
  (ctx.plan.setup.length > 0 ? allWorktrees(ctx) : [])
    .filter((each) => each.path !== source && conditionOf(each) === 'sound')
    .map(({ path }) => ({ path, access: 'showing', source }));

async function redirected(ctx: RepoContext, { env }: Job, { worktree, agent }: Placement) {
  const { root } = ctx.git.repository;
  const [untracked, isPython] = await Promise.all([untrackedInCheckout(ctx.git), hasPython(ctx.git)]);
  const variables = { ...env, ...redirectVariables(env, twinsIn(root, worktree.path, untracked), agent !== undefined) };
  return { ...variables, ...(isPython && redirectPython(worktree, root, untracked, variables.PYTHONPATH)) };
}

/** Gives a job its folder, its environment and its sandbox. */
export async function place(ctx: RepoContext, given: Unplaced, placement: Placement): Promise<Job> {
  const { worktree, base, terms, agent } = placement;
  const own = { ...variablesIn(worktree, base, terms), ...given.env };
  const job: Job = { ...given, cwd: worktree.path, env: { ...ctx.env, ...own } };
  // A worker places its own jobs. A job in a workspace that is gone fails to start, and says so.
  if (ctx.jobs.hasStarted(job.key) || (ctx.jobs.isRemote && job.portable) || conditionOf(worktree) !== 'sound')
    return job;

  const launcher = isFunctionCommand(job.command) ? undefined : await launcherFor(ctx, placement);
  const hasView = launcher !== undefined && agent === undefined;
  const env = hasView && launcher.kind === 'bubblewrap' ? job.env : await redirected(ctx, job, placement);
  if (!launcher) return { ...job, env };

  const situation = await situationOf(ctx, job, placement);
  const profile = profileOf(situation);
  const withheld = profile.withheld.filter((name) => !(name in own));
  const { root } = ctx.git.repository;
  const rules = hasView
    ? withCheckoutView(
        inOrder([...profile.rules, ...neighbours(ctx, worktree)]),
        root,
        worktree,
        await untrackedInCheckout(ctx.git),
      )
    : profile.rules;
  return {
    ...job,
    env: Object.fromEntries(Object.entries({ ...env, ...profile.env }).filter(([name]) => !withheld.includes(name))),
    sandbox: { launcher, rules: withoutRepeats(rules), withheld, scratch: scratchIn(situation.ashoreHome) },
  };
}
