import { Fragment } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Finding } from '../../../machines/finding.js';
import { type FileEntry, type Row, rowsInPart } from '../../inspector/protocol.js';
import { commentKey } from '../decide/comments.js';
import { useFetched } from '../fetched.js';
import { count, inPixels } from '../format.js';
import { Awaited } from '../parts/pane.js';
import { nodeOf } from '../parts/tree.js';
import { Found } from '../task/finding.js';
import { coloured } from './colour.js';
import { Line } from './line.js';

export const rowHeight = 20;

/** A browser lays out nothing taller than some 17 million pixels. */
export const mostRowsAtOnce = 100_000;

/** The commit on screen. */
export interface Subject {
  task: string;
  commit: string;
  takesComments: boolean;
  /** Those that name a line of this commit are shown at that line. */
  findings: Finding[];
}

interface PartProps {
  subject: Subject;
  file: FileEntry;
  part: number;
}

function Rows({ subject: { task, commit, takesComments, findings }, file, part }: PartProps) {
  const fetched = useFetched<Row[]>('/api/rows', { task, commit, file: String(file.index), part: String(part) });
  const rows = fetched.data;
  const own = findings.filter((finding) => finding.file === file.path);
  const lines = useMemo(() => {
    const colours = coloured(file.path, rows ?? []);
    return rows?.map((row) => (
      <Fragment key={`${row.sign} ${row.before} ${row.after}`}>
        <Line row={row} draft={takesComments ? commentKey(task, commit, file.path, row) : undefined}>
          {colours.get(row)?.map(nodeOf) ?? row.text}
        </Line>
        {own.map(
          (each) => each.line === row.after && '+ '.includes(row.sign) && <Found key={each.id} finding={each} />,
        )}
      </Fragment>
    ));
  }, [rows, takesComments, own.map(({ id }) => id).join()]);
  return lines ?? <Awaited {...fetched} />;
}

/** A part of a file is fetched when it comes near the screen, and leaves only its height behind when it is far away. */
function Part(props: PartProps) {
  const ref = useRef<HTMLDivElement>(null);
  const least = Math.min(rowsInPart, props.file.rows - props.part * rowsInPart) * rowHeight;
  const [{ isNear, minHeight }, setPlace] = useState({ isNear: false, minHeight: least });
  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, boundingClientRect } of entries)
          setPlace({ isNear: isIntersecting, minHeight: isIntersecting ? least : boundingClientRect.height || least });
      },
      { root: ref.current?.closest('.scroll'), rootMargin: '1000px' },
    );
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={ref} style={inPixels({ minHeight })}>
      {isNear && <Rows {...props} />}
    </div>
  );
}

export const Counts = ({ added, removed }: Pick<FileEntry, 'added' | 'removed'>) => (
  <span class="counts">
    <ins>+{count(added)}</ins> <del>−{count(removed)}</del>
  </span>
);

const modeNames: Record<string, string> = {
  100644: 'a plain file',
  100755: 'executable',
  120000: 'a symbolic link',
  160000: 'a submodule',
};

function notesOn({ status, from, modes, isBinary }: FileEntry): string[] {
  const mode = [modes?.from, modes?.to].flatMap((each) => (each ? (modeNames[each] ?? each) : [])).join(' → ');
  return [
    from ? `renamed from ${from}` : status === 'modified' ? '' : status,
    mode,
    isBinary ? 'binary, so not shown' : '',
  ].filter(Boolean);
}

export function File({
  subject,
  file,
  isFolded,
  onToggle,
}: Omit<PartProps, 'part'> & { isFolded: boolean; onToggle(): void }) {
  const [start, setStart] = useState(0);
  const end = Math.min(file.rows, start + mostRowsAtOnce);
  const parts = Array.from(
    { length: isFolded ? 0 : Math.ceil((end - start) / rowsInPart) },
    (_, part) => start / rowsInPart + part,
  );
  return (
    <article class="file" data-file={file.path}>
      <h3>
        <button type="button" class="file-name" aria-expanded={!isFolded} onClick={onToggle}>
          <span aria-hidden="true">{isFolded ? '▸' : '▾'}</span>
          <code>{file.path}</code>
          {file.isCheck && <span class="tag waiting">edits the checks</span>}
          <small>{notesOn(file).join(' · ')}</small>
          <Counts {...file} />
        </button>
        {!isFolded && file.rows > mostRowsAtOnce && (
          <div class="buttons">
            <small>
              Rows {count(start + 1)} to {count(end)} of {count(file.rows)}
            </small>
            <button type="button" disabled={start === 0} onClick={() => setStart(start - mostRowsAtOnce)}>
              Earlier rows
            </button>
            <button type="button" disabled={end === file.rows} onClick={() => setStart(end)}>
              Later rows
            </button>
          </div>
        )}
      </h3>
      {parts.map((part) => (
        <Part key={part} subject={subject} file={file} part={part} />
      ))}
    </article>
  );
}
