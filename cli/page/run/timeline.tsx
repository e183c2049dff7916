import { useMemo } from 'preact/hooks';
import type { Update } from '../../inspector/protocol.js';
import { useSeconds } from '../fetched.js';
import { clock, duration } from '../format.js';
import { Empty } from '../parts/pane.js';
import { Virtual } from '../parts/virtual.js';
import { toTask, useLink } from '../route.js';
import { usePage } from '../store.js';
import { criticalPath, rowsOf } from './spans.js';

const legend = { allocating: 'preparing', executing: 'executor', accepting: 'checks and review', pending: 'waiting' };

export function Timeline({ run }: { run: Update['run'] }) {
  const link = useLink();
  const [tasks, steps] = [usePage(({ tasks }) => tasks), usePage(({ steps }) => steps)];
  const selected = usePage(({ route }) => route.task);
  const reveal = useMemo(() => ({ key: selected, align: 'auto' as const }), [selected]);
  const second = useSeconds();
  const { rows, critical, start, length } = useMemo(() => {
    const lastStep = [...steps.values()].reduce((last, own) => Math.max(last, own.at(-1)?.at ?? 0), 0);
    const rows = rowsOf(steps, run.state === 'running' ? Math.max(second, lastStep) : lastStep);
    const start = rows[0]?.from ?? 0;
    return {
      rows,
      start,
      critical: criticalPath(tasks, rows),
      length: rows.reduce((most, { to }) => Math.max(most, to - start), 1),
    };
  }, [tasks, steps, run.state, second]);
  const share = (ms: number) => `${(100 * ms) / length}%`;
  if (rows.length === 0) return <Empty>No task has started yet.</Empty>;

  return (
    <>
      <div class="legend">
        {Object.entries(legend).map(([tone, words]) => (
          <span key={tone}>
            <i class={tone} /> {words}
          </span>
        ))}
        <span>◆ critical path</span>
      </div>
      <div class="axis">
        <span>{clock(start)}</span>
        <span>{duration(length / 2)}</span>
        <span>{duration(length)}</span>
      </div>
      <Virtual
        label="When each task ran"
        class="timeline"
        items={rows}
        keyOf={({ id }) => id}
        heightOf={() => 28}
        reveal={reveal}
      >
        {({ id, spans, from, to }) => (
          <a
            class={critical.has(id) ? 'critical' : ''}
            href={link(toTask(id))}
            aria-current={id === selected ? 'true' : undefined}
          >
            <span class="who">
              {critical.has(id) && '◆ '}
              {id}
            </span>
            <span class="track">
              {spans
                .filter((each) => each.to > each.from)
                .map((each) => (
                  <i
                    key={`${each.from} ${each.path}`}
                    class={each.tone}
                    title={`${each.path}: ${duration(each.to - each.from)}`}
                    style={{ left: share(each.from - start), width: share(each.to - each.from) }}
                  />
                ))}
            </span>
            <small>{duration(to - from)}</small>
          </a>
        )}
      </Virtual>
    </>
  );
}
