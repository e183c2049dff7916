import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { briefOf } from '../agents/brief.js';
import { attemptVariables, packetOf } from '../agents/execute.js';
import { replaceFile } from '../files.js';
import type { RepoContext } from '../repo-context.js';
import { saveWorktree } from './record.js';
import { findWorktree, requireGitDir } from './register.js';
import { environmentIn } from './slots.js';

/** Hands a prepared worktree to a person, with what an executor would be told. It changes none of the files. */
export async function lend(ctx: RepoContext, { key, ...assignment }: InputOf<'lend'>): Promise<OutputOf<'lend'>> {
  const { start, task, attempt, role } = assignment;
  const worktree = await findWorktree(ctx, assignment.workspace, start.commit);
  if (!worktree) return { kind: 'vanished', fault: { message: 'its worktree was deleted', at: 0, retryAfter: 0 } };
  saveWorktree({ ...worktree, unsaved: { key, start, isLent: true } });

  // In the worktree's git folder, these files stay out of the work and are removed with the worktree.
  const folder = join(requireGitDir(ctx, worktree.path), 'ashore');
  const paths = { worktree: worktree.path, packet: join(folder, 'packet.json'), brief: join(folder, 'brief.md') };
  const env = {
    ...environmentIn({ ...ctx, env: {} }, worktree, start.base),
    ...attemptVariables(task, attempt, role),
    ASHORE_PACKET: paths.packet,
  };
  mkdirSync(folder, { recursive: true });
  replaceFile(paths.packet, `${JSON.stringify({ ...packetOf(ctx, ctx.task(task), assignment), env }, null, 2)}\n`);
  replaceFile(paths.brief, briefOf(ctx, assignment, { isResumed: false, byFile: false }));
  return { kind: 'lent', paths };
}
