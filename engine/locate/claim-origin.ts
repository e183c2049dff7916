import { basename, join } from 'node:path';
import { readOwnJson } from '../../actors/files.js';
import { ownFolderOf, pointerOf } from '../../actors/workspaces/record.js';

/** The checkout and the plan from which a worktree was claimed. This file lies beside the packet. */
export interface ClaimOrigin {
  repo: string;
  plan?: string;
}

export const claimOriginFile = 'home.json';

/** A command that is typed in a claimed worktree is for the run that lent it, whatever plan the worktree holds. */
export function claimOriginOf(root: string): ClaimOrigin | undefined {
  if (!basename(root).startsWith('work-')) return undefined;
  // A stored run may have lent a linked worktree.
  const linked = pointerOf(root);
  return readOwnJson<ClaimOrigin>(join(linked ? join(linked, 'ashore') : ownFolderOf({ path: root }), claimOriginFile));
}
