import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readOwnJson, replaceJson } from '../../files.js';
import { foldersOf, isWithin } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { inside } from '../git/tree.js';
import { conditionOf, ownFolderOf, readWorktree, saveWorktree, type Worktree } from '../record.js';

/** A new folder with more files than this is the service's as a whole, as a database's is. */
const mostSingled = 200;

function byLargeFolder(made: string[], before: string[], topmost: string[]): string[] {
  const [isUntracked, shared] = [isWithin(topmost), new Set(before.flatMap(foldersOf))];
  const newFolderOf = (path: string) => foldersOf(path).find((each) => isUntracked(each) && !shared.has(each)) ?? path;
  const counts = new Map<string, number>();
  for (const folder of made.map(newFolderOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return made.map((path) => ((counts.get(newFolderOf(path)) ?? 0) > mostSingled ? newFolderOf(path) : path));
}

/**
 * Keeps the files that appear while services start or stop out of the task's work. No other job runs then. The list of
 * what was there before is on disk meanwhile, so after a crash the next call goes on from it.
 */
export async function whileOnlyServicesRun<Result>(ctx: RepoContext, worktree: Worktree, act: () => Promise<Result>) {
  if (conditionOf(worktree) !== 'sound') return act();
  const untracked = (...flags: string[]) =>
    ctx.git.fields(['ls-files', '-z', '--others', '--exclude-standard', ...flags], inside(ctx, worktree));
  const note = join(ownFolderOf(worktree), 'before-services.json');
  const before = readOwnJson<string[]>(note) ?? (await untracked());
  replaceJson(note, before);
  const result = await act();

  const old = new Set(before);
  let made = (await untracked()).filter((path) => !old.has(path));
  if (made.length > mostSingled) made = byLargeFolder(made, before, await untracked('--directory'));
  const record = readWorktree(worktree.path);
  worktree.supplied = [...new Set([...record.supplied, ...made])];
  saveWorktree({ ...record, supplied: worktree.supplied });
  rmSync(note, { force: true });
  return result;
}
