import type { TaskStatus } from '../../../engine/read/types.js';
import { type Choice, hasAgent, retrying } from '../decide/choices.js';
import { type Comment, forAgent, withComments } from '../decide/comments.js';
import { Form } from '../decide/form.js';
import { short } from '../format.js';

/** Whether the task's work waits for a person, who may then comment on it. */
export const awaitsVerdict = (task: TaskStatus) =>
  task.waiting?.kind === 'approval' || (task.state === 'blocked' && hasAgent(task));

interface Props {
  task: TaskStatus;
  /** The commit on screen. Every decision names it, so the engine refuses one about any other. */
  commit: string;
  comments: Comment[];
}

const approving = ({ task, commit, comments }: Props): Choice => ({
  name: 'Review',
  about: [commit],
  comments,
  text: hasAgent(task)
    ? 'What its agent should change. To comment on a line, click its number.'
    : 'Why you reject it (optional)',
  actions: [
    {
      label: `Approve ${short(commit)}`,
      style: 'primary',
      decide: () => (comments.length > 0 ? undefined : { type: 'approve', task: task.id, commit }),
    },
    {
      label: withComments('Reject', comments),
      decide: ({ text }) => ({ type: 'reject', task: task.id, commit, note: text, comments: forAgent(comments) }),
    },
  ],
});

export function Verdict(props: Props) {
  const { task, commit, comments } = props;
  const isApproval = task.waiting?.kind === 'approval';
  const choice = isApproval ? approving(props) : { ...retrying(task, comments), explanation: undefined };
  return (
    <div class="verdict">
      <Form task={task.id} choice={choice} isOutdated={task.work !== commit}>
        {isApproval && comments.length > 0 && <small>To approve, delete your comments.</small>}
      </Form>
    </div>
  );
}
