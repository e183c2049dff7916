import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { briefOf } from '../agents/brief.js';
import { attemptVariables, packetOf } from '../agents/packet.js';
import { replaceFile } from '../files.js';
import type { RepoContext } from '../repo-context.js';
import { trust } from './git/jobs-git.js';
import { usersSettings } from './git/settings.js';
import { treeOf } from './git/tree.js';
import { termsOf, variablesIn } from './jobs/terms.js';
import { ownFolderOf, saveWorktree } from './record.js';
import { findWorktree } from './register.js';

/** Hands a prepared worktree to a person, with what an executor would be told. It changes none of the files. */
export async function lend(ctx: RepoContext, { key, ...assignment }: InputOf<'lend'>): Promise<OutputOf<'lend'>> {
  const { start, task, attempt, role } = assignment;
  const worktree = findWorktree(ctx, assignment.workspace);
  if (!worktree) return { kind: 'vanished', fault: { message: 'its worktree was deleted', at: 0, retryAfter: 0 } };
  saveWorktree({ ...worktree, unsaved: { key, start, isLent: true } });

  trust(treeOf(ctx, worktree), await usersSettings(ctx.git));

  const folder = ownFolderOf(worktree);
  const paths = { worktree: worktree.path, packet: join(folder, 'packet.json'), brief: join(folder, 'brief.md') };
  const env = {
    ...variablesIn(ctx, worktree, start.base, termsOf(ctx, key)),
    ...attemptVariables(task, attempt, role),
    ASHORE_PACKET: paths.packet,
  };
  mkdirSync(folder, { recursive: true });
  replaceFile(paths.packet, `${JSON.stringify({ ...packetOf(ctx, ctx.task(task), assignment), env }, null, 2)}\n`);
  replaceFile(paths.brief, briefOf(ctx, assignment, { isResumed: false, byFile: false }));
  return { kind: 'lent', paths };
}
