import type { ReconcileOptions, Reconciliation } from '../../engine/recovery/reconcile.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { icons, oneLine, warningLine } from '../text.js';

function reconciliationView({ settled, open, warnings }: Reconciliation): string {
  const ending = open
    ? [
        `${icons.failure} ${oneLine(open.problem)}. The choices:`,
        ...open.choices.map(({ command, effect }) => `  To ${effect}: ${oneLine(command)}`),
      ]
    : [`The record and git agree.${settled.length > 0 ? ' Go on: ashore run' : ''}`];
  const lines = settled.map(({ task, message }) => `${icons.ok} ${task ? `${task}: ` : ''}${oneLine(message)}`);
  return [...lines, ...warnings.map(warningLine), ...ending].join('\n');
}

export async function reconcile(context: Context, options: ReconcileOptions): Promise<void> {
  const result = await (await context.open()).reconcile(options);
  context.printResult(result, reconciliationView);
  if (result.open) process.exitCode = exitCodes.blocked;
}
