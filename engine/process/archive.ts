import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { archiveRefs, requireNothingLate, tipToArchive } from '../../actors/git/branch/archive.js';
import type { RepoContexts } from '../../actors/repo-contexts.js';
import { ownerOf } from '../../machines/keys.js';
import { syncFolder } from '../../persistence/disk.js';
import type { Plan } from '../../plan/plan.js';
import { cleanRemote } from '../cluster/clean.js';
import { leaveCluster } from '../cluster/membership.js';
import { locationToArchive, vacateStore } from '../locate/custom-store.js';
import { readOnlyContext, readOnlyContexts } from '../locate/repo-contexts.js';
import { partsOf, repositoryOf } from '../locate/repositories.js';
import { type RunLocation, storedPlan } from '../locate/run-location.js';
import { linkRunName, namesakeOf, unlinkRunName } from '../locate/run-name-links.js';
import { readStored } from '../observe/stored-run.js';
import { type Archiving, beginArchiving, begunArchiving } from './archiving.js';
import { own } from './open.js';

/** Sets the stored run aside, with its refs and its branch, so that the next one starts anew. The caller holds the lock. */
export async function archive(asked: RunLocation, next: Plan, delivered: Archiving['delivered'] = []): Promise<void> {
  const location = await locationToArchive(asked);
  const name = `${location.name}-${new Date().toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-')}`;
  const archiving = begunArchiving(location) ?? { name, delivered };
  const hadFolder = existsSync(location.folder);
  const contexts = hadFolder ? await archiveStored(location, next, archiving) : undefined;
  // What a run whose folder is gone has left. The stored run's own home is done with, but it may have had fewer repositories.
  for (const part of await partsOf(location, next)) {
    if (namesakeOf(part.location) || (hadFolder && part.plan.repo === undefined)) continue;
    await archiveRefs(readOnlyContext(part.location, part.plan), archiving.name);
    unlinkRunName(part.location);
  }
  await contexts?.each(async (ctx) => {
    const commit = archiving.delivered.find(({ repo }) => repo === ctx.plan.repo)?.commit;
    if (commit) await requireNothingLate(ctx, archiving.name, commit);
  });
}

/** Completes the archiving that a killed process began. The caller holds the lock. */
export async function completeArchiving(location: RunLocation): Promise<void> {
  // A run that is kept in a program's store is for that program to complete, or the store would never be freed.
  if ((await locationToArchive(location)) === location)
    await archive(location, storedPlan(location.folder) ?? (await location.plan()));
}

/** The plan less the repositories that are gone or that another run has taken, which must not keep it from ending. */
async function withinReach(location: RunLocation, plan: Plan): Promise<Plan> {
  if (!plan.repos) return plan;
  const repos: Plan['repos'] = {};
  const seen = new Set([location.repository.commonDir]);
  for (const [repo, entry] of Object.entries(plan.repos)) {
    const repository = await repositoryOf(location, plan, repo).catch(() => undefined);
    if (!repository || seen.has(repository.commonDir) || namesakeOf({ ...location, repository })) continue;
    seen.add(repository.commonDir);
    repos[repo] = entry;
  }
  return { ...plan, repos, tasks: plan.tasks.filter(({ repo }) => repo === undefined || Object.hasOwn(repos, repo)) };
}

/** Refuses what would keep the stored run from being archived. It gives the plan to archive it by. */
export async function requireArchivable(location: RunLocation, next: Plan): Promise<Plan> {
  const plan = await withinReach(location, storedPlan(location.folder) ?? next);
  await (await readOnlyContexts(location, plan)).each(tipToArchive);
  return plan;
}

async function archiveStored(location: RunLocation, next: Plan, archiving: Archiving): Promise<RepoContexts> {
  const { name } = archiving;
  const archives = join(dirname(location.folder), '.archive');
  // Read first, so that state from a newer release is refused untouched.
  readStored(location);
  // Any refusal comes before a job is stopped or a worktree removed.
  const plan = await requireArchivable(location, next);
  const further = (await partsOf(location, plan)).slice(1);
  for (const part of further) linkRunName(part.location);
  const readOnlyRepos = await readOnlyContexts(location, plan);
  await leaveCluster(location);
  await own(location, plan, {}, async ({ engine, contexts }) => {
    const halt = { kind: 'stop', by: 'ashore run --fresh', why: 'the run is being archived' } as const;
    // Its machines stay asleep, so nothing more lands. Removing a worktree first puts its work under a ref.
    const owners = new Set(Object.values(engine.machines).flatMap((family) => family.unfinished().map(ownerOf)));
    await Promise.all([...owners].map((owner) => engine.world.stopTask(owner, halt)));
    await contexts.each((ctx) => engine.world.removeWorktrees(new Set(), ctx.plan.repo));
    await beginArchiving(location, archiving);
    await contexts.each((ctx) => archiveRefs(ctx, name));
  });
  await vacateStore(location);
  for (const part of further) unlinkRunName(part.location);
  await cleanRemote(location);
  await mkdir(archives, { recursive: true });
  await rename(location.folder, join(archives, name));
  await syncFolder(dirname(location.folder));
  return readOnlyRepos;
}
