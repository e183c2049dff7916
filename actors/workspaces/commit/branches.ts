import { join } from 'node:path';
import { textIfThere } from '../../files.js';
import { refsOf } from '../../git/commits.js';
import { pathOfKey } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { hasOwnGit } from '../git/jobs-git.js';
import { treeOf } from '../git/tree.js';
import type { Worktree } from '../record.js';

/** Copies the branches, tags and stashes that a person made in a claimed worktree, which go when it is reused. */
export async function keepBranches(ctx: RepoContext, worktree: Worktree, key: string): Promise<void> {
  if (!hasOwnGit(treeOf(ctx, worktree))) return;
  const { git } = ctx;
  const { path } = worktree;
  // As a remote, the worktree's git obeys none of the settings that could start a program.
  const local = ['-c', 'protocol.file.allow=always', '-c', 'protocol.version=2'];
  const listing = await git.text([...local, 'ls-remote', '--refs', '--heads', '--tags', '--', path], { allow: [128] });
  const stashes = (textIfThere(join(path, '.git/logs/refs/stash')) ?? '').matchAll(/^\w+ ([0-9a-f]+) /gm);
  const held = new Set((await git.text(['for-each-ref', '--format=%(objectname)'])).split('\n'));
  const own = [
    ...[...listing.matchAll(/^(\w+)\trefs\/(.+)$/gm)].map(([, object = '', name = '']) => ({ object, name })),
    ...[...stashes].reverse().map(([, object = ''], index) => ({ object, name: `stash/${index}` })),
  ].filter(({ object }) => !held.has(object));
  if (own.length === 0) return;

  const prefix = `${refsOf(ctx.plan.name)}/by-hand/${pathOfKey(key)}`;
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--stdin'];
  const input = own.map(({ object, name }) => `+${object}:${prefix}/${name}\n`).join('');
  await git.text([...local, ...fetch, '--', path], { input });
  ctx.warn(
    `${key} refs`,
    `The branches, tags and stashes that you made in ${path} are kept. See them: git for-each-ref ${prefix}`,
  );
}
