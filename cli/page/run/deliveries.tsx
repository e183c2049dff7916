import type { TaskStatus } from '../../../engine/read/types.js';
import { branchesOf } from '../../../plan/repositories.js';
import type { Update } from '../../inspector/protocol.js';
import { clock, counted, short } from '../format.js';
import { Prose, Remedy, TaskLink, TaskLinks, WebLink } from '../parts/links.js';
import { Awaited, Scroller } from '../parts/pane.js';
import { Table } from '../parts/table.js';
import { usePage } from '../store.js';
import { Outages } from './outages.js';
import { idOfRun, usePastRuns } from './past-runs.js';

const urgency = ['waiting', 'open', 'preparing', 'merged'];

function notesOn({ delivery, waiting }: TaskStatus): string {
  const { failing, merge, checked } = delivery ?? {};
  return [
    waiting?.kind === 'delivery' && `${waiting.message}\n${waiting.remedy}`,
    failing && `Failing: ${failing.join(', ')}`,
    merge &&
      `Merged as ${short(merge.commit)}, ${merge.isChecked ? 'the tree that was checked' : 'which is not the tree that was checked'}`,
    !merge && checked && `Commit ${short(checked.commit)} was checked`,
  ]
    .filter(Boolean)
    .join('\n');
}

function Arrivals({ run }: { run: Update['run'] }) {
  const fetched = usePastRuns();
  if (!fetched.data) return <Awaited {...fetched} />;
  const arrivals = fetched.data.runs.find(({ id }) => id === idOfRun(run))?.deliveries ?? [];
  if (arrivals.length === 0) return <p>This run has delivered nothing yet.</p>;
  return (
    <Table
      items={arrivals.toReversed()}
      keyOf={({ at, repo, commit }) => `${at} ${repo} ${commit}`}
      columns={{
        When: ({ at }) => clock(at),
        Base: ({ base, repo, commit }) =>
          [base, repo && `of ${repo}`, commit && `at ${short(commit)}`].filter(Boolean).join(' '),
        Tasks: ({ tasks }) => <TaskLinks ids={tasks} />,
      }}
    />
  );
}

export function Deliveries({ run }: { run: Update['run'] }) {
  const tasks = [...usePage(({ tasks }) => tasks).values()];
  const rank = ({ delivery }: TaskStatus) => urgency.indexOf(delivery?.state ?? '');
  const withPulls = tasks.filter(({ delivery }) => delivery).sort((a, b) => rank(a) - rank(b));
  const undelivered = tasks.filter(({ commit, delivered, delivery }) => commit && !delivered && !delivery);
  const { pullRequests = [] } = run;
  return (
    <Scroller label="The run's deliveries" class="page">
      <Outages run={run} />
      <h3>Pull requests</h3>
      {pullRequests.length + withPulls.length === 0 && <p>The run has none.</p>}
      {pullRequests.map((url) => (
        <p key={url}>
          For the whole run: <WebLink url={url} />
        </p>
      ))}
      {withPulls.length > 0 && (
        <Table
          items={withPulls}
          keyOf={({ id }) => id}
          columns={{
            Task: ({ id }) => <TaskLink id={id} />,
            State: ({ delivery }) => delivery?.state,
            'Pull request': ({ delivery }) => delivery?.url && <WebLink url={delivery.url} />,
            Notes: (task) => <Prose text={notesOn(task)} />,
          }}
        />
      )}
      {undelivered.length > 0 && (
        <>
          <h3>
            {counted(undelivered.length, 'task')} only on <code>{branchesOf(run)}</code>
          </h3>
          <TaskLinks ids={undelivered.map(({ id }) => id)} />
          {!run.archive && (
            <Remedy
              text={
                run.state === 'done' ? 'Take the work: ashore finish' : 'Take what has landed: ashore finish --landed'
              }
            />
          )}
        </>
      )}
      <h3>Delivered to the base</h3>
      <Arrivals run={run} />
    </Scroller>
  );
}
