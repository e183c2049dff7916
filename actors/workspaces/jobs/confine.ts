import { isFunctionCommand } from '../../../plan/functions.js';
import type { Job } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { probe, requireSandbox } from '../../sandbox/probe.js';
import { profileOf, scratchIn, withoutRepeats } from '../../sandbox/profile/index.js';
import { inOrder, type Launcher, type Rule } from '../../sandbox/rules.js';
import { allWorktrees, conditionOf, type Worktree } from '../record.js';
import { withCheckoutView } from '../view/checkout-view.js';
import { hasPython, redirectPython } from '../view/python.js';
import { redirectVariables, twinsIn } from '../view/redirect.js';
import { untrackedInCheckout } from '../view/untracked.js';
import { isolationIn, type Placement, situationOf } from './situation.js';
import { variablesIn } from './terms.js';

/** A job before it has a place. Its `env` has only the variables of its own. */
export type Unplaced = Omit<Job, 'cwd' | 'env' | 'sandbox'> & Partial<Pick<Job, 'env'>>;

/** How the job's sandbox will be started, if it gets one. An agent that must have one is refused without it. */
export async function launcherFor(ctx: RepoContext, placement: Placement): Promise<Launcher | undefined> {
  const { profile } = isolationIn(ctx, placement);
  if (profile === 'off') return undefined;
  if (placement.agent) await requireSandbox(ctx.plan, [placement.agent]);
  const found = await probe(profile);
  return 'argv' in found ? found : undefined;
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
  const viewed = async () => {
    const checkout = {
      root: ctx.git.repository.root,
      untracked: await untrackedInCheckout(ctx.git),
      links: situation.links,
    };
    return withCheckoutView(inOrder([...profile.rules, ...neighbours(ctx, worktree)]), checkout, worktree);
  };
  const rules = hasView ? await viewed() : profile.rules;
  return {
    ...job,
    env: Object.fromEntries(Object.entries({ ...env, ...profile.env }).filter(([name]) => !withheld.includes(name))),
    sandbox: { launcher, rules: withoutRepeats(rules), withheld, scratch: scratchIn(situation.ashoreHome) },
  };
}
