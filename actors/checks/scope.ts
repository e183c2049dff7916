import type { Task } from '../../plan/plan.js';
import { isException, matcher, matchersOf } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import type { ChangedFile, Objection } from './change.js';

/** The plan protects itself, and the files that it extends, unless `protect` is given as an empty list. */
const protectedParts = ({ plan, planFiles }: RepoContext) => [
  ...matchersOf(plan.protect ?? []),
  ...matchersOf(plan.protect?.length === 0 ? [] : planFiles),
];

export function isProtectedIn(ctx: RepoContext): (path: string) => boolean {
  const [isGenerated, parts] = [matcher(Object.keys(ctx.plan.generated)), protectedParts(ctx)];
  return (path) => !isGenerated(path) && parts.some(({ covers }) => covers(path));
}

/** Enforces `files` and `protect`. */
export function findOutOfScope(ctx: RepoContext, task: Task, changed: ChangedFile[]): Objection[] {
  const isGenerated = matcher(Object.keys(ctx.plan.generated));
  const isInScope = task.files ? matcher(task.files) : () => true;
  const named = (task.files ?? []).filter((pattern) => !isException(pattern));
  // An entry of `files` unlocks a protected path only if it lies inside the protected part, so `**` does not.
  const guards = protectedParts(ctx).map(({ covers }) => ({
    covers,
    isNamed: matcher(named.filter(covers)),
  }));

  return changed.flatMap(({ path, status }) => {
    if (isGenerated(path)) return [];
    const covering = guards.filter(({ covers }) => covers(path));
    if (covering.length > 0 && !covering.some(({ isNamed }) => isNamed(path))) {
      return { title: `${path} is protected, and was ${status}`, file: path };
    }
    if (isInScope(path)) return [];
    return {
      title: `${path} is outside the task's files, and was ${status}`,
      file: path,
      evidence: `files: ${task.files?.join(', ')}`,
    };
  });
}
