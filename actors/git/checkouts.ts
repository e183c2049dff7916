import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../plan/refusal.js';
import { namesIn, textIfThere } from '../files.js';
import type { Git } from './git.js';

/** `git worktree` can fail while another `git worktree` is writing its record, so ours run one at a time. */
export const oneWorktreeCommand = pLimit(1);

/** Retries a failed command, because another run or the user may be running `git worktree` at the same time. */
export async function betweenWorktreeCommands<Result>(command: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await oneWorktreeCommand(command);
    } catch (error) {
      if (tries === 4) throw error;
      await sleep(50 * tries);
    }
  }
}

/** A fetch reads every worktree's HEAD, and fails on one that is being added. A fetch is slow, so it queues only then. */
export const fetchBesideWorktrees = <Result>(fetch: () => Promise<Result>) =>
  fetch().catch((error) =>
    /worktrees\/[^/]+\/(HEAD|commondir)/.test(messageOf(error))
      ? betweenWorktreeCommands(fetch)
      : Promise.reject(error),
  );

/** Git's records of linked worktrees: each one's own git folder, and the folder that it is for. */
export function worktreeRecords(git: Git): Array<{ gitDir: string; path: string | undefined }> {
  const parent = join(git.repository.commonDir, 'worktrees');
  return namesIn(parent).map((name) => {
    const gitDir = join(parent, name);
    const pointer = textIfThere(join(gitDir, 'gitdir'))?.trim();
    return { gitDir, path: pointer ? dirname(resolve(gitDir, pointer)) : undefined };
  });
}

/**
 * A quick test that saves most landings a git command. With reftable, HEAD only says `.invalid`, so git must be asked.
 */
function mayBeCheckedOut(git: Git, ref: string): boolean {
  const { commonDir } = git.repository;
  const parent = join(commonDir, 'worktrees');
  const gitDirs = [commonDir, ...namesIn(parent).map((name) => join(parent, name))];
  return gitDirs.some((gitDir) => {
    const head = textIfThere(join(gitDir, 'HEAD'))?.trim() ?? '';
    if (head.startsWith('ref: ')) return [ref, 'refs/heads/.invalid'].includes(head.slice(5));
    return !/^[0-9a-f]+$/.test(head) || ['rebase-merge', 'rebase-apply'].some((kind) => existsSync(join(gitDir, kind)));
  });
}

/** The checkout that has this branch, if any. Moving the branch under it would show as staged deletions there. */
export async function findCheckout(git: Git, ref: string): Promise<string | undefined> {
  if (!mayBeCheckedOut(git, ref)) return undefined;
  const fields = await oneWorktreeCommand(() => git.fields(['worktree', 'list', '--porcelain', '-z']));
  const index = fields.indexOf(`branch ${ref}`);
  if (index >= 0)
    return fields
      .slice(0, index)
      .findLast((field) => field.startsWith('worktree '))
      ?.slice(9);

  // A branch that is being rebased is listed as detached, but the rebase will write it when it ends.
  const main = { gitDir: git.repository.commonDir, path: fields[0]?.slice(9) };
  const isRebasing = (gitDir: string) =>
    ['rebase-merge', 'rebase-apply'].some((kind) => textIfThere(join(gitDir, kind, 'head-name'))?.trim() === ref);
  return [main, ...worktreeRecords(git)].find(({ gitDir }) => isRebasing(gitDir))?.path;
}
