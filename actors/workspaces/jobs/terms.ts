import { ownerOf } from '../../../machines/keys.js';
import { authorsOf, type Isolation, isolationOfCode } from '../../../plan/isolation.js';
import type { Plan } from '../../../plan/plan.js';
import type { Terms } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { firstPortOf } from '../ports.js';
import type { Worktree } from '../record.js';

const wholeRun = new WeakMap<Plan, Isolation>();

/** `checkOwner` is the task that a check belongs to, which may be another than the key's. */
export function termsOf(ctx: RepoContext, key: string, checkOwner?: string | null): Terms {
  if (ctx.terms) return ctx.terms;
  const { plan } = ctx;
  const [own, other] = [ownerOf(key), checkOwner].map((id) => (id ? ctx.findTask(id) : undefined));
  const task = own ?? other;
  const isolation = task
    ? isolationOfCode(plan, authorsOf(plan, [task], ctx.agentsGiven(task.id)))
    : (wholeRun.get(plan) ??
      isolationOfCode(plan, authorsOf(plan, plan.tasks, plan.tasks.length === 0 && plan.agent ? [plan.agent] : [])));
  if (!task) wholeRun.set(plan, isolation);
  const code = own ? 'task' : ctx.expectedTip() === undefined ? 'user' : 'landed';
  return { isolation, env: { ...plan.env, ...(other ?? own)?.env }, code };
}

/** The variables that a job gets besides the user's own. A value may use `$ASHORE_PORT` or `$((ASHORE_PORT + 1))`. */
export function variablesIn({ slot = 0 }: Worktree, base: string, { env }: Terms): Record<string, string> {
  const numbers = { PORT: firstPortOf(slot), SLOT: slot };
  const uses = /\$(?:ASHORE_(PORT|SLOT)\b|\{ASHORE_(PORT|SLOT)\}|\(\( *\$?ASHORE_(PORT|SLOT) *\+ *(\d+) *\)\))/g;
  const filled = (value: string) =>
    value.replace(uses, (_, plain, braced, added, more = 0) =>
      String(numbers[(plain ?? braced ?? added) === 'PORT' ? 'PORT' : 'SLOT'] + Number(more)),
    );
  return {
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)])),
    ASHORE_SLOT: String(slot),
    ASHORE_PORT: String(numbers.PORT),
    ASHORE_BASE: base,
  };
}
