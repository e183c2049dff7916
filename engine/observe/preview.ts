import { readTip } from '../../actors/git/branch/refs.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { locateWork } from '../../actors/traces.js';
import { locate } from '../../actors/workspaces/record.js';
import { keyOf } from '../../machines/keys.js';
import { Schedule } from '../../machines/run/schedule.js';
import { isUnderWay, standingOf, taskAt } from '../../machines/tags.js';
import { waveOf } from '../../plan/waves.js';
import { recordIds, repoSuffix } from '../format.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import { asFresh, type RunLocation } from '../locate/run-location.js';
import { requireArchivable } from '../process/archive.js';
import { requireCompatiblePlan, runnablePlan } from '../process/preflight.js';
import { createReadModel } from '../read/model.js';
import type { Seen } from '../read/records.js';
import { type Status, statusOf } from '../read/status.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { showDone } from './show-done.js';
import { isLive, readStored, showPendingRenames } from './stored-run.js';

interface Intention {
  task: string;
  repo?: string;
  action: 'start' | 'resume';
  /** `reuse` its folder; `restore` it from the task's ref; or `create` one. */
  worktree: 'reuse' | 'restore' | 'create';
  path?: string;
  note?: string;
}

export type Preview = Status & {
  dryRun: true;
  /** Whether a stored run would be archived first. */
  archives: boolean;
  /** The plan has a source, which a dry run does not read. */
  hasSource?: boolean;
  actions: Intention[];
};

function intentionFor(
  ctx: RepoContext,
  seen: Seen<'task'> | undefined,
  work: 'safe' | 'loose' | 'gone' | undefined,
): Omit<Intention, 'task' | 'repo' | 'action'> {
  const workspace = seen?.context.holds.workspace;
  const { worktree, condition = 'missing', foreign = [] } = workspace ? locate(ctx, workspace) : {};
  const notes = [
    work === 'loose' && 'its ref was deleted, and is made again',
    work === 'gone' && 'its commit is gone, so its work is done anew',
    ...foreign.map((path) => `${path} is not ashore's, and is left alone`),
  ];
  const absent = work === 'safe' || work === 'loose' ? 'restore' : 'create';
  const action = condition === 'sound' ? 'reuse' : absent;
  return { worktree: action, path: worktree?.path, note: notes.filter(Boolean).join('; ') || undefined };
}

/** What `run` would do, in the order that it would do it if every task landed. It changes nothing. */
export async function preview(found: RunLocation, fresh = false): Promise<Preview> {
  const location = fresh ? asFresh(found) : found;
  const plan = await runnablePlan(location, fresh);
  const stored = readStored(location);
  const { view, losses, records } = fresh
    ? { view: createReadModel().getSnapshot().context, losses: [], records: undefined }
    : stored;
  if (!fresh) await showDone(location, plan, view);
  requireCompatiblePlan(location, plan, view);
  showPendingRenames(plan, view);
  const contexts = await readOnlyContexts(location, withOwnTasks(plan, view), (repo) => {
    const expectedTip = records?.get(recordIds.expectedTip + repoSuffix(repo))?.data;
    return typeof expectedTip === 'string' ? expectedTip : undefined;
  });
  await contexts.each(async (ctx) => ctx.expectedTip() && readTip(ctx));
  if (fresh) await requireArchivable(location, plan);

  // A sync that has ended is not listed among the tasks, and is not to be started.
  for (const [name, { isDone, context }] of view.tasks) if (context.sync && isDone) view.tasks.delete(name);
  const status = statusOf(view, plan, { isLive: await isLive(location), losses });
  if (location.held) status.warnings = [...new Set([...status.warnings, location.held.warning])];
  const held = [...view.tasks.values()].flatMap(({ context, isDone }) =>
    context.work && !isDone && context.policy?.repo === contexts.of(context.name).plan.repo
      ? { key: keyOf(context), work: context.work, task: context.name }
      : [],
  );
  const locateOwn = async (ctx: RepoContext, own: typeof held) =>
    (await locateWork(ctx, own)).map((place, index) => [own[index]?.task, place] as const);
  const workOf = new Map(await contexts.share(held, ({ key }) => key, locateOwn));

  const schedule = new Schedule(withOwnTasks(plan, view).tasks);
  const actions: Intention[] = [];
  const intend = (task: string, action: Intention['action']) => {
    const ctx = contexts.of(task);
    if (waveOf(task) === undefined)
      actions.push({ task, repo: ctx.plan.repo, action, ...intentionFor(ctx, view.tasks.get(task), workOf.get(task)) });
    schedule.update(task, 'finished');
  };
  for (const { id, path } of status.tasks) schedule.update(id, standingOf(taskAt(path)));
  for (const wave of view.waves.values()) schedule.update(wave.name, standingOf(wave));
  for (const { id, path, waiting } of status.tasks)
    if (isUnderWay(taskAt(path)) && waiting?.kind !== 'question') intend(id, 'resume');
  for (let id = schedule.next(); id !== undefined; id = schedule.next()) intend(id, 'start');
  return {
    ...status,
    dryRun: true,
    archives: fresh && stored.records !== undefined,
    hasSource: plan.source && true,
    actions,
  };
}
