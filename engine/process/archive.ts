import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { archiveRefs, requireNothingLate, tipToArchive } from '../../actors/git/branch/archive.js';
import type { Sites } from '../../actors/repo-contexts.js';
import { ownerOf } from '../../machines/keys.js';
import { syncFolder } from '../../persistence/disk.js';
import type { Plan } from '../../plan/plan.js';
import { cleanRemote } from '../cluster/clean.js';
import { leaveCluster } from '../cluster/membership.js';
import { placeToArchive, vacateStore } from '../locate/custom-store.js';
import { onlookerSite, onlookerSites } from '../locate/repo-contexts.js';
import { partsOf, repositoryOf } from '../locate/repositories.js';
import { type Place, storedPlan } from '../locate/run-location.js';
import { moveIn, moveOut, rivalOf } from '../locate/run-name-links.js';
import { readStored } from '../observe/stored-run.js';
import { type Archiving, beginArchiving, begunArchiving } from './archiving.js';
import { own } from './open.js';

/** Sets the stored run aside, with its refs and its branch, so that the next one starts anew. The caller holds the lock. */
export async function archive(asked: Place, next: Plan, delivered: Archiving['delivered'] = []): Promise<void> {
  const place = await placeToArchive(asked);
  const name = `${place.name}-${new Date().toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-')}`;
  const archiving = begunArchiving(place) ?? { name, delivered };
  const hadFolder = existsSync(place.folder);
  const sites = hadFolder ? await archiveStored(place, next, archiving) : undefined;
  // What a run whose folder is gone has left. The stored run's own home is done with, but it may have had fewer repositories.
  for (const part of await partsOf(place, next)) {
    if (rivalOf(part.place) || (hadFolder && part.plan.repo === undefined)) continue;
    await archiveRefs(onlookerSite(part.place, part.plan), archiving.name);
    moveOut(part.place);
  }
  await sites?.each(async (site) => {
    const commit = archiving.delivered.find(({ repo }) => repo === site.plan.repo)?.commit;
    if (commit) await requireNothingLate(site, archiving.name, commit);
  });
}

/** Completes the archiving that a killed process began. The caller holds the lock. */
export async function completeArchiving(place: Place): Promise<void> {
  // A run that is kept in a program's store is for that program to complete, or the store would never be freed.
  if ((await placeToArchive(place)) === place) await archive(place, storedPlan(place.folder) ?? (await place.plan()));
}

/** The plan less the repositories that are gone or that another run has taken, which must not keep it from ending. */
async function withinReach(place: Place, plan: Plan): Promise<Plan> {
  if (!plan.repos) return plan;
  const repos: Plan['repos'] = {};
  const seen = new Set([place.repository.commonDir]);
  for (const [repo, entry] of Object.entries(plan.repos)) {
    const repository = await repositoryOf(place, plan, repo).catch(() => undefined);
    if (!repository || seen.has(repository.commonDir) || rivalOf({ ...place, repository })) continue;
    seen.add(repository.commonDir);
    repos[repo] = entry;
  }
  return { ...plan, repos, tasks: plan.tasks.filter(({ repo }) => repo === undefined || Object.hasOwn(repos, repo)) };
}

/** Refuses what would keep the stored run from being archived. It gives the plan to archive it by. */
export async function requireArchivable(place: Place, next: Plan): Promise<Plan> {
  const plan = await withinReach(place, storedPlan(place.folder) ?? next);
  await (await onlookerSites(place, plan)).each(tipToArchive);
  return plan;
}

async function archiveStored(place: Place, next: Plan, archiving: Archiving): Promise<Sites> {
  const { name } = archiving;
  const archives = join(dirname(place.folder), '.archive');
  // Read first, so that state from a newer release is refused untouched.
  readStored(place);
  // Any refusal comes before a job is stopped or a worktree removed.
  const plan = await requireArchivable(place, next);
  const further = (await partsOf(place, plan)).slice(1);
  for (const part of further) moveIn(part.place);
  const onlookers = await onlookerSites(place, plan);
  await leaveCluster(place);
  await own(place, plan, {}, async ({ engine, sites }) => {
    const halt = { kind: 'stop', by: 'ashore run --fresh', why: 'the run is being archived' } as const;
    // Its machines stay asleep, so nothing more lands. Removing a worktree first puts its work under a ref.
    const owners = new Set(Object.values(engine.fleet).flatMap((family) => family.unfinished().map(ownerOf)));
    await Promise.all([...owners].map((owner) => engine.world.stopTask(owner, halt)));
    await sites.each((site) => engine.world.removeWorktrees(new Set(), site.plan.repo));
    await beginArchiving(place, archiving);
    await sites.each((site) => archiveRefs(site, name));
  });
  await vacateStore(place);
  for (const part of further) moveOut(part.place);
  await cleanRemote(place);
  await mkdir(archives, { recursive: true });
  await rename(place.folder, join(archives, name));
  await syncFolder(dirname(place.folder));
  return onlookers;
}
