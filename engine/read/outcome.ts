import { is, taskAt } from '../../machines/tags.js';
import { barrierNamed, shownAs } from '../../plan/waves.js';
import { isSetAside, needsPerson, type Status, type TaskStatus } from './types.js';

/** What `run` says with the exit codes 0, 1, 2, 3 and 130. */
export type Outcome = 'done' | 'blocked' | 'refused' | 'waiting' | 'stopped';

/** A task, or a wave such as `wave-1`. */
export function entryOf({ tasks, waves }: Status, name: string): TaskStatus | undefined {
  const id = shownAs(barrierNamed(tasks, name) ?? name);
  return [...tasks, ...waves].find((each) => each.id === id);
}

const isLoggedOut = ({ path, waiting }: TaskStatus) => waiting?.kind === 'manual' && is(taskAt(path), 'heldUp');

/** Whether the task is blocked, or cannot start before one that is. */
function isStuck({ tasks }: Status, task: TaskStatus): boolean {
  const byId = new Map(tasks.map((each) => [each.id, each]));
  const ahead = new Set([task]);
  for (const { state, needs } of ahead) {
    if (state === 'blocked') return true;
    if (state === 'pending') for (const need of needs.flatMap((id) => byId.get(id) ?? [])) ahead.add(need);
  }
  return false;
}

/** The task's outcome, if it will not move again unless a person acts. */
export function settledAs(status: Status, name: string): Outcome | undefined {
  const task = entryOf(status, name);
  if (task?.state === 'landed' || task?.state === 'skipped') return 'done';
  if (task && isStuck(status, task)) return 'blocked';
  if (!task || !needsPerson(task)) return undefined;
  return isLoggedOut(task) ? 'refused' : 'waiting';
}

/** The outcome of a run whose engine has ended by itself. */
export function standstillOf({ state, tasks }: Status): Outcome {
  if (state === 'done' || state === 'blocked') return state;
  return tasks.some((task) => task.state === 'blocked' && !isSetAside(task)) ? 'blocked' : 'waiting';
}

/** How `run` would end, as far as a status shows it. With a task, how it would end for that task. */
export function outcomeOf(status: Status, task?: string): Outcome {
  const { state, path, tasks } = status;
  const settled = task === undefined ? undefined : settledAs(status, task);
  if (settled || state === 'done') return settled ?? 'done';
  const run = path === null ? undefined : ({ kind: 'run', path } as const);
  // An engine that ends by itself leaves the run's machine at rest. One that is stopped or killed does not.
  if (state === 'running' || (state === 'interrupted' && run && !is(run, 'atRest'))) return 'stopped';
  if (is(run, 'refused') || tasks.some(isLoggedOut)) return 'refused';
  // A blocked task is this one's concern only if this one waits for others.
  if (task !== undefined && entryOf(status, task)?.waiting?.kind !== 'dependency') return 'waiting';
  return standstillOf(status);
}
