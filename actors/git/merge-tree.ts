import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { withScratchFolder } from '../scratch.js';
import type { Git, GitOptions } from './git.js';

export interface Merged {
  tree: string;
  conflicted: string[];
  /** What git said of each conflict. */
  messages: string[];
}

/** Whether the merge gave this tree. Equal trees do not prove it, since some conflicts leave one side's file as it is. */
export const isCleanlyAt = (merged: Pick<Merged, 'tree' | 'conflicted'>, tree: string) =>
  merged.conflicted.length === 0 && merged.tree === tree;

async function mergeIn(git: Git, options: GitOptions, ours: string, theirs: string) {
  const args = ['-c', 'attr.tree=', 'merge-tree', '--write-tree', '--name-only', '--messages', '-z', ours, theirs];
  const { stdout, exit } = await git.bytes(args, { ...options, allow: [1] });
  const [tree = '', ...fields] = stdout.toString().split('\0');
  if (!/^[0-9a-f]+$/.test(tree)) throw new Error(`git could not merge ${theirs}`);
  const paths = fields.slice(0, Math.max(0, fields.indexOf('')));
  const notes = fields.slice(paths.length);
  // Some conflicts, such as a folder that was split, are in no one file.
  const conflicted = exit === 1 && paths.length === 0 ? ['.'] : paths;
  const messages = notes.filter((note) => /^CONFLICT .*: /.test(note)).map((note) => note.trim());
  // A note is a count, that many paths, a kind and a text.
  const blended = notes.filter((_, index) => notes[index + 1] === 'Auto-merging');
  return { merged: { tree, conflicted, messages }, blended };
}

/** Whether a program of the user's merges any of these files. */
async function hasDriver(git: Git, options: GitOptions, paths: string[]): Promise<boolean> {
  const listing = ['config', '-z', '--name-only', '--get-regexp', '^merge\\.(.+\\.driver|default)$'];
  const keys = await git.fields(listing, { ...options, allow: [1] });
  if (keys.length === 0 || keys.includes('merge.default')) return keys.length > 0;
  const asking = ['-c', 'attr.tree=', 'check-attr', '-z', '--stdin', 'merge'];
  const fields = await git.fields(asking, { ...options, input: paths.join('\0') });
  return fields.some((value, index) => index % 3 === 2 && keys.includes(`merge.${value}.driver`));
}

const attributeFiles = '**/.gitattributes';

/** Checks out those of a commit's files that the pathspec matches. Returns false if there are none. */
async function checkOutSome(git: Git, options: GitOptions, commit: string, pathspec: string): Promise<boolean> {
  await git.text(['read-tree', commit], options);
  const files = await git.fields(['ls-files', '-z', '--', pathspec], options);
  if (files.length > 0)
    await git.text(['checkout-index', '--force', '-z', '--stdin'], { ...options, input: files.join('\0') });
  return files.length > 0;
}

/** Checks out the files that affect how these paths merge. Returns false if there are none. */
async function checkOutRules(git: Git, options: GitOptions, commit: string, paths: string[]): Promise<boolean> {
  const hasAttributes = await checkOutSome(git, options, commit, `:(glob)${attributeFiles}`);
  if (!(await hasDriver(git, options, paths))) return hasAttributes;
  // A driver is often a script in the repository. It runs in no sandbox, so it must be the user's, and not a task's.
  await checkOutSome(git, options, await git.text(['rev-parse', 'HEAD']), `:(glob,exclude)${attributeFiles}`);
  await git.text(['read-tree', commit], options);
  return true;
}

/** Merges two trees by the attributes of the first, with `ancestor` as their merge base whatever their histories say. */
export async function mergeFrom(git: Git, ancestor: string, ours: string, theirs: string): Promise<Merged> {
  const standIn = (tree: string) =>
    git.text(['-c', 'core.fsync=none', 'commit-tree', '-p', ancestor, '-m', tree, tree]);
  return mergeCommits(git, await standIn(ours), await standIn(theirs));
}

/**
 * Merges two commits by the attributes of the first. Git reads attributes from the folder that it runs in, and starts
 * merge drivers there, so it gets a folder of its own. That stays empty unless both sides have changed one file.
 */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<Merged> {
  return withScratchFolder(async (scratch) => {
    const cwd = join(scratch, 'tree');
    mkdirSync(cwd);
    const places = { GIT_DIR: git.repository.commonDir, GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(scratch, 'index') };
    const options = { cwd, env: { ...places, GIT_LFS_SKIP_SMUDGE: '1' } };
    const { merged, blended } = await mergeIn(git, options, ours, theirs);
    const mayDiffer = blended.length > 0 && (await checkOutRules(git, options, ours, blended));
    return mayDiffer ? (await mergeIn(git, options, ours, theirs)).merged : merged;
  });
}
