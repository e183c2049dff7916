import type { TaskStatus } from '../../../engine/read/types.js';
import { is, taskAt } from '../../../machines/tags.js';
import type { Comment } from '../decide/comments.js';
import { setDraft } from '../drafts.js';
import { short } from '../format.js';
import { Prose } from '../parts/links.js';
import { Asked, Found } from '../task/finding.js';
import { OpenFindings } from '../task/need.js';

export interface ReviewProps {
  task: TaskStatus;
  /** Its prompt or command. */
  asked: string | undefined;
  mayDecide: boolean;
}

/** What to know before reading the diff. `stranded` are comments that can no longer be sent. */
export function Preface({ task, asked, mayDecide, stranded }: ReviewProps & { stranded: Comment[] }) {
  const { waiting, summary, assumptions, knownIssues, rulings = [], checked, path } = task;
  const isRuling = is(taskAt(path), 'awaitsRuling');
  return (
    <div class="preface">
      {waiting?.kind === 'approval' && <Prose text={waiting.message} />}
      <Asked text={asked} />
      {!checked && task.state === 'landed' && <Prose text="No check and no review has judged this." />}
      {summary && !isRuling && <Prose text={`It said: ${summary}`} />}
      {assumptions.map((text) => (
        <Prose key={text} text={`It assumed: ${text}`} />
      ))}
      {rulings.slice(-1).map(({ by, isAllowed, why }) => (
        <Prose key={by} text={`${by} ${isAllowed ? 'allowed' : 'refused'} its edits${why && `: ${why}`}`} />
      ))}
      {isRuling && <OpenFindings task={task} mayDecide={mayDecide} />}
      {knownIssues.map((finding) => (
        <Found key={finding.id} finding={finding} note="a known issue" />
      ))}
      {stranded.map(({ key, commit, file, row, text }) => (
        <div key={key} class="comment">
          <Prose text={`Not sent, on ${file}:${row.after} of commit ${short(commit)}:\n${text}`} />
          <button type="button" onClick={() => setDraft(key)}>
            Delete
          </button>
        </div>
      ))}
    </div>
  );
}
