import { join } from 'node:path';
import { lstatIfThere, namesIn } from '../../files.js';
import { refsOf } from '../../git/commits.js';
import { pathOfKey } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import type { Worktree } from '../record.js';

/** Copies the branches and the latest stash that a person made in a claimed worktree, which go when it is reused. */
export async function keepBranches(ctx: RepoContext, { path }: Worktree, key: string): Promise<void> {
  const refs = join(path, '.git/refs');
  // The refs that ashore lent are packed, so the loose ones are the person's.
  const looseIn = (name: string): string[] =>
    namesIn(join(refs, name)).length > 0
      ? namesIn(join(refs, name)).flatMap((each) => looseIn(`${name}/${each}`))
      : [name];
  const isRef = (name: string) => lstatIfThere(join(refs, name))?.isFile() && !name.endsWith('.lock');
  const names = [...looseIn('heads'), 'stash'].filter(isRef);
  if (names.length === 0) return;
  const prefix = `${refsOf(ctx.plan.name)}/by-hand/${pathOfKey(key)}`;
  const refspecs = names.map((name) => `+refs/${name}:${prefix}/${name}`);
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--', path];
  const options = { cwd: ctx.git.repository.root };
  await ctx.git.text(['-c', 'protocol.file.allow=always', ...fetch, ...refspecs], options);
}
