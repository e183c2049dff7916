import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LogTail } from '../../inspector/protocol.js';
import { useFetched } from '../hooks.js';

const maxLines = 5000;

function kindOf(line: string): string {
  if (line.startsWith('diff --git')) return 'file';
  if (/^(index |--- |\+\+\+ |@@|new file|deleted file|similarity|rename )/.test(line)) return 'meta';
  return line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : '';
}

export function Diff({ task, version }: { task: string; version: string }) {
  const { data, error } = useFetched<{ text: string; isCut: boolean }>('/api/diff', task, version);
  if (!data?.text) return <p class="empty">{error ?? (data && 'It has changed nothing yet.')}</p>;
  const lines = data.text.trimEnd().split('\n');
  return (
    <div class="scroll">
      <pre class="diff">
        {lines.slice(0, maxLines).map((line, index) => (
          <span key={`${index} ${line}`} class={kindOf(line)}>
            {line || ' '}
          </span>
        ))}
      </pre>
      {(data.isCut || lines.length > maxLines) && (
        <p class="empty">That is its beginning. See it all: ashore diff {task}</p>
      )}
    </div>
  );
}

/** Follows the end of the log, unless the user has scrolled away. */
export function Logs({ task, version }: { task: string; version: string }) {
  const { data, error } = useFetched<LogTail[]>('/api/logs', task, version);
  const ref = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) ref.current?.scrollTo({ top: ref.current.scrollHeight, behavior: 'instant' });
  }, [data]);
  if (!data?.length) return <p class="empty">{error ?? (data && 'It has run no job yet.')}</p>;
  const onScroll = ({ currentTarget: pane }: { currentTarget: HTMLDivElement }) => {
    isAtEnd.current = pane.scrollTop + pane.clientHeight > pane.scrollHeight - 40;
  };
  return (
    <div class="scroll logs" ref={ref} onScroll={onScroll}>
      {data.map(({ job, kind, command, ending, text, isCut }) => (
        <section key={job}>
          <h3>
            {kind} <code class="clipped">{command}</code> <small>{ending}</small>
          </h3>
          <pre>{(isCut ? `… See it all: ashore logs ${task}\n` : '') + (text || '(no output)')}</pre>
        </section>
      ))}
    </div>
  );
}
