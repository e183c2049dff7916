import { listHistory, type PastDelivery, type PastRun } from '../../engine/past/history.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { colors, joinLines, oneLine, short } from '../text.js';
import { spendOf } from '../views/status.js';

/** The local date and time, to the minute. Swedish writes them in the order of ISO 8601. */
const timeOf = (at: string) => new Date(at).toLocaleString('sv').slice(0, 16);

const deliveryView = ({ at, repo, base, commit, tasks }: PastDelivery) =>
  `  ${timeOf(at)}  ${oneLine(base)}${repo ? ` of ${repo}` : ''}${commit ? ` ${short(commit)}` : ''}  ${listed(tasks) || 'no new task'}`;

function runView({ id, state, archivedAt, branch, usage, tasks, deliveries, error }: PastRun): string {
  if (error) return `${colors.bold(oneLine(id))} cannot be read: ${oneLine(error)}`;
  const landed = tasks.filter(({ commit }) => commit);
  const undelivered = landed.flatMap((task) => (task.delivered ? [] : task.id));
  const parts = [
    archivedAt ? `${state} ${timeOf(archivedAt)}` : state,
    `${landed.length} of ${tasks.length} landed`,
    usage && spendOf(usage),
  ];
  return joinLines(
    `${colors.bold(id)}  ${parts.filter(Boolean).join('; ')}`,
    undelivered.length > 0 && `  only on ${oneLine(branch ?? '')}: ${listed(undelivered)}`,
    deliveries.toReversed().map(deliveryView),
  );
}

export async function history(context: Context): Promise<void> {
  context.printResult(await listHistory({ repo: context.repo }), ({ runs }) =>
    runs[0]
      ? joinLines(runs.map(runView), `Open one: ashore status --run ${runs[0].id}`)
      : 'This repository has no run. Start one: ashore run',
  );
}
