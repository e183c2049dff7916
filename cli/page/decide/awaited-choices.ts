import { isSetAside, type TaskStatus } from '../../../engine/read/types.js';
import type { Decision } from '../../../engine/run-options.js';
import { is, taskAt } from '../../../machines/tags.js';
import { isWave, short } from '../format.js';
import { type Action, type Choice, type Filled, hasAgent, hasFailedStep } from './choice.js';
import { type Comment, forAgent, withComments } from './comments.js';

/** `comments` are those on the lines of its work. */
export function retrying(task: TaskStatus, comments: Comment[]): Choice {
  const { id, work, attempts } = task;
  const commit = work ?? undefined;
  const recheck: Action = {
    label: 'Recheck',
    decide: ({ text, agent }) =>
      text || agent || comments.length > 0 ? undefined : { type: 'retry', task: id, commit, recheck: true },
  };
  return {
    name: 'Retry',
    about: [work, attempts],
    comments,
    ...(hasAgent(task) && { text: 'A note for its agent (optional)', agent: 'Another agent (optional)' }),
    explanation: work
      ? 'Retry gives it its attempts again. Recheck judges the same commit again, with no executor, and so takes no note.'
      : undefined,
    actions: [
      {
        label: withComments('Retry', comments),
        style: 'primary',
        decide: ({ text, agent }) => ({
          type: 'retry',
          task: id,
          commit,
          note: text,
          agent,
          comments: forAgent(comments),
        }),
      },
      ...(work ? [recheck] : []),
    ],
  };
}

/** Whether the task's work waits for a person, and has an agent to read what they say of its lines. */
export const takesComments = (task: TaskStatus) =>
  hasAgent(task) && (task.waiting?.kind === 'approval' || task.state === 'blocked');

/** Words would be lost on an approval, so with any it is off. */
export const reviewing = (task: TaskStatus, commit: string, comments: Comment[]): Choice => ({
  name: 'Review',
  about: [commit],
  comments,
  text: hasAgent(task) ? 'What its agent should change. To comment on a line, click its number.' : 'Why you reject it',
  actions: [
    {
      label: `Approve ${short(commit)}`,
      style: 'primary',
      decide: ({ text }) => (text || comments.length > 0 ? undefined : { type: 'approve', task: task.id, commit }),
    },
    {
      label: withComments('Reject', comments),
      decide: ({ text }) => ({ type: 'reject', task: task.id, commit, note: text, comments: forAgent(comments) }),
    },
  ],
});

function signalling({ id: task, steps = [] }: TaskStatus): Choice[] {
  return steps
    .filter(({ state }) => state === 'waiting')
    .map(({ id: step, commit }) => {
      const signal =
        (verdict: 'pass' | 'fail') =>
        (filled: Filled): Decision => ({ type: 'signal', task, step, verdict, text: filled.text, commit });
      return {
        name: 'Signal',
        about: [step, commit],
        text: `What you found on commit ${short(commit ?? '')} (optional)`,
        actions: [
          { label: 'Pass the step', style: 'primary', decide: signal('pass') },
          { label: 'Fail the step', style: 'danger', decide: signal('fail') },
        ],
      };
    });
}

/** The decisions that the task waits for. An approval is given with the diff, and a budget has a form of its own. */
export function askedOf(task: TaskStatus, comments: Comment[]): Choice[] {
  const { id, state, waiting, path } = task;
  const retry: Action = { label: 'Retry', style: 'primary', decide: () => ({ type: 'retry', task: id }) };
  if (isWave(task) && state === 'blocked') {
    const approve: Action = { label: 'Approve the wave', decide: () => ({ type: 'approve', task: id }) };
    return [
      {
        name: 'Retry',
        explanation: 'Retry gives the wave its cycles again. Approving lets it pass as it is.',
        actions: [retry, approve],
      },
    ];
  }
  if (state === 'blocked') return isSetAside(task) ? [] : [retrying(task, comments)];
  if (waiting?.kind === 'question') {
    const { askedAt, message } = waiting;
    const decide = ({ text }: Filled): Decision | undefined =>
      text ? { type: 'answer', task: id, text, askedAt } : undefined;
    return [
      {
        name: 'Answer',
        about: [askedAt, message.slice(0, 500)],
        text: 'Your answer',
        actions: [{ label: 'Answer', style: 'primary', decide }],
      },
    ];
  }
  if (is(taskAt(path), 'claimed')) {
    const decide = ({ text }: Filled): Decision => ({ type: 'submit', task: id, note: text });
    return [
      {
        name: 'Submit',
        text: 'What you did (optional)',
        actions: [{ label: 'Submit the work', style: 'primary', decide }],
      },
    ];
  }
  if (hasFailedStep(task)) return [{ name: 'Retry', actions: [{ ...retry, label: 'Retry the step' }] }];
  return signalling(task);
}
