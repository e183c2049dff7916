import prettyBytes from 'pretty-bytes';
import { cleanAll } from '../../engine/process/clean.js';
import type { Cleaning, CleanOptions } from '../../engine/process/cleaning.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { oneLine, warningLine } from '../text.js';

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
    ...warnings.filter((warning) => !kept.some(({ path }) => warning.startsWith(`${path} `))).map(warningLine),
    removed.length > 0 ? total : kept.length + warnings.length > 0 ? nothing : 'There is nothing to remove.',
  ].join('\n');
}

export async function clean(context: Context, options: CleanOptions): Promise<void> {
  if (options.force && !options.all && options.olderThan === undefined)
    throw new Refusal('usage', '--force is for archives.', 'Give it with --all or --older-than.');
  const cleaning = options.all ? cleanAll({ ...options, repo: context.repo }) : (await context.open()).clean(options);
  context.printResult(await cleaning, cleaningView);
}
