import { ownerOf } from '../../../machines/keys.js';
import { authorsOf, isolationOfCode } from '../../../plan/isolation.js';
import { oncePerPlan } from '../../../plan/once-per-plan.js';
import type { Terms } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { firstPortOf } from '../ports.js';
import type { Worktree } from '../record.js';

const isolationOfRun = oncePerPlan((plan) =>
  isolationOfCode(plan, authorsOf(plan, plan.tasks, plan.tasks.length === 0 && plan.agent ? [plan.agent] : [])),
);

/** `checkOwner` is the task that a check belongs to, which may be another than the key's. */
export function termsOf(ctx: RepoContext, key: string, checkOwner?: string | null): Terms {
  if (ctx.terms) return ctx.terms;
  const { plan } = ctx;
  const [own, other] = [ownerOf(key), checkOwner].map((id) => (id ? ctx.findTask(id) : undefined));
  const task = own ?? other;
  const isolation = task
    ? isolationOfCode(plan, authorsOf(plan, [task], ctx.agentsGiven(task.id)))
    : isolationOfRun(plan);
  const code = own ? 'task' : ctx.expectedTip() === undefined ? 'user' : 'landed';
  return { isolation, env: { ...plan.env, ...(other ?? own)?.env }, code };
}

const uses = /\\(\$)|\$(?:(\w+)|\{(\w+)\}|\(\( *\$?(ASHORE_(?:PORT|SLOT)) *\+ *(\d+) *\)\))/g;

/**
 * The variables that a job gets besides the user's own. A value may use `$ASHORE_PORT`, `$((ASHORE_PORT + 1))` or a
 * variable of the user's. A name that is not set stays as it is written, since it may be part of a password.
 */
export function variablesIn(
  ctx: RepoContext,
  { slot = 0 }: Worktree,
  base: string,
  { env }: Terms,
): Record<string, string> {
  const own = { ASHORE_SLOT: String(slot), ASHORE_PORT: String(firstPortOf(slot)), ASHORE_BASE: base };
  const known = new Map(Object.entries({ ...ctx.env, ...own }));
  const filled = (value: string) =>
    value.replace(uses, (written, escaped, plain, braced, counted, more) =>
      counted ? String(Number(known.get(counted)) + Number(more)) : (escaped ?? known.get(plain ?? braced) ?? written),
    );
  return { ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)])), ...own };
}
