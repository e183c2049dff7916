import prettyBytes from 'pretty-bytes';
import type { Aborted } from '../../engine/process/abort.js';
import { cleanAll } from '../../engine/process/clean.js';
import type { Cleaning, CleanOptions } from '../../engine/process/cleaning.js';
import type { ReconcileOptions, Reconciliation } from '../../engine/recovery/reconcile.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { icons, joinLines, oneLine } from '../text.js';

const warned = (warnings: string[]) => warnings.map((warning) => `${icons.warning} ${oneLine(warning)}`);

function cleaningView({ dryRun, removed, kept, bytes, warnings }: Cleaning): string {
  const total = dryRun
    ? `That would free ${prettyBytes(bytes)}. Nothing was changed.`
    : `That freed ${prettyBytes(bytes)}. ${removed.some(({ kind }) => kind === 'archive') ? 'What those runs delivered still counts as done.' : 'All work is still under refs/ashore/.'}`;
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
  if (options.force && !options.all && options.olderThan === undefined)
    throw new Refusal('usage', '--force is for archives.', 'Give it with --all or --older-than.');
  const cleaning = options.all ? cleanAll({ ...options, repo: context.repo }) : (await context.open()).clean(options);
  context.printResult(await cleaning, cleaningView);
}

function abortedView({ name, id, undelivered, branch, pullRequests }: Aborted): string {
  if (id === null) return `${name} has no run to give up.`;
  return joinLines(
    `${name} is given up, and archived as ${id}. See it: ashore status --run ${id}`,
    undelivered.length > 0 &&
      `The base lacks ${listed(undelivered)}, whose work is kept on ${oneLine(branch ?? '')}. The next run starts from the base.`,
    pullRequests.map((url) => `${icons.warning} ashore closes no pull request: ${oneLine(url)}`),
  );
}

export async function abort(context: Context): Promise<void> {
  context.printResult(await (await context.openWithWarnings()).abort(), abortedView);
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
