import { type Keyed, ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { roundOf } from '../../machines/task/follow-up.js';
import { syncOf } from '../../machines/task/sync.js';
import type { Work } from '../../machines/values.js';
import { merge, takeFrom } from '../git/branch/rebase.js';
import { commitTree, startAt, variantOf } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';

type Judge<Input, Output> = (ctx: RepoContext, input: Input) => Promise<Output>;

/**
 * For a task that repairs a merge: its work, measured from git's own merge. A conflicted file is there as the branch had
 * it, so that markers which were left in count as added. Any other task's work stays as it is.
 */
export async function measuredAsRepair(ctx: RepoContext, key: string, work: Work): Promise<Work> {
  const task = ctx.task(ownerOf(key));
  const change = syncOf(task)?.change ?? roundOf(task)?.change;
  if (!change) return work;
  const merged = await merge(ctx, change, present(await startAt(ctx.git, work.base)));
  const tree = await takeFrom(ctx, merged.tree, work.base, merged.conflicted);
  return { ...work, base: (await variantOf(ctx, `${key}.8`, work, tree, [])).commit, baseTree: tree };
}

/** Has a gate judge only the repair of a merge, and not what teammates did to the base. */
export const asRepair =
  <Input extends Keyed & { work: Work }, Output extends object>(judge: Judge<Input, Output>): Judge<Input, Output> =>
  async (ctx, input) => {
    const { key, work } = input;
    const measured = await measuredAsRepair(ctx, key, work);
    if (measured === work) return judge(ctx, input);
    const repair = await variantOf(ctx, `${key}.9`, measured, work.tree, []);
    const output: Output & { work?: Work; message?: string } = await judge(ctx, { ...input, work: repair });
    if (!output.work) return output;
    const isSame = output.work.commit === repair.commit;
    return {
      ...output,
      work: isSame
        ? work
        : await commitTree(ctx, key, output.work.tree, work, output.message ?? ctx.task(ownerOf(key)).title),
    };
  };
