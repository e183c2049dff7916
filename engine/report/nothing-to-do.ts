import { listed } from '../../plan/warnings.js';
import type { Status } from '../read/types.js';

/** What to tell a person whose plan has only delivered tasks. Undefined for any other plan. */
export const nothingToDo = ({ tasks }: Pick<Status, 'tasks'>): string | undefined =>
  tasks.length > 0 && tasks.every(({ delivered }) => delivered)
    ? `There is nothing to do: the base has the work of ${listed(tasks.map(({ id }) => id))}. To run a task again, give it another prompt or "repeat: true". To run them all again: ashore run --fresh`
    : undefined;
