import type { TaskStatus } from '../../../engine/read/types.js';
import { retrying, reviewing } from '../decide/awaited-choices.js';
import type { Comment } from '../decide/comments.js';
import { draftOf, Form } from '../decide/form.js';
import { useDraft } from '../drafts.js';

interface Props {
  task: TaskStatus;
  /** The commit on screen. Every decision names it, so the engine refuses one about any other. */
  commit: string;
  comments: Comment[];
}

export function Verdict({ task, commit, comments }: Props) {
  const isApproval = task.waiting?.kind === 'approval';
  const choice = isApproval
    ? reviewing(task, commit, comments)
    : { ...retrying(task, comments), explanation: undefined };
  const hasWords = Boolean(useDraft(draftOf(task.id, choice))?.trim()) || comments.length > 0;
  return (
    <div class="verdict">
      <Form task={task.id} choice={choice} isOutdated={task.work !== commit}>
        {isApproval && (
          <small>
            {hasWords
              ? 'Your words go with Reject. To approve, delete them.'
              : 'With no words, Reject blocks the task.'}
          </small>
        )}
      </Form>
    </div>
  );
}
