import type { Work } from '../../../machines/values.js';
import { branchOf } from '../../../plan/plan.js';
import { Refusal } from '../../../plan/refusal.js';
import type { RepoContext } from '../../repo-context.js';
import { findCheckout } from '../checkouts.js';
import { isAncestor, refsOf, resolveAll } from '../commits.js';
import { foreignAfter, warningOfForeign } from './foreign.js';

export const branchRef = ({ plan }: RepoContext) => `refs/heads/${branchOf(plan)}`;

/** Points at the commit where the run started. */
export const baseRef = ({ plan }: RepoContext) => `${refsOf(plan.name)}/base`;

/** Exists if the run made the branch, and so may archive it. */
export const madeRef = ({ plan }: RepoContext) => `${refsOf(plan.name)}/made`;

/** This ref's name says which branch was current when the run started. That is the base if the plan names none. */
export const startedOnRef = ({ plan }: RepoContext, branch: string) => `${refsOf(plan.name)}/on/${branch}`;

/** Points at where a branch, such as `refs/heads/main`, stood when the run last looked. */
export const stoodRef = ({ plan }: RepoContext, ref: string) =>
  `${refsOf(plan.name)}/stood/${ref.slice('refs/'.length)}`;

/** The full name of the ref that a revision names, or '' if it names none. */
export const refNamed = ({ git }: RepoContext, name = 'HEAD') =>
  git.text(['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', name], { allow: [1] });

export async function tipOf(ctx: RepoContext): Promise<Work | undefined> {
  const text = await ctx.git.text(['for-each-ref', '--format=%(objectname) %(tree) %(refname)', branchRef(ctx)]);
  const [commit = '', tree = '', ref] = text.split(' ');
  return ref === branchRef(ctx) ? { commit, tree, base: commit, baseTree: tree } : undefined;
}

/** A commit that git has pruned is not on the branch. */
export async function isOnBranch(ctx: RepoContext, commit: string, tip: string): Promise<boolean> {
  if (commit === tip) return true;
  const [exists] = await resolveAll(ctx.git, [commit]);
  return exists !== undefined && isAncestor(ctx.git, commit, tip);
}

/** Returns the branch's tip. People may add commits to the branch, but the run stops if landed work is gone from it. */
export async function readTip(ctx: RepoContext): Promise<Work> {
  // Read first: a landing between the two reads would otherwise put the expected tip past the tip.
  const expectedTip = ctx.expectedTip();
  const tip = await tipOf(ctx);
  if (tip && expectedTip === undefined) return tip;
  const isOwn = tip && expectedTip && ctx.git.recent.descends(tip.commit, expectedTip);
  if (tip && expectedTip && (isOwn || (await isOnBranch(ctx, expectedTip, tip.commit)))) {
    const warning = isOwn ? null : await warningOfForeign(ctx.git, ctx.plan.name, branchOf(ctx.plan), expectedTip);
    ctx.warn(foreignAfter(expectedTip), warning);
    return tip;
  }
  const what = tip ? `was rewritten: ${expectedTip?.slice(0, 10)} is no longer on it` : 'was deleted';
  throw new Refusal(
    'state',
    `The branch ${branchOf(ctx.plan)} ${what}.`,
    'Nothing is lost. See the choices: ashore reconcile',
  );
}

export async function requireNotCheckedOut(ctx: RepoContext, toBe: 'moved' | 'archived'): Promise<void> {
  const path = await findCheckout(ctx.git, branchRef(ctx));
  if (!path) return;
  const message = `${branchOf(ctx.plan)} is checked out in ${path}, so it cannot be ${toBe}.`;
  throw new Refusal('environment', message, `In ${path}: git switch --detach`);
}
