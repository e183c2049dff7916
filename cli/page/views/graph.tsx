import { useEffect, useMemo } from 'preact/hooks';
import { inPixels, marks, toneOf } from '../format.js';
import { type Live, linkToTask, useViewport } from '../hooks.js';
import { layOut, node, type Placed } from './graph-layout.js';

/** More edges than this are unreadable. The selected task's edges are kept first. */
const maxEdges = 250;

function curve(from: Placed, to: Placed): string {
  const [x1, y1, x2, y2] = [from.x + node.width / 2, from.y + node.height, to.x + node.width / 2, to.y];
  return `M${x1} ${y1}C${x1} ${y1 + 26} ${x2} ${y2 - 26} ${x2} ${y2}`;
}

export function Graph({ live, selected }: { live: Live; selected: string }) {
  const { ref, width, isNear } = useViewport();
  const { placed, height } = useMemo(() => layOut([...live.tasks.values()], width), [live.epoch, width]);
  const selectedY = placed.get(selected)?.y;
  useEffect(() => {
    const pane = ref.current;
    if (!pane || selectedY === undefined) return;
    if (selectedY < pane.scrollTop || selectedY + node.height > pane.scrollTop + pane.clientHeight)
      pane.scrollTop = selectedY - pane.clientHeight / 2;
  }, [selectedY]);

  const near = [...placed.values()].filter(({ y }) => isNear(y));
  const edges = near
    .flatMap((to) =>
      to.needs
        .flatMap((need) => placed.get(need) ?? [])
        .map((from) => ({ from, to, isOwn: from.id === selected || to.id === selected })),
    )
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn))
    .slice(0, maxEdges);
  return (
    <div class="scroll dotted" ref={ref}>
      <div class="graph" style={inPixels({ height })}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.toReversed().map(({ from, to, isOwn }) => (
            <path key={`${from.id} ${to.id}`} class={isOwn ? 'own' : ''} d={curve(from, to)} />
          ))}
        </svg>
        {near.map(({ id, x, y }) => {
          const task = live.tasks.get(id) ?? live.run.waves.find((wave) => wave.id === id);
          if (!task) return null;
          const doing =
            task.reason?.kind ?? (task.waiting?.kind === 'dependency' ? 'pending' : task.path.split('.').at(-1));
          return (
            <a
              key={id}
              class={`node ${toneOf(task)}${live.tasks.has(id) ? '' : ' barrier'}`}
              href={linkToTask(id)}
              title={task.title}
              aria-current={id === selected ? 'true' : undefined}
              data-task={id}
              style={inPixels({ left: x, top: y, ...node })}
            >
              <b class="clipped">
                <span class="mark">{marks[toneOf(task)]}</span> {id}
              </b>
              <small class="clipped">
                {doing}
                {task.attempts > 1 && ` · #${task.attempts}`}
              </small>
            </a>
          );
        })}
      </div>
    </div>
  );
}
