import type { Aborted } from '../../engine/process/abort.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { icons, joinLines, oneLine } from '../text.js';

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
