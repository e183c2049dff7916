import { readTip } from '../../actors/git/branch/refs.js';
import type { Site } from '../../actors/repo-context.js';
import { locateWork } from '../../actors/traces.js';
import { locate } from '../../actors/workspaces/record.js';
import { keyOf } from '../../machines/keys.js';
import { Schedule } from '../../machines/run/schedule.js';
import { waveOf } from '../../plan/waves.js';
import { onlookerSites } from '../locate/repo-contexts.js';
import type { Place } from '../locate/run-location.js';
import { requireArchivable } from '../process/archive.js';
import { requireContinuity, runnablePlan } from '../process/preflight.js';
import { createReadModel } from '../read/model.js';
import type { Seen } from '../read/records.js';
import { grownPlan, type Status, statusOf } from '../read/status.js';
import { anchorId } from '../runtime/run-records.js';
import { foreseeRenames, isLive, readStored } from './stored-run.js';

export interface Intention {
  task: string;
  repo?: string;
  action: 'start' | 'resume';
  /** `reuse` its folder; `restore` it from the task's ref; `replace` git's stale record of it; or `create` one. */
  worktree: 'reuse' | 'restore' | 'replace' | 'create';
  path?: string;
  note?: string;
}

export type Preview = Status & {
  dryRun: true;
  /** Whether a stored run would be archived first. */
  archives: boolean;
  actions: Intention[];
};

function intentionFor(
  site: Site,
  seen: Seen<'task'> | undefined,
  work: 'safe' | 'loose' | 'gone' | undefined,
): Omit<Intention, 'task' | 'repo' | 'action'> {
  const workspace = seen?.context.holds.workspace;
  const { worktree, condition = 'missing', foreign = [] } = workspace ? locate(site, workspace) : {};
  const notes = [
    work === 'loose' && 'its ref was deleted, and is made again',
    work === 'gone' && 'its commit is gone, so its work is done anew',
    ...foreign.map((path) => `${path} is not ashore's, and is left alone`),
  ];
  const absent = work === 'safe' || work === 'loose' ? 'restore' : 'create';
  const action = condition === 'sound' ? 'reuse' : condition === 'unlinked' ? 'replace' : absent;
  return { worktree: action, path: worktree?.path, note: notes.filter(Boolean).join('; ') || undefined };
}

/** What `run` would do, in the order that it would do it if every task landed. It changes nothing. */
export async function preview(found: Place, fresh = false): Promise<Preview> {
  const place = (fresh && found.held?.place) || found;
  const plan = await runnablePlan(place, fresh);
  const stored = readStored(place);
  const { view, losses, records } = fresh
    ? { view: createReadModel().getSnapshot().context, losses: [], records: undefined }
    : stored;
  requireContinuity(place, plan, view);
  foreseeRenames(plan, view);
  const sites = await onlookerSites(place, grownPlan(plan, view), (repo) => {
    const anchor = records?.get(anchorId(repo))?.data;
    return typeof anchor === 'string' ? anchor : undefined;
  });
  await sites.each(async (site) => site.anchor() && readTip(site));
  if (fresh) await requireArchivable(place, plan);

  const status = statusOf(view, plan, { isLive: await isLive(place), losses });
  if (place.held) status.warnings = [...new Set([...status.warnings, place.held.warning])];
  const held = [...view.tasks.values()].flatMap(({ context, isDone }) =>
    context.work && !isDone && context.policy?.repo === sites.of(context.name).plan.repo
      ? { key: keyOf(context), work: context.work, task: context.name }
      : [],
  );
  const workOf = new Map(
    await sites.share(
      held,
      ({ key }) => key,
      async (site, own) => {
        const places = await locateWork(site, own);
        return own.map(({ task }, index) => [task, places[index]] as const);
      },
    ),
  );

  const schedule = new Schedule(grownPlan(plan, view).tasks);
  const actions: Intention[] = [];
  const intend = (task: string, action: Intention['action']) => {
    const site = sites.of(task);
    if (waveOf(task) === undefined)
      actions.push({
        task,
        repo: site.plan.repo,
        action,
        ...intentionFor(site, view.tasks.get(task), workOf.get(task)),
      });
    schedule.update(task, 'landed');
  };
  for (const { id, path } of status.tasks) schedule.update(id, path);
  for (const { name, path } of view.waves.values()) schedule.update(name, path);
  for (const { id, path, waiting } of status.tasks)
    if (path.includes('.') && waiting?.kind !== 'question') intend(id, 'resume');
  for (let id = schedule.next(); id !== undefined; id = schedule.next()) intend(id, 'start');
  return { ...status, dryRun: true, archives: fresh && stored.records !== undefined, actions };
}
