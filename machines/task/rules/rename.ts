import type { TaskContext } from '../context.js';

/** The task takes over the context that it had under its old id. `status` calls this, so the file imports no schema. */
export function afterRename({ name, step }: Pick<TaskContext, 'name' | 'step'>, from: TaskContext): TaskContext {
  const command = new RegExp(`(ashore \\w+) ${from.name.replaceAll('.', '\\.')}(?!\\S)`, 'g');
  const reason = from.reason && { ...from.reason, remedy: from.reason.remedy.replaceAll(command, `$1 ${name}`) };
  return { ...from, name, reason, step: Math.max(from.step, step), formerly: [...(from.formerly ?? []), from.name] };
}
