import { isSetAside, type TaskStatus } from '../../../engine/read/types.js';
import type { Decision } from '../../../engine/run-options.js';
import { is, taskAt } from '../../../machines/tags.js';
import { isWave, short } from '../format.js';
import { type Comment, forAgent, withComments } from './comments.js';

/** What has been filled in. */
export interface Filled {
  text: string | undefined;
  cascade: boolean;
  agent: string | undefined;
}

export interface Action {
  label: string;
  style?: 'primary' | 'danger';
  /** Undefined while something that it needs has not been filled in. */
  decide(filled: Filled): Decision | undefined;
}

/** One form for a decision. */
export interface Choice {
  name: string;
  /** What its draft belongs to, besides the task. */
  about?: unknown[];
  explanation?: string;
  /** The labels of its text box, its box for `--cascade` and its field for `--agent`. */
  text?: string;
  cascade?: string;
  agent?: string;
  /** Drafts on lines, which are deleted once a decision has taken them along. */
  comments?: Comment[];
  actions: Action[];
}

export const hasAgent = ({ agent, nextAgent }: TaskStatus) => (nextAgent ?? agent ?? 'manual') !== 'manual';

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
  if (state === 'landed' && task.findings.length > 0)
    return [{ name: 'Retry', actions: [{ ...retry, label: 'Retry the step' }] }];
  return signalling(task);
}

/** What else may be decided about it. */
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
