import { useMemo } from 'preact/hooks';
import type { TaskStatus } from '../../../engine/read/types.js';
import type { Update } from '../../inspector/protocol.js';
import { count, lineOf, toneOf } from '../format.js';
import { useKeys } from '../keys.js';
import { Mark } from '../parts/links.js';
import { Empty } from '../parts/pane.js';
import { Virtual } from '../parts/virtual.js';
import { go, toTask, useLink, viewIn } from '../route.js';
import { current, taskNamed, usePage } from '../store.js';
import { Filters } from './filters.js';
import { holdUpsIn } from './holds-up.js';
import { type Entry, entryOf, filters, groupOf, groups, needOf, needs, type Row, rowsOf, search } from './rows.js';

function TaskRow({ entry: { id, holdsUp } }: { entry: Entry }) {
  const link = useLink();
  const task = usePage((page) => taskNamed(page, id));
  const isSelected = usePage(({ route }) => route.task === id);
  if (!task) return null;
  const isNeedy = groupOf(task) === 'needs';
  return (
    <a
      class={`row ${toneOf(task)}`}
      href={link(toTask(id))}
      data-row={id}
      aria-current={isSelected ? 'true' : undefined}
    >
      <Mark task={task} />
      <b>{id}</b>
      {isNeedy && (
        <small>
          {holdsUp > 0 && `holds up ${count(holdsUp)} · `}
          <em>{task.reverted ? 'reverted' : needs[needOf(task)]}</em>
        </small>
      )}
      <span class="clipped">{lineOf(task).slice(0, 200)}</span>
    </a>
  );
}

/** A wave is listed while its review lasts. The graph has the others. */
const isListed = ({ state }: TaskStatus) => state === 'accepting' || state === 'blocked';

function useRows(waves: Update['run']['waves']): { found: TaskStatus[]; rows: Row[] } {
  const [tasks, order] = [usePage(({ tasks }) => tasks), usePage(({ order }) => order)];
  const { q = '', show = '', task: selected = '' } = usePage(({ route }) => route);
  const holdsUp = useMemo(() => holdUpsIn(tasks, order), [tasks, order]);
  const chosen = taskNamed(current(), selected);
  // A task that has been dealt with keeps its place while it is selected, so that `j` goes on to the next that waits.
  const kept = useMemo(() => (chosen && groupOf(chosen) === 'needs' ? chosen : undefined), [selected, q, show]);
  const keptEntry = useMemo(() => kept && entryOf(kept, holdsUp), [kept]);
  return useMemo(() => {
    const all = [...tasks.values(), ...waves.filter((wave) => isListed(wave) || wave.id === kept?.id)];
    const isKept = (task: TaskStatus) => task.id === kept?.id && groupOf(task) !== 'needs';
    const listed = search(
      all.map((task) => (kept && isKept(task) ? kept : task)),
      q,
    ).filter(filters[show]?.takes ?? Boolean);
    const entries = listed.map((task) => (task === kept && keptEntry ? keptEntry : entryOf(task, holdsUp)));
    return { found: search(all, q), rows: rowsOf(entries) };
  }, [tasks, waves, holdsUp, q, show, chosen && groupOf(chosen) === 'needs' ? undefined : kept]);
}

export function TaskList({ run }: { run: Update['run'] }) {
  const { found, rows } = useRows(run.waves);
  const selected = usePage(({ route }) => route.task);
  function move(by: number): void {
    const ids = rows.flatMap(({ id }) => id ?? []);
    const { route } = current();
    const next = ids[Math.max(0, ids.indexOf(route.task ?? '') + by)];
    if (next !== undefined) go(['graph', 'timeline'].includes(viewIn(route) ?? '') ? { task: next } : toTask(next));
  }
  function openFirst(): void {
    const typed = current().route.q?.trim();
    const first = rows.find(({ id }) => id === typed) ?? rows[1];
    if (first?.id !== undefined) go(toTask(first.id));
  }
  useKeys({ j: () => move(1), k: () => move(-1) });
  const reveal = useMemo(() => ({ key: selected, align: 'auto' as const }), [selected]);
  return (
    <nav class="spine" aria-label="Tasks">
      <Filters found={found} onEnter={openFirst} />
      {rows.length === 0 ? (
        <Empty>{current().tasks.size === 0 ? 'The run has no task.' : 'No task matches.'}</Empty>
      ) : (
        <Virtual
          label="The list of tasks"
          class="rows"
          items={rows}
          keyOf={({ id, group }) => id ?? `group ${group}`}
          heightOf={({ id }) => (id === undefined ? 24 : 41)}
          reveal={reveal}
        >
          {(row) => (row.id === undefined ? <h2>{groups[row.group]}</h2> : <TaskRow entry={row} />)}
        </Virtual>
      )}
    </nav>
  );
}
