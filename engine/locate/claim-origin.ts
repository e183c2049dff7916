import { readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readOwnJson } from '../../actors/files.js';

/** The checkout and the plan from which a worktree was claimed. This file lies beside the packet. */
export interface ClaimOrigin {
  repo: string;
  plan?: string;
}

export const claimOriginFile = 'home.json';

/** A command that is typed in a claimed worktree is for the run that lent it, whatever plan the worktree holds. */
export function claimOriginOf(root: string): ClaimOrigin | undefined {
  const link = join(root, '.git');
  if (!basename(root).startsWith('work-') || !statSync(link, { throwIfNoEntry: false })?.isFile()) return undefined;
  const gitDir = resolve(root, readFileSync(link, 'utf8').replace(/^gitdir: |\s+$/g, ''));
  return readOwnJson<ClaimOrigin>(join(gitDir, 'ashore', claimOriginFile));
}
