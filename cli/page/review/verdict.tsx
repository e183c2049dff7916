import type { TaskStatus } from '../../../engine/read/types.js';
import type { Action, Choice } from '../decide/choices.js';
import { hasAgent } from '../decide/choices.js';
import { Form } from '../decide/form.js';
import { setDraft } from '../drafts.js';
import { counted, short } from '../format.js';
import { type Comment, forAgent } from './comments.js';

/** Whether the task's work waits for a person, who may then comment on it. */
export const awaitsVerdict = (task: TaskStatus) =>
  task.waiting?.kind === 'approval' || (task.state === 'blocked' && hasAgent(task));

interface Props {
  task: TaskStatus;
  /** The commit on screen. Every decision names it, so the engine refuses one about any other. */
  commit: string;
  comments: Comment[];
}

export function Verdict({ task, commit, comments: drafts }: Props) {
  const [id, isCurrent] = [task.id, task.work === commit];
  const comments = drafts.length > 0 ? drafts.map(forAgent) : undefined;
  const withComments = comments ? ` with ${counted(comments.length, 'comment')}` : '';
  const sendingBack = (type: 'reject' | 'retry', label: string): Action => ({
    label: label + withComments,
    decide: ({ text }) => (isCurrent ? { type, task: id, commit, note: text, comments } : undefined),
  });
  const approve: Action = {
    label: `Approve ${short(commit)}`,
    style: 'primary',
    decide: () => (isCurrent && !comments ? { type: 'approve', task: id, commit } : undefined),
  };
  const choice: Choice =
    task.waiting?.kind === 'approval'
      ? {
          ...{ name: 'Review', about: [commit], actions: [approve, sendingBack('reject', 'Reject')] },
          text: hasAgent(task)
            ? 'What its agent should change. To comment on a line, click its number.'
            : 'Why you reject it (optional)',
        }
      : {
          name: 'Retry',
          about: [commit, task.attempts],
          text: 'A note for its agent (optional)',
          actions: [sendingBack('retry', 'Retry')],
        };
  function onDone(): void {
    for (const { key } of drafts) setDraft(key);
  }
  return (
    <div class="verdict">
      <Form key={commit} task={id} choice={choice} onDone={onDone}>
        {comments && choice.name === 'Review' && <small>To approve, delete your comments.</small>}
      </Form>
    </div>
  );
}
