import { type Keyed, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { roundOf } from '../../machines/task/follow-up.js';
import { syncOf } from '../../machines/task/sync.js';
import type { Work } from '../../machines/values.js';
import { merge, takeFrom } from '../git/branch/rebase.js';
import { commitTree, startAt, variantOf } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';

type Judge<Input, Output> = (ctx: RepoContext, input: Input) => Promise<Output>;

/**
 * Has a gate judge only the repair of a merge, and not what teammates did to the base. The work is measured from git's own
 * merge, in which a conflicted file is as the branch had it, so that markers which were left in count as added.
 */
export const asRepair =
  <Input extends Keyed & { work: Work }, Output extends object>(judge: Judge<Input, Output>): Judge<Input, Output> =>
  async (ctx, input) => {
    const { key, work } = input;
    const task = ctx.task(ownerOf(key));
    const change = syncOf(task)?.change ?? roundOf(task)?.change;
    if (!change) return judge(ctx, input);
    const merged = await merge(ctx, change, present(await startAt(ctx.git, work.base)));
    const tree = await takeFrom(ctx, merged.tree, work.base, merged.conflicted);
    const from = await variantOf(ctx, `${key}.8`, work, tree, []);
    const repair = await variantOf(ctx, `${key}.9`, { ...work, base: from.commit, baseTree: tree }, work.tree, []);
    const output: Output & { work?: Work; message?: string } = await judge(ctx, { ...input, work: repair });
    if (!output.work) return output;
    const isSame = output.work.commit === repair.commit;
    return {
      ...output,
      work: isSame ? work : await commitTree(ctx, key, output.work.tree, work, output.message ?? task.title),
    };
  };
