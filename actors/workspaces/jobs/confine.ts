import { isFunctionCommand } from '../../../plan/functions.js';
import type { Job } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { probe, requireSandbox } from '../../sandbox/probe.js';
import { profileOf, scratchIn, withoutRepeats } from '../../sandbox/profile/index.js';
import { inOrder, type Launcher, type Rule } from '../../sandbox/rules.js';
import { secretsOf } from '../../secrets/known.js';
import { allWorktrees, conditionOf, type Worktree } from '../record.js';
import { withCheckoutViews } from '../view/checkout-view.js';
import { usersCheckouts } from '../view/checkouts.js';
import { hasPython, redirectPython } from '../view/python.js';
import { redirectVariables, twinsIn } from '../view/redirect.js';
import { builtByChecks, noteShown } from '../view/stale.js';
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

async function redirected(ctx: RepoContext, { env }: Job, worktree: Worktree, isThorough: boolean) {
  const [checkouts, isPython] = await Promise.all([usersCheckouts(ctx.git), hasPython(ctx.git)]);
  const variables = { ...env, ...redirectVariables(env, twinsIn(checkouts, worktree.path), isThorough) };
  return { ...variables, ...(isPython && redirectPython(worktree, checkouts, variables.PYTHONPATH)) };
}

/** Gives a job its folder, its environment and its sandbox. */
export async function place(ctx: RepoContext, given: Unplaced, placement: Placement): Promise<Job> {
  const { worktree, base, terms, agent } = placement;
  const own = { ...variablesIn(ctx, worktree, base, terms), ...given.env };
  const job: Job = { ...given, cwd: worktree.path, env: { ...ctx.env, ...own }, secrets: await secretsOf(ctx) };
  // A worker places its own jobs. A job in a workspace that is gone fails to start, and says so.
  if (ctx.jobs.hasStarted(job.key) || (ctx.jobs.isRemote && job.portable) || conditionOf(worktree) !== 'sound')
    return job;

  const launcher = isFunctionCommand(job.command) ? undefined : await launcherFor(ctx, placement);
  const isExecutor = agent !== undefined;
  const env = await redirected(ctx, job, worktree, !isExecutor && launcher?.kind !== 'bubblewrap');
  if (!launcher) {
    noteShown(worktree, []);
    return { ...job, env };
  }

  const situation = await situationOf(ctx, job, placement);
  const profile = profileOf(situation);
  const withheld = profile.withheld.filter((name) => !(name in own));
  const rules = isExecutor
    ? profile.rules
    : withCheckoutViews(inOrder([...profile.rules, ...neighbours(ctx, worktree)]), await usersCheckouts(ctx.git), {
        worktree,
        links: situation.links,
        built: builtByChecks(ctx),
      });
  return {
    ...job,
    env: Object.fromEntries(Object.entries({ ...env, ...profile.env }).filter(([name]) => !withheld.includes(name))),
    sandbox: { launcher, rules: withoutRepeats(rules), withheld, scratch: scratchIn(situation.ashoreHome) },
  };
}
