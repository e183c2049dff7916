import type { Work } from '../../machines/values.js';
import { addedLines, readChange } from '../checks/read-change.js';
import { commitTree } from '../git/commits.js';
import { treeWith } from '../git/trees.js';
import type { RepoContext } from '../repo-context.js';
import { maskOf } from './mask.js';
import { leakFinder } from './scan.js';

/** The work with its secrets masked. A worker sends its work through a remote, where no secret may arrive. */
export async function redact(ctx: RepoContext, key: string, work: Work): Promise<Work> {
  const finder = await leakFinder(ctx, work);
  for await (const added of addedLines(ctx.git, work)) await finder.take(added);
  const leaks = await finder.found();
  if (leaks.length === 0) return work;
  const change = await readChange(ctx.git, work);
  const texts = await change.read('after', [...new Set(leaks.map(({ file }) => file))]);
  const entries = change.files.flatMap(({ path, after }) => {
    const own = leaks.filter(({ file }) => file === path);
    if (own.length === 0 || !after) return [];
    const parts = own.flatMap(({ name, value }) => value.split('\n').map((part) => ({ name, part: part.trim() })));
    const text = parts
      .filter(({ part }) => part.length >= 6)
      .reduce((rest, { name, part }) => rest.replaceAll(part, () => maskOf(name)), texts.get(path) ?? '');
    // A secret in UTF-16 cannot be replaced in place.
    return { path, entry: { mode: after.mode, text: text.includes('\0') ? maskOf('file') : text } };
  });
  return commitTree(ctx, key, await treeWith(ctx.git, work.tree, entries), work);
}
