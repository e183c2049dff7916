import type { TaskStatus } from '../../../engine/read/types.js';
import { is, taskAt } from '../../../machines/tags.js';
import { isWave } from '../format.js';
import { type Choice, hasAgent } from './choice.js';

/** A decision that takes work away. It asks why, and is confirmed. */
const ending = (
  task: string,
  type: 'cancel' | 'skip' | 'revert',
  words: Pick<Choice, 'name' | 'explanation' | 'cascade'>,
): Choice => ({
  ...words,
  text: 'Why, for the record (optional)',
  actions: [
    {
      label: `Yes, ${type} it`,
      style: 'danger',
      decide: ({ text, cascade }) => ({ type, task, why: text, ...(words.cascade && { cascade }) }),
    },
  ],
});

/** What may be decided about a task, besides what it waits for. */
export function othersOf(task: TaskStatus): Choice[] {
  const { id, state, path, delivered } = task;
  if (isWave(task) || state === 'skipped') return [];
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
  const isReverting = is(taskAt(path), 'reverting');
  const cancel = ending(id, 'cancel', {
    name: 'Cancel',
    explanation: isReverting ? 'The revert is called off.' : 'The task is stopped and blocked. Its work is kept.',
  });
  const skip = ending(id, 'skip', {
    name: 'Skip',
    explanation: 'The task is given up, and those that need it go on without it.',
    cascade: 'Give up the tasks that depend on it too',
  });
  const revert = ending(id, 'revert', {
    name: 'Revert',
    explanation: 'A checked commit takes the task off the branch.',
    cascade: 'First revert the tasks that depend on it',
  });
  if (isReverting) return [cancel];
  if (state === 'landed') return delivered && !task.work ? [] : [revert];
  return [...(hasAgent(task) && state !== 'accepting' ? [steer] : []), ...(state === 'blocked' ? [] : [cancel]), skip];
}
