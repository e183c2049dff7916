import { useMemo, useRef, useState } from 'preact/hooks';
import type { Change, FileEntry } from '../../inspector/protocol.js';
import { takesComments } from '../decide/awaited-choices.js';
import { useComments } from '../decide/comments.js';
import { useFetched } from '../fetched.js';
import { counted, short } from '../format.js';
import { useKeys } from '../keys.js';
import { Awaited, Empty } from '../parts/pane.js';
import { Virtual } from '../parts/virtual.js';
import { Counts, File, mostRowsAtOnce, rowHeight } from './file.js';
import { FileList } from './file-list.js';
import { Preface, type ReviewProps } from './preface.js';
import { Verdict } from './verdict.js';

/** Larger files start folded, so that they do not bury the rest. An edit to the checks does not. */
const mostRowsUnfolded = 2000;

const sum = (files: FileEntry[], of: 'added' | 'removed' | 'rows') =>
  files.reduce((total, file) => total + file[of], 0);

function Files({ commit, files, ...props }: ReviewProps & { commit: string; files: FileEntry[] }) {
  const { task, mayDecide } = props;
  const isHuge = useMemo(() => sum(files, 'rows') > 5 * mostRowsAtOnce, [files]);
  const [folds, setFolds] = useState<{ all?: boolean } & Record<number, boolean>>({ all: isHuge || undefined });
  const [chosen, setChosen] = useState<{ file: FileEntry; key: string; align: 'start' }>();
  const [isListOpen, setListOpen] = useState(false);
  const isJudged = mayDecide && (task.waiting?.kind === 'approval' || takesComments(task));
  const isCommented = mayDecide && takesComments(task);
  const comments = useComments(task.id).filter((comment) => isCommented && comment.commit === commit);
  const findings = [...task.findings, ...task.knownIssues].filter((finding) => finding.commit === commit);
  const subject = { task: task.id, commit, takesComments: isCommented, findings };
  const isFolded = ({ index, rows, isCheck }: FileEntry) =>
    folds[index] ?? folds.all ?? (rows > mostRowsUnfolded && !isCheck);

  function choose(file: FileEntry | undefined): void {
    if (!file) return;
    setFolds({ ...folds, [file.index]: false });
    setChosen({ file, key: String(file.index), align: 'start' });
    setListOpen(false);
  }
  const position = chosen ? files.indexOf(chosen.file) : -1;
  useKeys({ ']': () => choose(files[position + 1]), '[': () => choose(files[position - 1]) });
  // A new array has the list guess its heights anew.
  const items = useMemo(() => ['preface' as const, ...files], [files, folds.all]);

  return (
    <div class={`review${isListOpen ? ' at-files' : ''}`}>
      <div class="summary">
        <span>
          <code>{short(commit)}</code> {counted(files.length, 'file')}{' '}
          <Counts added={sum(files, 'added')} removed={sum(files, 'removed')} />
        </span>
        <button type="button" class="narrow-only" aria-pressed={isListOpen} onClick={() => setListOpen(!isListOpen)}>
          Files
        </button>
        <button type="button" onClick={() => setFolds({ all: isHuge || !folds.all })}>
          {folds.all && !isHuge ? 'Unfold all' : 'Fold all'}
        </button>
      </div>
      {isJudged && <Verdict task={task} commit={commit} comments={comments} />}
      <FileList files={files} comments={comments} chosen={chosen?.file} onChoose={choose} />
      <Virtual
        label="The diff"
        class="diff"
        items={items}
        keyOf={(item) => (item === 'preface' ? item : String(item.index))}
        heightOf={(item) =>
          46 + (item === 'preface' || isFolded(item) ? 0 : Math.min(item.rows, mostRowsAtOnce) * rowHeight)
        }
        reveal={chosen}
      >
        {(item) =>
          item === 'preface' ? (
            <Preface {...props} />
          ) : (
            <File
              subject={subject}
              file={item}
              isFolded={isFolded(item)}
              onToggle={() => setFolds({ ...folds, [item.index]: !isFolded(item) })}
            />
          )
        }
      </Virtual>
    </div>
  );
}

/** A task's change. A newer commit does not take the place of the one that is being read until the reader asks for it. */
export function Review(props: ReviewProps) {
  const { task } = props;
  const fetched = useFetched<Change>(
    '/api/diff',
    { task: task.id },
    `${task.commit ?? task.work} ${task.edits?.count}`,
  );
  const [wanted, setWanted] = useState<string | null>(null);
  const held = useRef<Change>(undefined);
  const latest = fetched.data;
  const isFollowed =
    !held.current?.commit || task.state === 'landed' || [held.current.commit, wanted].includes(latest?.commit ?? '');
  if (latest && isFollowed) held.current = latest;
  if (!held.current) return <Awaited {...fetched} />;
  const { commit, files } = held.current;
  if (!commit) return <Empty>It has changed nothing yet.</Empty>;
  return (
    <>
      {latest?.commit && latest.commit !== commit && (
        <p class="newer waiting" role="status">
          This is commit {short(commit)}. The task has a newer one, {short(latest.commit)}.
          <button type="button" onClick={() => setWanted(latest.commit)}>
            Show the newer commit
          </button>
        </p>
      )}
      <Files key={commit} commit={commit} files={files} {...props} />
    </>
  );
}
