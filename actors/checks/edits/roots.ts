import { basename } from 'node:path/posix';
import { oncePerPlan } from '../../../plan/once-per-plan.js';
import { checksIn, type Plan, type Task } from '../../../plan/plan.js';
import type { ChangedFile } from '../change.js';
import type { Source } from './reach.js';

const mostOfOthers = 100;
const checksOfTasks = oncePerPlan(({ tasks }) => [
  ...new Map(tasks.flatMap(checksIn).map((each) => [each.run, each])).values(),
]);

/** npm runs these during `setup`, where they could replace the runner. */
export const installScriptsOf = ({ setup }: Plan): Source[] =>
  setup.some((command) => /\b(p?npm|yarn|bun)\b/.test(command))
    ? [{ text: 'npm run install prepare', folders: ['.'] }]
    : [];

/** The commands whose making matters to a task. Other tasks' checks count, so that it cannot loosen them either. */
export function rootsFor(plan: Plan, task: Task, changed: ChangedFile[]): Source[] {
  const all = checksOfTasks(plan);
  const names = changed.slice(0, mostOfOthers).map(({ path }) => basename(path));
  const others = all.filter(({ run }, index) => index < mostOfOthers || names.some((name) => run.includes(name)));
  const sources = [...checksIn(plan), ...checksIn(task), ...others.slice(0, 2 * mostOfOthers)].map(
    ({ run, exit, contains }) => ({ text: run, folders: ['.'], isRead: exit !== 0 || contains.length > 0 }),
  );
  return sources.length > 0 ? [...sources, ...installScriptsOf(plan)] : [];
}
