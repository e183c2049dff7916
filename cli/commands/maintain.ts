import prettyBytes from 'pretty-bytes';
import type { Cleaning, CleanOptions } from '../../engine/process/clean.js';
import type { ReconcileOptions, Reconciliation } from '../../engine/recovery/reconcile.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { icons, oneLine } from '../text.js';

const warned = (warnings: string[]) => warnings.map((warning) => `${icons.warning} ${oneLine(warning)}`);

function cleaningView({ dryRun, removed, kept, bytes, warnings }: Cleaning): string {
  const total = dryRun
    ? `That would free ${prettyBytes(bytes)}. Nothing was changed.`
    : `That freed ${prettyBytes(bytes)}. All work is still under refs/ashore/.`;
  const verb = dryRun ? 'would remove' : 'removed';
  const nothing = dryRun ? 'Nothing would be removed.' : 'Nothing was removed.';
  return [
    ...removed.map(
      ({ kind, path, bytes }) => `${verb} ${kind} ${path}${kind === 'refs' ? '' : ` (${prettyBytes(bytes)})`}`,
    ),
    ...kept.map(({ path, why }) => `kept ${oneLine(path)}: ${oneLine(why)}`),
    ...warned(warnings.filter((warning) => !kept.some(({ path }) => warning.startsWith(`${path} `)))),
    removed.length > 0 ? total : kept.length + warnings.length > 0 ? nothing : 'There is nothing to remove.',
  ].join('\n');
}

export async function clean(context: Context, options: CleanOptions): Promise<void> {
  const run = await context.open();
  context.printResult(await run.clean(options), cleaningView);
}

function reconciliationView({ settled, open, warnings }: Reconciliation): string {
  const ending = open
    ? [
        `${icons.failure} ${oneLine(open.problem)}. The choices:`,
        ...open.choices.map(({ command, effect }) => `  To ${effect}: ${oneLine(command)}`),
      ]
    : [`The record and git agree.${settled.length > 0 ? ' Go on: ashore run' : ''}`];
  const lines = settled.map(({ task, message }) => `${icons.ok} ${task ? `${task}: ` : ''}${oneLine(message)}`);
  return [...lines, ...warned(warnings), ...ending].join('\n');
}

export async function reconcile(context: Context, options: ReconcileOptions): Promise<void> {
  const result = await (await context.open()).reconcile(options);
  context.printResult(result, reconciliationView);
  if (result.open) process.exitCode = exitCodes.blocked;
}
