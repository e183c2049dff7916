import { join } from 'node:path';
import { lstatIfThere, readOwnJson, replaceJson, textIfThere } from '../../files.js';
import type { RepoContext } from '../../repo-context.js';
import { ownFolderOf, type Worktree } from '../record.js';

// A view is fixed before its job starts. If a check builds `dist` and the user has an old `dist` too, the view shows
// the old one. That is found out afterwards, and from then on the run's views lead to the workspace at that path.

const shownFile = (worktree: Worktree) => join(ownFolderOf(worktree), 'shown.json');
const builtFile = (ctx: RepoContext) => join(ctx.runFolder, 'built-by-checks.json');

/** Records the user's paths that the next job is shown only because its workspace lacks them. */
export function noteShown(worktree: Worktree, paths: string[]): void {
  if ((textIfThere(shownFile(worktree)) ?? '[]') !== JSON.stringify(paths)) replaceJson(shownFile(worktree), paths);
}

export const builtByChecks = (ctx: RepoContext) => readOwnJson<string[]>(builtFile(ctx)) ?? [];

/** Whether the check that has just ended built something of which its view showed the user's version. */
export function sawStaleFiles(ctx: RepoContext, worktree: Worktree): boolean {
  const shown = readOwnJson<string[]>(shownFile(worktree)) ?? [];
  const built = shown.filter((path) => lstatIfThere(join(worktree.path, path)));
  if (built.length > 0) replaceJson(builtFile(ctx), [...new Set([...builtByChecks(ctx), ...built])]);
  return built.length > 0;
}
