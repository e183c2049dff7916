import { nearest } from '../plan/nearest.js';
import { Refusal } from '../plan/refusal.js';

export function requireTask<Task extends { id: string }>({ tasks }: { tasks: Task[] }, id: string): Task {
  const found = tasks.find((task) => task.id === id);
  if (found) return found;
  const ids = tasks.map((task) => task.id);
  const hint = ids.length > 0 ? `Did you mean "${nearest(id, ids)}"? ` : '';
  throw new Refusal('usage', `The plan has no task "${id}".`, `${hint}List them: ashore status`);
}
