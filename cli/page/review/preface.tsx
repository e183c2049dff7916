import type { TaskStatus } from '../../../engine/read/types.js';
import { is, taskAt } from '../../../machines/tags.js';
import type { Detail } from '../../inspector/protocol.js';
import { Unsent } from '../decide/unsent.js';
import { short } from '../format.js';
import { Prose } from '../parts/links.js';
import { Asked, Found } from '../task/finding.js';
import { OpenFindings } from '../task/need.js';

export interface ReviewProps {
  task: TaskStatus;
  detail: Detail | undefined;
  mayDecide: boolean;
}

/** What to know before reading the diff. */
export function Preface({ task, detail, mayDecide }: ReviewProps) {
  const { waiting, summary, assumptions, knownIssues, rulings = [], checked, path } = task;
  const isRuling = is(taskAt(path), 'awaitsRuling');
  const rounds = detail?.story?.story.map((entry) =>
    entry.type === 'findings' ? entry.findings.filter(({ source }) => source === 'rejection') : [],
  );
  const objections = rounds?.findLast((findings) => findings.length > 0) ?? [];
  return (
    <div class="preface">
      {waiting?.kind === 'approval' && <Prose text={waiting.message} />}
      <Asked text={detail?.asked} />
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
      {objections.map((finding) => (
        <Found key={finding.id} finding={finding} note={`asked of commit ${short(finding.commit)}`} />
      ))}
      <Unsent task={task} />
    </div>
  );
}
