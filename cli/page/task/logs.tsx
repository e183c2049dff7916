import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LogTail } from '../../inspector/protocol.js';
import { urlOf } from '../api.js';
import { useFetched, useSeconds } from '../fetched.js';
import { TaskLink } from '../parts/links.js';
import { Awaited, Empty, Scroller } from '../parts/pane.js';
import { usePage } from '../store.js';

function Job({
  tail: { task, kind, command, ending, text, isCut, isRunning },
  isOfRun,
}: {
  tail: LogTail;
  isOfRun: boolean;
}) {
  const shown = isOfRun ? text.split('\n').slice(-12).join('\n') : text;
  return (
    <article>
      <header>
        {isOfRun && (task ? <TaskLink id={task} /> : <span>The run</span>)}
        <b>{kind}</b>
        <code class="clipped" title={command}>
          {command}
        </code>
        <small class={isRunning ? 'running' : ''}>{ending}</small>
      </header>
      {isCut && !isOfRun && <small>This is the end of its output.</small>}
      <pre>{shown || (isRunning ? '(no output yet)' : '(no output)')}</pre>
    </article>
  );
}

/** A task's jobs, or with no task the latest job of each that is at work. A task's log follows its end, unless the reader has scrolled away. */
export function Logs({ task }: { task: string }) {
  const version = usePage(({ versions, run }) => `${versions.get(task)} ${run?.state}`);
  const fetched = useFetched<LogTail[]>('/api/logs', { task }, `${version} ${useSeconds()}`);
  const end = useRef<HTMLParagraphElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) end.current?.scrollIntoView({ block: 'end' });
  }, [fetched.data]);
  if (!fetched.data) return <Awaited {...fetched} />;
  if (fetched.data.length === 0) return <Empty>{task ? 'It has run no job yet.' : 'No job is running.'}</Empty>;
  const onScroll = ({ currentTarget: pane }: { currentTarget: HTMLElement }) => {
    isAtEnd.current = pane.scrollTop + pane.clientHeight > pane.scrollHeight - 60;
  };
  return (
    <Scroller label="Output" class="logs" onScroll={onScroll}>
      {fetched.data.map((tail) => (
        <Job key={`${tail.task} ${tail.job}`} tail={tail} isOfRun={task === ''} />
      ))}
      {task && (
        <p ref={end}>
          <a href={urlOf('/api/log', { task })} target="_blank" rel="noreferrer">
            Open the whole log of every job
          </a>
        </p>
      )}
    </Scroller>
  );
}
