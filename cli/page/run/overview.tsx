import { useMemo } from 'preact/hooks';
import type { TaskStatus } from '../../../engine/read/types.js';
import { branchesOf } from '../../../plan/repositories.js';
import { listed } from '../../../plan/warnings.js';
import type { Update } from '../../inspector/protocol.js';
import { afterDone } from '../../views/phrases.js';
import { BudgetForm, settingFor } from '../decide/budget.js';
import { type Choice, hasFailedStep } from '../decide/choice.js';
import { Others } from '../decide/others.js';
import { useMayDecide } from '../decide/send.js';
import { clock, count, counted, lineOf } from '../format.js';
import { holdUpsIn } from '../list/holds-up.js';
import { entryOf, groupOf, rowsOf } from '../list/rows.js';
import { Prose, Remedy, TaskLink } from '../parts/links.js';
import { Scroller } from '../parts/pane.js';
import { Table, useFirst } from '../parts/table.js';
import { usePage } from '../store.js';
import { Output } from '../task/finding.js';
import { Caps } from './spend.js';

const stop: Choice = {
  name: 'Stop the engine',
  explanation: 'Its jobs are stopped. Their work is kept, and no attempt is spent.',
  actions: [{ label: 'Yes, stop it', style: 'danger', decide: () => ({ type: 'stop' }) }],
};

function retryingAll(blocked: TaskStatus[]): Choice {
  const undone = blocked.filter(({ reason }) => ['reverted', 'cancelled', 'rejected'].includes(reason?.kind ?? ''));
  const warning = `. That includes what a person has turned down: ${undone.map(({ id, reason }) => `${id} (${reason?.kind})`).join(', ')}`;
  return {
    name: 'Retry all that is blocked',
    explanation: `These are run again: ${listed(blocked.map(({ id }) => id))}${undone.length > 0 ? warning : ''}.`,
    actions: [{ label: 'Yes, retry them', style: 'primary', decide: () => ({ type: 'retry' }) }],
  };
}

function Warnings({ warnings }: { warnings: string[] }) {
  const { shown, more } = useFirst(warnings, 10);
  return (
    <section class="need waiting" aria-label="Warnings">
      <h3>Warnings</h3>
      {shown.map((warning) => (
        <Prose key={warning} text={warning} />
      ))}
      {more}
    </section>
  );
}

const columns = {
  Task: ({ id }: TaskStatus) => <TaskLink id={id} />,
  Now: (task: TaskStatus) => <span class="brief">{lineOf(task).slice(0, 300)}</span>,
};

export function Overview({ run }: { run: Update['run'] }) {
  const [tasks, order] = [usePage(({ tasks }) => tasks), usePage(({ order }) => order)];
  const mayDecide = useMayDecide();
  const all = useMemo(
    () => new Map([...tasks.values(), ...run.waves].map((task) => [task.id, task])),
    [tasks, run.waves],
  );
  const holdsUp = holdUpsIn(tasks, order);
  const inGroup = (group: string) => [...all.values()].filter((task) => groupOf(task) === group);
  const needy = rowsOf(inGroup('needs').map((task) => entryOf(task, holdsUp))).flatMap(
    ({ id = '' }) => all.get(id) ?? [],
  );
  const working = inGroup('working');
  const budget = needy.map(({ waiting }) => settingFor(waiting)).find((setting) => setting && !setting.task);
  const landed = [...tasks.values()].filter(({ state }) => state === 'landed');
  const blocked = needy.filter((task) => task.state === 'blocked' || hasFailedStep(task));
  const choices = [...(run.state === 'running' ? [stop] : []), ...(blocked.length > 0 ? [retryingAll(blocked)] : [])];
  return (
    <Scroller label="The overview" class="page">
      <p class="lead">
        {needy.length === 0
          ? 'Nothing needs you.'
          : `${counted(needy.length, 'task')} ${needy.length === 1 ? 'needs' : 'need'} you.`}{' '}
        <span>
          {count(landed.length)} landed on <code>{branchesOf(run)}</code>.
          {run.estimatedEnd && ` The tasks that do not need you should land by about ${clock(run.estimatedEnd)}.`}
        </span>
      </p>
      {run.reason && !run.waves.some(({ reason }) => reason) && (
        <section class="need blocked" aria-label="Why the run cannot go on">
          <h3>The run cannot go on</h3>
          <Prose text={run.reason.message} />
          {run.reason.evidence && <Output text={run.reason.evidence} />}
          <Remedy text={run.reason.remedy} />
        </section>
      )}
      {run.state === 'done' && !run.archive && <Remedy text={afterDone({ ...run, tasks: [...tasks.values()] })} />}
      {run.warnings.length > 0 && <Warnings warnings={run.warnings} />}
      <Caps run={run} />
      {mayDecide && budget && <BudgetForm key={budget.value} {...budget} label="Raise the budget" />}
      {mayDecide && <Others task="" choices={choices} />}
      {working.length > 0 && <h3>Under way</h3>}
      {working.length > 0 && <Table items={working} keyOf={({ id }) => id} columns={columns} />}
      {needy.length > 0 && <h3>Needs you</h3>}
      {needy.length > 0 && (
        <Table
          items={needy}
          keyOf={({ id }) => id}
          figures={['Holds up']}
          columns={{ ...columns, 'Holds up': ({ id }) => count(holdsUp(id)) }}
        />
      )}
    </Scroller>
  );
}
