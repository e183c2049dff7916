import type { RunEvent } from '../../../engine/read/events.js';
import type { MachineKind } from '../../../machines/keys.js';
import { clock } from '../format.js';
import { linkTo, type Route } from '../hooks.js';
import { Chart } from './chart.js';

/** A name for each machine: "task", "check 1", "check 2", "review 1". */
function machinesIn(events: RunEvent[]) {
  const latest = [...new Map(events.map((event) => [event.machine, event])).values()];
  return latest.map(({ machine, kind, path }, index) => {
    const number = latest.slice(0, index + 1).filter((each) => each.kind === kind).length;
    return { machine, kind, label: `${index === 0 ? kind : `${kind} ${number}`}: ${path}` };
  });
}

/** A machine's chart, at its latest state or at any step of its history. */
export function History({ events, route, fallback }: { events: RunEvent[]; route: Route; fallback: MachineKind }) {
  const machines = machinesIn(events);
  const chosen = machines.find(({ machine }) => machine === route.machine) ?? machines[0];
  const steps = events.filter(({ machine }) => machine === chosen?.machine);
  const pinned = steps.findIndex(({ seq }) => String(seq) === route.at);
  const index = pinned < 0 ? steps.length - 1 : pinned;
  const step = steps[index];
  // Dragging must not fill the browser's history. The last step follows the run as it goes on.
  const goTo = (to: number) =>
    location.replace(linkTo({ at: to < steps.length - 1 ? String(steps[to]?.seq) : undefined }));

  return (
    <>
      {step && (
        <div class="controls">
          <select
            aria-label="Machine"
            value={chosen?.machine}
            onChange={({ currentTarget }) => location.assign(linkTo({ machine: currentTarget.value, at: undefined }))}
          >
            {machines.map(({ machine, label }) => (
              <option key={machine} value={machine}>
                {label}
              </option>
            ))}
          </select>
          <input
            type="range"
            aria-label="Step in its history"
            aria-valuetext={step.path}
            min={0}
            max={steps.length - 1}
            value={index}
            onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
          />
          <output class="clipped">
            {index + 1}/{steps.length} · {clock(step.at)} · {step.event}
          </output>
        </div>
      )}
      <Chart
        kind={chosen?.kind ?? fallback}
        paths={step ? steps.slice(0, index + 1).map(({ path }) => path) : fallback === 'run' ? [] : ['pending']}
      />
    </>
  );
}
