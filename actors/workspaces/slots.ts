import { existsSync, mkdirSync, readlinkSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifThere, tryLink } from '../files.js';
import type { RepoContext } from '../repo-context.js';
import { hasFreePorts, ports } from './ports.js';
import type { Worktree } from './record.js';

// A slot is a port range, claimed by a link to the worktree that holds it. All of a user's runs share one folder of
// links, so two plans or repositories never get the same ports.

const linkOf = (ctx: RepoContext, slot: number) => join(ctx.slots, String(slot));
const holderOf = (ctx: RepoContext, slot: number) => ifThere(() => readlinkSync(linkOf(ctx, slot)));

/** Two runs may both find that a slot's worktree is gone. Only the run that creates the `.next` link takes the slot. */
function takeOver(ctx: RepoContext, slot: number, gone: string, path: string): boolean {
  const link = linkOf(ctx, slot);
  const next = `${link}.next`;
  if (!tryLink(path, next) && ifThere(() => readlinkSync(next)) !== path) return false;
  const isStillFree = holderOf(ctx, slot) === gone;
  if (isStillFree) renameSync(next, link);
  else rmSync(next);
  return isStillFree;
}

/** Returns the worktree's previous slot, or else the lowest free one. Skips slots whose ports are in use. */
export async function claimSlot(ctx: RepoContext, { path, slot: had }: Worktree): Promise<number> {
  const keep = async (slot: number) => {
    // Beyond `ports.ranges`, every range has been tried.
    if (slot > ports.ranges || (await hasFreePorts(slot))) return true;
    releaseSlot(ctx, { path, slot });
    return false;
  };
  if (had !== undefined && holderOf(ctx, had) === path && (await keep(had))) return had;
  mkdirSync(ctx.slots, { recursive: true });
  for (let slot = 1; ; slot++) {
    const holder = holderOf(ctx, slot);
    const isMine =
      holder === undefined
        ? tryLink(path, linkOf(ctx, slot))
        : holder === path || (!existsSync(holder) && takeOver(ctx, slot, holder, path));
    if (isMine && (await keep(slot))) return slot;
  }
}

export function releaseSlot(ctx: RepoContext, { path, slot }: Pick<Worktree, 'path' | 'slot'>): void {
  if (slot !== undefined && holderOf(ctx, slot) === path) rmSync(linkOf(ctx, slot), { force: true });
}
