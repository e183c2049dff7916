import type { Work } from '../../machines/values.js';
import { readChange } from '../checks/read-change.js';
import { variantOf } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from '../workspaces/checkout.js';
import type { Worktree } from '../workspaces/record.js';

/** The instructions, settings, hooks and plugins that agent programs load from a repository. */
export const agentSettings =
  /(^|\/)((AGENTS|CLAUDE|GEMINI|QWEN)(\.\w+)?\.md|\.mcp\.json|opencode\.jsonc?)$|^\.(claude|codex|gemini|opencode|pi|qwen|cursor|agents)(\/|$)/;

/**
 * Puts the agents' settings in the workspace back as they are on the work's base, and returns what it then holds. A hook
 * or a plugin that the work's author wrote could otherwise answer in place of its reviewer.
 */
export async function restoreAgentSettings(
  ctx: RepoContext,
  key: string,
  worktree: Worktree,
  work: Work,
): Promise<Work> {
  const { files } = await readChange(ctx.git, work);
  const undone = files.flatMap(({ path, before }) => (agentSettings.test(path) ? { path, entry: before } : []));
  if (undone.length === 0) return work;
  const restored = await variantOf(ctx, `${key}.1`, work, work.tree, undone);
  await checkOut(ctx, worktree, restored.commit);
  return restored;
}
