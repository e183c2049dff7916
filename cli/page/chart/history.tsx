import { useLayoutEffect, useRef } from 'preact/hooks';
import type { MachineHistory } from '../../inspector/protocol.js';
import { clock, counted, duration, outcomeMarks } from '../format.js';
import { Scroller } from '../parts/pane.js';
import { useLink } from '../route.js';
import { type Stop, toVisit } from './place.js';

interface Props {
  machines: MachineHistory[];
  /** The chosen visit, after those that started its machine. */
  trail: Stop[];
}

/** A machine that a visit started. Its own visits are shown in place while one of them is chosen. */
function Started({ machine, by, ...props }: Props & { machine: MachineHistory; by: Stop }) {
  const link = useLink();
  const isOpen = props.trail.some((stop) => stop.machine === machine);
  const to = isOpen ? by : { machine, index: machine.visits.length - 1 };
  return (
    <div class="started">
      <a href={link(toVisit(to))} aria-expanded={isOpen}>
        <span aria-hidden="true">{isOpen ? '▾' : '▸'}</span> {machine.kind}, {counted(machine.visits.length, 'step')}
      </a>
      {isOpen && <Visits machine={machine} {...props} />}
    </div>
  );
}

function Visits({ machine, ...props }: Props & { machine: MachineHistory }) {
  const link = useLink();
  const chosen = props.trail.at(-1);
  return (
    <ol>
      {machine.earlier > 0 && (
        <li>
          <small>
            {counted(machine.earlier, 'earlier step')}. See them: <code>ashore events</code>
          </small>
        </li>
      )}
      {machine.visits.map(({ seq, path, text, tone, at, until, started }, index) => (
        <li key={seq}>
          <a
            class={`visit ${tone}`}
            href={link(toVisit({ machine, index }))}
            aria-current={chosen?.machine === machine && chosen.index === index ? 'step' : undefined}
          >
            <span class="mark" aria-hidden="true">
              {outcomeMarks[tone] || '·'}
            </span>
            <span class="words">{text}</span>
            <small>
              {path} · {clock(at)}
              {until !== undefined && until - at >= 100 && ` · ${duration(until - at)}`}
            </small>
          </a>
          {props.machines.map(
            (each) =>
              started.includes(each.id) && <Started key={each.id} machine={each} by={{ machine, index }} {...props} />,
          )}
        </li>
      ))}
    </ol>
  );
}

/** Each state that the machines have been in, and how it ended. */
export function History({ roots, ...props }: Props & { roots: MachineHistory[] }) {
  const ref = useRef<HTMLDivElement>(null);
  const chosen = props.trail.at(-1);
  useLayoutEffect(() => {
    ref.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [chosen?.machine.id, chosen?.index]);
  return (
    <Scroller label="History" class="history">
      <div ref={ref}>
        {roots.map((machine) => (
          <div key={machine.id}>
            <h3>History of the {machine.kind}</h3>
            <Visits machine={machine} {...props} />
          </div>
        ))}
      </div>
    </Scroller>
  );
}
