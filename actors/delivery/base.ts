import type { Base } from '../../machines/delivery/context.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { refNamed, startedOnRef } from '../git/branch/refs.js';
import type { RepoContext } from '../repo-context.js';

export const remotesOf = async ({ git }: RepoContext) => (await git.text(['remote'])).split('\n').filter(Boolean);

/** The branch to deliver to: the one that is asked for, else the plan's, else the one that was current when the run started. */
export async function baseOf(ctx: RepoContext, asked = ctx.plan.base): Promise<Base> {
  const { git } = ctx;
  const prefix = startedOnRef(ctx, '');
  const started = asked === undefined ? await git.text(['for-each-ref', '--format=%(refname)', prefix]) : '';
  const named = asked ?? 'HEAD';
  const ref = started ? `refs/heads/${started.slice(prefix.length)}` : await refNamed(ctx, named);
  if (ref.startsWith('refs/heads/') && ref.slice(11) !== branchOf(ctx.plan)) return { branch: ref.slice(11) };
  const remote = (await remotesOf(ctx)).find((name) => ref.startsWith(`refs/remotes/${name}/`));
  if (remote) return { remote, branch: ref.slice(`refs/remotes/${remote}/`.length) };
  const what = ref.startsWith('refs/heads/') ? 'is the integration branch itself' : 'is not a branch';
  throw new Refusal(
    'environment',
    `The base (${named}) ${what}, so there is nowhere to deliver to.`,
    'Before a run, set "base" in the plan. After one: ashore finish --into <branch>',
  );
}
