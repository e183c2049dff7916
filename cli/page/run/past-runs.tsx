import { useMemo } from 'preact/hooks';
import type { PastRun } from '../../../engine/past/history.js';
import type { Update } from '../../inspector/protocol.js';
import { otherRun, urlOfRun } from '../api.js';
import { useFetched } from '../fetched.js';
import { clock, count, price } from '../format.js';
import { Awaited, Empty, Scroller } from '../parts/pane.js';
import { Table } from '../parts/table.js';
import { usePage } from '../store.js';

/** The repository's runs. Reading them all is slow, so that is done again only when this one changes state or delivers. */
export function usePastRuns() {
  const state = usePage(({ run }) => `${run?.state} ${run?.archive?.id}`);
  const tasks = usePage(({ tasks }) => tasks);
  const delivered = useMemo(() => [...tasks.values()].filter((task) => task.delivered).length, [tasks]);
  return useFetched<{ runs: PastRun[] }>('/api/history', {}, `${state} ${delivered}`);
}

export const idOfRun = ({ archive, name }: Update['run']) => otherRun ?? archive?.id ?? name;

export function PastRuns({ run }: { run: Update['run'] }) {
  const fetched = usePastRuns();
  if (!fetched.data) return <Awaited {...fetched} />;
  if (fetched.data.runs.length === 0) return <Empty>No run has begun in this repository.</Empty>;
  return (
    <Scroller label="The repository's runs" class="page">
      <Table
        items={fetched.data.runs}
        keyOf={({ id }) => id}
        figures={['Landed', 'Delivered', 'Cost']}
        columns={{
          Run: ({ id, error }) =>
            id === idOfRun(run) ? `${id} (this one)` : error ? id : <a href={urlOfRun(id)}>{id}</a>,
          State: ({ state, archivedAt, error }) =>
            [state, archivedAt && clock(archivedAt), error].filter(Boolean).join(', '),
          Landed: ({ tasks }) => `${count(tasks.filter(({ commit }) => commit).length)} of ${count(tasks.length)}`,
          Delivered: ({ tasks }) => count(tasks.filter(({ delivered }) => delivered).length),
          Cost: ({ usage }) => usage && price(usage),
        }}
      />
    </Scroller>
  );
}
