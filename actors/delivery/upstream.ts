import type { Base } from '../../machines/delivery/context.js';
import { nameOfLine } from '../../machines/delivery/line-name.js';
import { short } from '../../machines/short.js';
import { Refusal } from '../../plan/refusal.js';
import { isAncestor, resolveAll } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import type { Line } from './lines.js';
import type { Tip } from './merge.js';

const afterPull = (branch: string) =>
  `On ${branch}, catch up: git pull --rebase\nTake that, checked: ashore sync\nThen give this command again.`;

/** The fetched branches that the base will be pushed to. A topic branch that tracks origin/main is not pushed there. */
async function upstreamsOf({ git }: RepoContext, { branch, remote }: Base): Promise<string[]> {
  const ref = `refs/heads/${branch}`;
  const format = '--format=%(push) %(upstream) %(upstream:remoteref) .';
  const [pushed = '', tracked = '', trackedName] = (await git.text(['for-each-ref', format, ref])).split(' ');
  const refs = [pushed, trackedName === ref ? tracked : '', remote ? `refs/remotes/${remote}/${branch}` : ''];
  return [...new Set(refs)].filter((each) => each.startsWith('refs/remotes/'));
}

/**
 * Refuses a base that still has a commit which was forced off its upstream. The delivery would join the two, and the next
 * push would bring that commit back. The reflog of the user's own ref says what the upstream once had.
 */
export async function requireNothingForcedOff({ git }: RepoContext, branch: string, base: Tip, upstream: Line) {
  const fork = await git.text(['merge-base', '--fork-point', upstream.ref, base.commit], { allow: [1, 128] });
  if (!fork || (await isAncestor(git, fork, upstream.commit))) return;
  throw new Refusal(
    'state',
    `${nameOfLine(upstream.ref)} was rewritten, and no longer has ${short(fork)}, which ${branch} still has. Nothing was changed.`,
    afterPull(branch),
  );
}

/** The user's own commits are not ashore's to rebase, and joining them with the upstream would take a merge commit. */
export async function requireOneLine({ git }: RepoContext, branch: string, base: Tip, upstream: Line, taken: Tip) {
  if ((await isAncestor(git, taken.commit, base.commit)) || (await isAncestor(git, base.commit, taken.commit))) return;
  throw new Refusal(
    'state',
    `${branch} and ${nameOfLine(upstream.ref)} have each got commits of their own, so the history would not be linear. Nothing was changed.`,
    afterPull(branch),
  );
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
