import type { Spent } from '../../../engine/budget/spend.js';
import type { Update } from '../../inspector/protocol.js';
import { BudgetForm } from '../decide/budget.js';
import { useMayDecide } from '../decide/send.js';
import { clock, count, dollars, price } from '../format.js';
import { TaskLink } from '../parts/links.js';
import { Empty, Scroller } from '../parts/pane.js';
import { Table } from '../parts/table.js';
import { usePage } from '../store.js';

/** What has been spent against each cap of the run's budget. */
export function Caps({ run: { budget, usage } }: { run: Update['run'] }) {
  const spent = budget?.spent ?? usage;
  const period = budget?.per
    ? ` ${budget.per === 'day' ? 'today' : `this ${budget.per}`}, until ${clock(budget.renewsAt ?? 0)}`
    : '';
  const caps = [
    { cap: budget?.usd, used: spent.usd, show: dollars },
    { cap: budget?.tokens, used: spent.tokens, show: (tokens: number) => `${count(tokens)} tokens` },
  ];
  return caps.map(
    ({ cap, used, show }) =>
      cap !== undefined && (
        <div key={show(0)} class="cap">
          <p>
            Spent <b>{show(used)}</b> of {show(cap)}
            {period}
          </p>
          <div class="bar" aria-hidden="true">
            <span
              class={used >= cap ? 'blocked' : used >= cap * 0.8 ? 'waiting' : 'running'}
              style={{ width: `${used >= cap ? 100 : (100 * used) / cap}%` }}
            />
          </div>
        </div>
      ),
  );
}

/** The run's spend, or one task's, with the most expensive rows first. */
export function SpendTable({ task }: { task?: string }) {
  const spend = usePage(({ run }) => run?.spend) ?? [];
  const rows = spend.filter((row) => task === undefined || row.task === task).sort((a, b) => b.usd - a.usd);
  if (rows.length === 0) return <Empty>Nothing has been spent.</Empty>;
  return (
    <Table
      items={rows}
      keyOf={(row) => `${row.task} ${row.role} ${row.model}`}
      figures={['Tokens', 'Cost']}
      columns={{
        ...(task === undefined && { Task: (row: Spent) => <TaskLink id={row.task} /> }),
        Role: ({ role }) => role,
        Model: ({ model }) => model,
        Tokens: ({ tokens }) => count(tokens),
        Cost: price,
      }}
    />
  );
}

export function Spend({ run }: { run: Update['run'] }) {
  const { budget, usage } = run;
  const mayDecide = useMayDecide();
  return (
    <Scroller label="The run's spend" class="page">
      <p class="lead">
        {price(usage)} in all.{' '}
        <span>
          {count(usage.tokens)} tokens. {!budget && 'The run has no budget.'}
        </span>
      </p>
      <Caps run={run} />
      {mayDecide && (
        <BudgetForm key={budget?.usd} name="budget" value={String(budget?.usd ?? '')} label="Set the budget" />
      )}
      {mayDecide && budget?.tokens !== undefined && (
        <BudgetForm
          key={`${budget.tokens} tokens`}
          name="budget.tokens"
          value={String(budget.tokens)}
          label="Set the cap"
        />
      )}
      <SpendTable />
    </Scroller>
  );
}
