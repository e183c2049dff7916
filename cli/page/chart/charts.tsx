import type { MachineKind } from '../../../machines/keys.js';
import { doingIn } from '../../charts/words.js';
import type { Detail, MachineHistory } from '../../inspector/protocol.js';
import { type Fetched, useFetched } from '../fetched.js';
import { useKeys } from '../keys.js';
import { Awaited } from '../parts/pane.js';
import { go } from '../route.js';
import { current, usePage } from '../store.js';
import { Chart, type Outlines } from './chart.js';
import { History } from './history.js';
import { rootsOf, toVisit, trailTo } from './place.js';

/** A machine that has not started has no record. */
function unstarted(kind: MachineKind): MachineHistory {
  const visit = {
    seq: 0,
    path: 'pending',
    text: doingIn(kind, 'pending'),
    tone: 'plain' as const,
    at: Date.now(),
    started: [],
  };
  return { id: kind, kind, earlier: 0, visits: kind === 'run' ? [] : [visit] };
}

/** The chart of a task, a wave or the run, at its latest state or at any step of its history. */
export function Charts({ detail, kind }: { detail: Fetched<Detail>; kind: MachineKind }) {
  const outlines = useFetched<Outlines>('/api/charts');
  const route = usePage(({ route }) => route);
  const machines = detail.data?.machines ?? [];
  const roots = rootsOf(machines, kind);
  const first = roots[0] ?? unstarted(kind);
  function step(by: number): void {
    const chosen = trailTo(machines, first, current().route).at(-1);
    if (chosen?.machine.visits[chosen.index + by]) go(toVisit({ ...chosen, index: chosen.index + by }));
  }
  useKeys({ ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
  if (!detail.data || !outlines.data) return <Awaited error={detail.error ?? outlines.error} />;
  const trail = trailTo(machines, first, route);
  return (
    <div class="charts">
      <Chart outlines={outlines.data} trail={trail} />
      {roots.length > 0 && <History roots={roots} machines={machines} trail={trail} />}
    </div>
  );
}
