import { short } from '../../../machines/short.js';
import type { Work } from '../../../machines/values.js';
import { branchOf } from '../../../plan/plan.js';
import { Refusal } from '../../../plan/refusal.js';
import { shellWord } from '../../../plan/shell.js';
import type { RepoContext } from '../../repo-context.js';
import { borrowedRefsOf, refsOf, resolveAll, updateRefs } from '../commits.js';
import { listRefs } from '../reader.js';
import { branchRef, madeRef, requireNotCheckedOut, tipOf } from './refs.js';

export const archivedBranch = (archivedName: string) => `ashore-archive/${archivedName}`;

/** The tip of the integration branch, if the run made that branch. Refuses if the branch is checked out. */
export async function tipToArchive(ctx: RepoContext): Promise<Work | undefined> {
  const [made] = await resolveAll(ctx.git, [madeRef(ctx)]);
  const tip = made ? await tipOf(ctx) : undefined;
  if (tip) await requireNotCheckedOut(ctx, 'archived');
  return tip;
}

/** Moves the run's refs aside under a new name, and its branch too if the run made it. No work is deleted. */
export async function archiveRefs(ctx: RepoContext, archivedName: string): Promise<void> {
  const prefix = refsOf(ctx.plan.name);
  const [refs, tip] = await Promise.all([listRefs(ctx.git, `${prefix}/`), tipToArchive(ctx)]);
  const pins = refs.filter(({ ref }) => ref.startsWith(borrowedRefsOf(ctx.plan.name)));
  const moves = [
    ...(tip ? [{ from: branchRef(ctx), to: `refs/heads/${archivedBranch(archivedName)}`, commit: tip.commit }] : []),
    ...refs
      .filter((each) => !pins.includes(each))
      .map(({ ref, commit }) => ({
        from: ref,
        to: refsOf(`@archive/${archivedName}`) + ref.slice(prefix.length),
        commit,
      })),
  ];
  const updates = moves.flatMap(({ from, to, commit }) => [`update ${to} ${commit}`, `delete ${from} ${commit}`]);
  await updateRefs(ctx.git, [...updates, ...pins.map(({ ref }) => `delete ${ref}`)]);
}

/** Throws if a commit reached the branch between the last look of `finish` and the archiving. */
export async function requireNothingLate(ctx: RepoContext, archivedName: string, delivered: string): Promise<void> {
  const branch = archivedBranch(archivedName);
  const [archived] = await resolveAll(ctx.git, [`refs/heads/${branch}`]);
  if (!archived || archived === delivered) return;
  throw new Refusal(
    'state',
    `The run is archived, but ${branchOf(ctx.plan)} moved to ${short(archived)} after it was delivered. The base lacks that work.`,
    `It is kept, unchecked, on ${branch}. To take it: git merge ${shellWord(branch)}`,
  );
}
