import type { Base } from '../../machines/delivery/context.js';
import { Refusal } from '../../plan/refusal.js';
import { isAncestor, resolveAll } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import type { Tip } from './merge.js';

/** The fetched branches that the base will be pushed to. A topic branch that tracks origin/main is not pushed there. */
async function upstreamsOf({ git }: RepoContext, { branch, remote }: Base): Promise<string[]> {
  const ref = `refs/heads/${branch}`;
  const format = '--format=%(push) %(upstream) %(upstream:remoteref) .';
  const [pushed = '', tracked = '', trackedName] = (await git.text(['for-each-ref', format, ref])).split(' ');
  const refs = [pushed, trackedName === ref ? tracked : '', remote ? `refs/remotes/${remote}/${branch}` : ''];
  return [...new Set(refs)].filter((each) => each.startsWith('refs/remotes/'));
}

/** Refuses to make `merged` the base's tip if a push of it would be rejected. It goes by the last fetch, and makes none. */
export async function requirePushable(ctx: RepoContext, base: Base, tip: Tip, merged: Tip): Promise<void> {
  for (const ref of await upstreamsOf(ctx, base)) {
    const [theirs] = await resolveAll(ctx.git, [ref]);
    if (!theirs || (await isAncestor(ctx.git, theirs, merged.commit))) continue;

    const upstream = ref.slice('refs/remotes/'.length);
    const count = await ctx.git.text(['rev-list', '--count', theirs, `^${tip.commit}`, '--']);
    const isOnlyBehind = await isAncestor(ctx.git, tip.commit, theirs);
    throw new Refusal(
      'state',
      `${base.branch} is behind ${upstream} by ${count} commit${count === '1' ? '' : 's'}, so a push of the work would be rejected. Nothing was changed.`,
      [
        'Take those commits, checked: ashore sync',
        ...(isOnlyBehind ? [] : [`If you rewrote ${base.branch} on purpose, force that push first.`]),
        'Then give this command again.',
      ].join('\n'),
    );
  }
}
