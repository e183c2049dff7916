import { useMemo } from 'preact/hooks';
import { clock, duration, inPixels } from '../format.js';
import { type Live, linkToTask, useNow, useViewport } from '../hooks.js';
import { criticalPath, rowsOf } from './spans.js';

const rowHeight = 28;
const legend = { allocating: 'preparing', executing: 'executor', accepting: 'checks and review', pending: 'waiting' };

export function Timeline({ live, selected }: { live: Live; selected: string }) {
  const { ref, isNear } = useViewport();
  const isRunning = live.run.state === 'running';
  const second = Math.floor(useNow(isRunning) / 1000) * 1000;
  const { rows, critical, start, length } = useMemo(() => {
    const lastStep = [...live.steps.values()].reduce((last, steps) => Math.max(last, steps.at(-1)?.[2] ?? 0), 0);
    const rows = rowsOf(live, isRunning ? Math.max(second, lastStep) : lastStep);
    const start = rows[0]?.from ?? 0;
    return {
      rows,
      start,
      critical: criticalPath(live, rows),
      length: rows.reduce((most, { to }) => Math.max(most, to - start), 1),
    };
  }, [live, isRunning && second]);
  const share = (ms: number) => `${(100 * ms) / length}%`;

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
      {rows.length > 0 && (
        <div class="axis">
          <span>{clock(start)}</span>
          <span>{duration(length / 2)}</span>
          <span>{duration(length)}</span>
        </div>
      )}
      <div class="scroll" ref={ref}>
        {rows.length === 0 && <p class="empty">No task has started yet.</p>}
        <div class="timeline" style={inPixels({ height: rows.length * rowHeight })}>
          {rows.map(
            ({ id, spans, from, to }, index) =>
              isNear(index * rowHeight) && (
                <a
                  key={id}
                  class={critical.has(id) ? 'critical' : ''}
                  href={linkToTask(id)}
                  aria-current={id === selected ? 'true' : undefined}
                  style={inPixels({ top: index * rowHeight })}
                >
                  <span class="who clipped">
                    {critical.has(id) && '◆ '}
                    {id}
                  </span>
                  <span class="track">
                    {spans.map((each) => (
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
              ),
          )}
        </div>
      </div>
    </>
  );
}
