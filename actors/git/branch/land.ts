import type { Advanced } from '../../../machines/effects.js';
import type { Work } from '../../../machines/values.js';
import { messageOf } from '../../../plan/refusal.js';
import type { RepoContext } from '../../repo-context.js';
import { findCheckout } from '../checkouts.js';
import { keepHouse } from '../housekeeping.js';
import { branchRef, isOnBranch, readTip } from './refs.js';

/** Lands a checked candidate: moves the integration branch to it, but only from the candidate's own base. */
export async function advance(ctx: RepoContext, { commit, base }: Work): Promise<Advanced> {
  const ask = async (): Promise<Advanced | undefined> => {
    const tip = await readTip(ctx);
    if (tip.commit === base) return undefined;
    return { kind: (await isOnBranch(ctx, commit, tip.commit)) ? 'landed' : 'moved' };
  };

  let otherwise: Advanced;
  try {
    const path = await findCheckout(ctx.git, branchRef(ctx));
    if (!path) {
      await ctx.git.text(['update-ref', '-m', 'ashore: land', branchRef(ctx), commit, base]);
      await keepHouse(ctx.git);
      return { kind: 'landed' };
    }
    otherwise = { kind: 'checkedOut', path };
  } catch (error) {
    otherwise = { kind: 'fault', fault: { message: messageOf(error), at: Date.now() } };
  }
  // Ask the branch: a crash may have come between update-ref and our record of it, or a killed git moved the ref first.
  return (await ask()) ?? otherwise;
}
