import type { Work } from '../../machines/values.js';
import { type Entry, treeWith } from '../git/trees.js';
import type { RepoContext } from '../repo-context.js';
import type { Hooks } from './find.js';
import { type Rehearsed, rehearse } from './rehearse.js';

/**
 * Runs `pre-commit` on the base, with these of its files staged. Only their modes differ from the parent's, so a hook
 * that reads whole files sees them, and one that reads the added lines finds none.
 */
export async function rehearseOnBase(
  ctx: RepoContext,
  hooks: Hooks,
  { key, workspace, work }: { key: string; workspace: string; work: Work },
  files: Array<[path: string, entry: Entry]>,
) {
  const flipped = files.flatMap(([path, { mode, blob }]) =>
    mode.startsWith('100') ? { path, entry: { blob, mode: mode === '100644' ? '100755' : '100644' } } : [],
  );
  const tree = await treeWith(ctx.git, work.baseTree, flipped);
  const parent = await ctx.git.text(['commit-tree', '-p', work.base, '-m', 'The base, for its hooks', tree]);
  const base = { ...work, commit: work.base, tree: work.baseTree };
  return rehearse(ctx, hooks, { key, part: 'hooksbase', workspace, work: base, parent, messages: [] });
}

/** The lines of a refusal, less their numbers and the source that they quote, which both shift with any edit. */
const complaintsIn = ({ said }: Rehearsed) =>
  said
    .split('\n')
    .filter((line) => !/^[^|]{0,20}?\d* +\|( |$)/.test(line))
    .map((line) =>
      line
        .replace(/\b[0-9a-f]{7,}\b|\b\d[\d.]*/g, '')
        .replace(/\b(file|error|problem)s\b/g, '$1')
        .replace(/\s+/g, ' ')
        .trim(),
    )
    .filter(Boolean);

/** Whether the hook refuses the base too, with every complaint that it has about the work. */
export function isSharedBy(base: Rehearsed, refusal: Rehearsed): boolean {
  const known = new Map<string, number>();
  for (const line of complaintsIn(base)) known.set(line, (known.get(line) ?? 0) + 1);
  for (const line of complaintsIn(refusal)) known.set(line, (known.get(line) ?? 0) - 1);
  return !base.passedPreCommit && [...known.values()].every((count) => count >= 0);
}
