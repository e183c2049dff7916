import type { TaskStatus } from '../../../engine/read/types.js';
import { is, taskAt } from '../../../machines/tags.js';
import { isWave } from '../format.js';
import { type Choice, hasAgent } from './choice.js';

/** What may be decided about a task, besides what it waits for. */
export function othersOf(task: TaskStatus): Choice[] {
  const { id, state, path, delivered } = task;
  if (isWave(task) || state === 'skipped') return [];
  const why = 'Why, for the record (optional)';
  const steer: Choice = {
    name: 'Steer',
    explanation:
      'Its agent reads this in its next prompt. If the agent is running, it is stopped for that and goes on.',
    text: 'What its agent should know',
    actions: [
      {
        label: 'Send to its agent',
        style: 'primary',
        decide: ({ text }) => (text ? { type: 'steer', task: id, text } : undefined),
      },
    ],
  };
  const cancel: Choice = {
    name: 'Cancel',
    explanation: is(taskAt(path), 'reverting')
      ? 'The revert is called off.'
      : 'The task is stopped and blocked. Its work is kept.',
    text: why,
    actions: [
      { label: 'Yes, cancel it', style: 'danger', decide: ({ text }) => ({ type: 'cancel', task: id, why: text }) },
    ],
  };
  const skip: Choice = {
    name: 'Skip',
    explanation: 'The task is given up, and those that need it go on without it.',
    ...{ text: why, cascade: 'Give up the tasks that depend on it too' },
    actions: [
      {
        label: 'Yes, skip it',
        style: 'danger',
        decide: ({ text, cascade }) => ({ type: 'skip', task: id, why: text, cascade }),
      },
    ],
  };
  const revert: Choice = {
    name: 'Revert',
    explanation: 'A checked commit takes the task off the branch.',
    ...{ text: why, cascade: 'First revert the tasks that depend on it' },
    actions: [
      {
        label: 'Yes, revert it',
        style: 'danger',
        decide: ({ text, cascade }) => ({ type: 'revert', task: id, why: text, cascade }),
      },
    ],
  };
  if (is(taskAt(path), 'reverting')) return [cancel];
  if (state === 'landed') return delivered && !task.work ? [] : [revert];
  return [...(hasAgent(task) && state !== 'accepting' ? [steer] : []), ...(state === 'blocked' ? [] : [cancel]), skip];
}
