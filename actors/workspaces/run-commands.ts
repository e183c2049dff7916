import type { Setback } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { setbackUnlessOk } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { place } from './jobs/confine.js';
import type { Placement } from './jobs/situation.js';
import { termsOf } from './jobs/terms.js';
import type { Worktree } from './record.js';

export async function runCommand(
  ctx: RepoContext,
  placement: Placement,
  { key, command, standIn }: { key: string; command: string; standIn?: string },
  what: string,
): Promise<Setback | undefined> {
  const shown = standIn === undefined ? { command } : { command: standIn, shownAs: command };
  const job = await place(ctx, { key, ...shown, timeout: ctx.plan.timeout }, placement);
  return setbackUnlessOk({ ...job, command }, ctx.jobs.folderOf(key), await ctx.jobs.run(job), what);
}

export async function runCommands(
  ctx: RepoContext,
  worktree: Worktree,
  work: Work,
  key: string,
  commands: string[],
  what: string,
  trust?: Placement['trust'],
): Promise<Setback | undefined> {
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key), trust };
  for (const [index, command] of commands.entries()) {
    const setback = await runCommand(ctx, placement, { key: `${key}${index + 1}`, command }, what);
    if (setback) return setback;
  }
  return undefined;
}
