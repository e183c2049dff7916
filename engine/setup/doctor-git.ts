import { nextStart } from '../../actors/delivery/start.js';
import {
  requireBranchName,
  requireGit,
  requireIdentity,
  requireLfs,
  requireSigning,
} from '../../actors/git/preflight.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { fine, type Observation, type Topic, warning } from '../../actors/setup/observation.js';
import { short } from '../../machines/short.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';

/** Records what `look` observes, and returns false if that includes a failure. A thrown error is a failure. */
export type Examine = (
  topic: Topic,
  look: () => Promise<Observation | Observation[]>,
  doing?: string,
) => Promise<boolean>;

/** Returns the commit that a task would start from, if there is one. */
export async function examineGit(ctx: RepoContext, isNew: boolean, examine: Examine): Promise<Work | undefined> {
  await examine('git', async () => fine('git', await requireGit(ctx)));
  const hasIdentity = await examine('identity', async () => {
    await requireIdentity(ctx);
    return fine('identity', (await ctx.git.text(['var', 'GIT_AUTHOR_IDENT'])).replace(/>.*/, '>'));
  });
  await examine('signing', async () => {
    if (!(await ctx.signsCommits())) return fine('signing', 'Commits are not signed.');
    if (!hasIdentity) return warning('signing', 'Signing was not tried.', 'Set an identity, then: ashore doctor');
    await requireSigning(ctx);
    return fine('signing', 'A trial commit was signed, as every landing will be.');
  });
  if (isNew) await examine('git', () => requireLfs(ctx).then(() => []));

  let start: Work | undefined;
  await examine('branch', async () => {
    start = await nextStart(ctx);
    if (isNew) await requireBranchName(ctx);
    return fine('branch', `Work lands on ${branchOf(ctx.plan)}, from ${short(start.commit)}.`);
  });
  return start;
}
