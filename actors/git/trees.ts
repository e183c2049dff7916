import { join } from 'node:path';
import { withScratchFolder } from '../scratch.js';
import { asFields, type Git } from './git.js';

/** A file in a tree. */
export interface Entry {
  mode: string;
  blob: string;
}

/** What a path is to hold: a file that git has, new text, or with no `entry` nothing. */
export interface Replacement {
  path: string;
  entry?: Entry | { mode: string; text: string };
}

/** Writes the tree with these paths replaced. It needs no worktree. */
export async function treeWith(git: Git, tree: string, replacements: Replacement[]): Promise<string> {
  if (replacements.length === 0) return tree;
  const lines = replacements.map(({ path }) => `0 ${'0'.repeat(tree.length)}\t${path}`);
  for (const { path, entry } of replacements) {
    if (!entry) continue;
    const blob = 'blob' in entry ? entry.blob : await git.text(['hash-object', '-w', '--stdin'], { input: entry.text });
    lines.push(`${entry.mode} ${blob}\t${path}`);
  }
  return withScratchFolder(async (scratch) => {
    const options = { cwd: git.repository.root, env: { GIT_INDEX_FILE: join(scratch, 'index') } };
    await git.text(['read-tree', tree], options);
    await git.text(['update-index', '-z', '--replace', '--index-info'], { ...options, input: asFields(lines) });
    return await git.text(['write-tree'], options);
  });
}

/** The files at or below these paths in a commit, or with no paths all of them. */
export async function entriesIn(git: Git, commit: string, paths: string[] = []): Promise<Map<string, Entry>> {
  const fields = await git.fields([
    '--literal-pathspecs',
    'ls-tree',
    '-r',
    '-z',
    '--full-tree',
    commit,
    '--',
    ...paths,
  ]);
  return new Map(
    fields.map((field) => {
      const [mode = '', , blob = ''] = field.slice(0, field.indexOf('\t')).split(' ');
      return [field.slice(field.indexOf('\t') + 1), { mode, blob }];
    }),
  );
}
