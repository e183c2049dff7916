import type { TaskStatus } from '../../../engine/read/types.js';
import { draftKey, setDraft } from '../drafts.js';
import { short } from '../format.js';
import { Prose } from '../parts/links.js';
import { usePage } from '../store.js';
import { askedOf, reviewing, takesComments } from './awaited-choices.js';
import { useComments } from './comments.js';
import { draftOf } from './form.js';
import { othersOf } from './other-choices.js';

/** Drafts that no form would send any more, such as an answer to an earlier question. They are kept in sight, to be copied. */
export function Unsent({ task }: { task: TaskStatus }) {
  const drafts = usePage(({ drafts }) => drafts);
  const comments = new Map(useComments(task.id).map((comment) => [comment.key, comment]));
  const choices = [
    ...askedOf(task, []),
    ...othersOf(task),
    ...(task.waiting?.kind === 'approval' ? [reviewing(task, task.work ?? '', [])] : []),
  ];
  const open = new Set(choices.flatMap((choice) => (choice.text ? draftOf(task.id, choice) : [])));
  const prefix = `${draftKey(task.id).slice(0, -1)},`;
  return Object.entries(drafts).map(([key, text]) => {
    const comment = comments.get(key);
    const isOpen = comment ? takesComments(task) && comment.commit === task.work : open.has(key);
    if (!key.startsWith(prefix) || text.trim() === '' || isOpen) return null;
    const about = comment
      ? `on ${comment.file}:${comment.row.after} of commit ${short(comment.commit)}`
      : 'for an earlier decision';
    return (
      <div key={key} class="comment">
        <Prose text={`Not sent, ${about}:\n${text}`} />
        <button type="button" onClick={() => setDraft(key)}>
          Delete
        </button>
      </div>
    );
  });
}
