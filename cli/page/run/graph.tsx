import { useEffect, useMemo } from 'preact/hooks';
import type { Update } from '../../inspector/protocol.js';
import { inPixels, toneOf } from '../format.js';
import { Mark } from '../parts/links.js';
import { Scroller } from '../parts/pane.js';
import { useViewport } from '../parts/viewport.js';
import { toTask, useLink } from '../route.js';
import { usePage } from '../store.js';
import { layOut, node, type Placed } from './graph-layout.js';

/** More edges than this are unreadable. The selected task's edges are kept first. */
const maxEdges = 250;

function curve(from: Placed, to: Placed): string {
  const [x1, y1, x2, y2] = [from.x + node.width / 2, from.y + node.height, to.x + node.width / 2, to.y];
  return `M${x1} ${y1}C${x1} ${y1 + 26} ${x2} ${y2 - 26} ${x2} ${y2}`;
}

export function Graph({ run }: { run: Update['run'] }) {
  const link = useLink();
  const [tasks, order] = [usePage(({ tasks }) => tasks), usePage(({ order }) => order)];
  const selected = usePage(({ route }) => route.task ?? '');
  const { ref, width, top, height: visible } = useViewport();
  const { placed, height } = useMemo(() => layOut([...tasks.values()], width), [order, width]);
  const selectedY = placed.get(selected)?.y;
  useEffect(() => {
    const pane = ref.current;
    if (!pane || selectedY === undefined) return;
    if (selectedY < pane.scrollTop || selectedY + node.height > pane.scrollTop + pane.clientHeight)
      pane.scrollTop = selectedY - pane.clientHeight / 2;
  }, [selectedY]);

  const near = [...placed.values()].filter(({ y }) => y > top - 400 && y < top + visible + 400);
  const edges = near
    .flatMap((to) =>
      to.needs
        .flatMap((need) => placed.get(need) ?? [])
        .map((from) => ({ from, to, isOwn: from.id === selected || to.id === selected })),
    )
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn))
    .slice(0, maxEdges);
  return (
    <Scroller class="dotted" label="Tasks by what they need" ref={ref}>
      <div class="graph" style={inPixels({ height })}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.toReversed().map(({ from, to, isOwn }) => (
            <path
              key={`${from.id} ${to.id}`}
              class={isOwn ? 'own' : ''}
              data-edge={`${from.id} ${to.id}`}
              d={curve(from, to)}
            />
          ))}
        </svg>
        {near.map(({ id, x, y }) => {
          const task = tasks.get(id) ?? run.waves.find((wave) => wave.id === id);
          if (!task) return null;
          const doing =
            task.reason?.kind ?? (task.waiting?.kind === 'dependency' ? 'pending' : task.path.split('.').at(-1));
          return (
            <a
              key={id}
              class={`node ${toneOf(task)}${tasks.has(id) ? '' : ' barrier'}`}
              href={link(toTask(id))}
              title={`${id}\n${task.title}`}
              aria-current={id === selected ? 'true' : undefined}
              data-task={id}
              style={inPixels({ left: x, top: y, ...node })}
            >
              <b class="clipped">
                <Mark task={task} /> {id}
              </b>
              <small class="clipped">
                {doing}
                {task.attempts > 1 && ` · #${task.attempts}`}
              </small>
            </a>
          );
        })}
      </div>
    </Scroller>
  );
}
