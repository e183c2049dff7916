import type { TaskStatus } from '../../../engine/read/types.js';
import type { Update } from '../../inspector/protocol.js';
import { counted, lineOf } from '../format.js';
import { Prose, TaskLink, WebLink } from '../parts/links.js';
import { Empty, Scroller } from '../parts/pane.js';
import { Table } from '../parts/table.js';
import { usePage } from '../store.js';
import { Outages } from './outages.js';

export function Sources({ run }: { run: Update['run'] }) {
  const { source } = run;
  const tasks = [...usePage(({ tasks }) => tasks).values()].filter((task) => task.source);
  if (!source && tasks.length === 0) return <Empty>The plan has no source, so every task is its own.</Empty>;
  const { label, command, held = [] } = source ?? {};
  const origin = label ? `issues with the label “${label}”` : command ? `the command ${command}` : 'the source';
  return (
    <Scroller label="The run's source" class="page">
      <p class="lead">
        {counted(tasks.length, 'task')} <span>from {origin}</span>
      </p>
      <Outages run={run} />
      {held.length > 0 && <h3>Not started</h3>}
      {held.length > 0 && (
        <Table
          items={held}
          keyOf={({ id }) => id}
          columns={{
            Entry: ({ id }) => id,
            Link: ({ url }) => url && <WebLink url={url} />,
            Why: ({ why }) => <Prose text={why} />,
          }}
        />
      )}
      {tasks.length > 0 && <h3>Tasks</h3>}
      {tasks.length > 0 && (
        <Table<TaskStatus>
          items={tasks.toReversed()}
          keyOf={({ id }) => id}
          columns={{
            Task: ({ id }) => <TaskLink id={id} />,
            Title: ({ title }) => title,
            Now: (task) => <span class="brief">{lineOf({ ...task, title: task.id }).slice(0, 300)}</span>,
            ...(tasks.some((task) => task.source?.url) && {
              Link: (task) => task.source?.url && <WebLink url={task.source.url} />,
            }),
          }}
        />
      )}
    </Scroller>
  );
}
