import type { Base } from '../../machines/delivery/context.js';
import { nameOfLine } from '../../machines/delivery/line-name.js';
import { Refusal } from '../../plan/refusal.js';
import { type Failure, failureOf } from '../forge/outage.js';
import { isAncestor, refsOf, startAt } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf, remotesOf } from './base.js';
import type { Tip } from './merge.js';
import { fetchInto, upstreamRef } from './remote.js';

/** A branch that stands for the base: the local one, or its upstream. */
export interface Line extends Tip {
  /** Such as `refs/heads/main` or `refs/remotes/origin/main`. A fetch by ashore may be ahead of that ref. */
  ref: string;
}

export const isRemoteLine = (ref: string) => ref.startsWith('refs/remotes/');

export interface Upstream {
  remote: string;
  /** The branch there, the user's ref for it, and the ref that ashore fetches it into. */
  branch: string;
  ref: string;
  fetched: string;
}

/** The branch that the base tracks, else the one of its name on origin. */
export async function upstreamOf(ctx: RepoContext, base: Base): Promise<Upstream | undefined> {
  const format = '--format=%(refname) %(upstream) %(upstream:remotename) %(upstream:remoteref) .';
  const listing = base.remote ? '' : await ctx.git.text(['for-each-ref', format, `refs/heads/${base.branch}`]);
  const [own, ref = '', remote = '', there = ''] = listing.split(' ');
  if (own === `refs/heads/${base.branch}` && isRemoteLine(ref)) {
    const branch = nameOfLine(there);
    return {
      remote,
      branch,
      ref,
      fetched: branch === base.branch ? upstreamRef(ctx) : `${refsOf(ctx.plan.name)}/tracked`,
    };
  }
  const [only, ...more] = await remotesOf(ctx);
  if (only === undefined) return undefined;
  const { branch, remote: name = more.length > 0 ? 'origin' : only } = base;
  const namesake = { remote: name, branch, ref: `refs/remotes/${name}/${branch}`, fetched: upstreamRef(ctx) };
  return (await startAt(ctx.git, namesake.ref)) || (await startAt(ctx.git, namesake.fetched)) ? namesake : undefined;
}

/** The later of ashore's last fetch and the user's. */
async function lastFetched({ git }: RepoContext, { ref, fetched }: Upstream) {
  const [ours, theirs] = [await startAt(git, fetched), await startAt(git, ref)];
  return !ours || (theirs && (await isAncestor(git, ours.commit, theirs.commit))) ? theirs : ours;
}

export interface Lines {
  /** The local base comes first. A run that started on a tag or a detached HEAD has none. */
  lines: Line[];
  /** Why the upstream is only as it was last fetched. */
  failure?: Failure;
}

export async function linesOf(
  ctx: RepoContext,
  { into, fetches }: { into?: string; fetches?: boolean } = {},
): Promise<Lines> {
  const base = await baseOf(ctx, into).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
  if (!base) return { lines: [] };
  const [ref, upstream] = [`refs/heads/${base.branch}`, await upstreamOf(ctx, base)];
  const local = await startAt(ctx.git, ref);
  const lines: Line[] = local ? [{ ref, commit: local.commit, tree: local.tree }] : [];
  if (!upstream) return { lines };

  const failure = fetches
    ? await fetchInto({ ctx, name: upstream.remote }, upstream.branch, upstream.fetched).then(
        () => undefined,
        failureOf,
      )
    : undefined;
  const remote = await (fetches && !failure ? startAt(ctx.git, upstream.fetched) : lastFetched(ctx, upstream));
  return {
    lines: remote ? [...lines, { ref: upstream.ref, commit: remote.commit, tree: remote.tree }] : lines,
    failure,
  };
}
