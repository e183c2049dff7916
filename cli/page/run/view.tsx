import type { ComponentType } from 'preact';
import type { Detail, Update } from '../../inspector/protocol.js';
import { Charts } from '../chart/charts.js';
import { useFetched } from '../fetched.js';
import { Empty } from '../parts/pane.js';
import { usePage } from '../store.js';
import { Logs } from '../task/logs.js';
import { Deliveries } from './deliveries.js';
import { Graph } from './graph.js';
import { Overview } from './overview.js';
import { PastRuns } from './past-runs.js';
import { Sources } from './sources.js';
import { Spend } from './spend.js';
import { Timeline } from './timeline.js';

function RunChart() {
  const version = usePage(({ versions }) => versions.get(''));
  return <Charts detail={useFetched<Detail>('/api/detail', { task: '' }, version)} kind="run" />;
}

export const views: Record<string, { label: string; View: ComponentType<{ run: Update['run'] }> }> = {
  overview: { label: 'Overview', View: Overview },
  graph: { label: 'Graph', View: Graph },
  timeline: { label: 'Timeline', View: Timeline },
  logs: { label: 'Live logs', View: () => <Logs task="" /> },
  deliveries: { label: 'Deliveries', View: Deliveries },
  sources: { label: 'Sources', View: Sources },
  spend: { label: 'Budget', View: Spend },
  chart: { label: 'Run chart', View: RunChart },
  history: { label: 'Past runs', View: PastRuns },
};

export function RunView({ run, view }: { run: Update['run']; view: string }) {
  // A wide screen shows the overview beside the list.
  const name = view === 'tasks' ? 'overview' : view;
  const found = Object.hasOwn(views, name) ? views[name] : undefined;
  if (!found) return <Empty>There is no view “{view}”. Choose one at the top.</Empty>;
  return (
    <>
      <h2 class="unseen">{found.label}</h2>
      <found.View run={run} />
    </>
  );
}
