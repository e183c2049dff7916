import type { Update } from '../../inspector/protocol.js';
import { price } from '../format.js';
import { linkToTask } from '../hooks.js';

const maxRows = 300;

/** The run's spend, or one task's, with the most expensive rows first. */
export function Spend({ run, task }: { run: Update['run']; task?: string }) {
  const rows = run.spend.filter((row) => task === undefined || row.task === task).sort((a, b) => b.usd - a.usd);
  if (rows.length === 0) return <p class="empty">Nothing has been spent.</p>;
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            <th>Task</th>
            <th>Role</th>
            <th>Model</th>
            <th class="number">Tokens</th>
            <th class="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, maxRows).map((row) => (
            <tr key={`${row.task} ${row.role} ${row.model}`}>
              <td>
                <a href={linkToTask(row.task)}>{row.task}</a>
              </td>
              <td>{row.role}</td>
              <td>{row.model}</td>
              <td class="number">{row.tokens.toLocaleString('en')}</td>
              <td class="number">{price(row)}</td>
            </tr>
          ))}
        </tbody>
        {task === undefined && (
          <tfoot>
            <tr>
              <td colSpan={3}>
                {rows.length > maxRows ? `In all, with ${rows.length - maxRows} more rows` : 'In all'}
              </td>
              <td class="number">{run.usage.tokens.toLocaleString('en')}</td>
              <td class="number">{price(run.usage)}</td>
            </tr>
          </tfoot>
        )}
      </table>
    </div>
  );
}
