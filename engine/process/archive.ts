import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { archiveRefs, requireNothingLate, tipToArchive } from '../../actors/git/branch/archive.js';
import { takeOver } from '../../actors/git/takeover.js';
import type { ArchiveContext } from '../../machines/archive/machine.js';
import { ownerOf } from '../../machines/keys.js';
import { syncFolder } from '../../persistence/disk.js';
import type { Plan } from '../../plan/plan.js';
import { cleanRemote } from '../cluster/clean.js';
import { leaveCluster } from '../cluster/membership.js';
import { stop } from '../commands/stop.js';
import { locationToArchive, vacateStore } from '../locate/custom-store.js';
import { readOnlyContext, readOnlyContexts } from '../locate/repo-contexts.js';
import { partsOf, repositoryOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { linkRunName, namesakeOf, unlinkRunName } from '../locate/run-name-links.js';
import { storedPlan } from '../locate/stored-plan.js';
import { readStored } from '../observe/stored-run.js';
import { archiveIdOf, archivesFolderOf, archivesOf } from '../past/archives.js';
import { keepLedger } from '../past/ledger.js';
import { withEngine } from './open.js';
import { type ArchiveSteps, runArchive } from './run-archive.js';

const snapshotFile = ({ folder }: RunLocation) => join(folder, 'archiving.json');

/** The archiving that a killed process had begun, if any. `snapshot` is the archive machine's. */
export const begunArchiving = (location: RunLocation) =>
  readOwnJson<Omit<ArchiveContext, 'hasFolder'> & { snapshot?: object }>(snapshotFile(location));

/** Sets the stored run aside, with its refs and its branch, and returns the archive's id. The caller holds the lock. */
export async function archive(
  asked: RunLocation,
  next: Plan,
  delivered: ArchiveContext['delivered'] = [],
  by = 'ashore run --fresh',
): Promise<string> {
  const location = await locationToArchive(asked);
  const hasFolder = existsSync(location.folder);
  // Any refusal, as of state from a newer release, comes before a job is stopped or a worktree removed.
  if (hasFolder) readStored(location);
  const steps = await stepsOf(location, hasFolder ? await requireArchivable(location, next) : next, next, by);
  const name = archiveIdOf(location.name, new Date());
  const { snapshot: stored, ...begun } = begunArchiving(location) ?? { name, delivered };
  const save = (snapshot: object) => replaceJsonDurably(snapshotFile(location), { ...begun, snapshot });
  await runArchive(steps, { ...begun, hasFolder }, stored, save);
  return begun.name;
}

/** Completes an archiving that a killed process began, if there is one. The caller holds the lock. */
export async function completeArchiving(location: RunLocation): Promise<void> {
  // A run that is kept in a program's store is for that program to complete, or the store would never be freed.
  if (begunArchiving(location) && (await locationToArchive(location)) === location)
    await archive(location, storedPlan(location.folder) ?? (await location.plan()));
}

/** The plan without the repositories that are gone or that another run has taken. They must not keep this run from ending. */
export async function withinReach(location: RunLocation, plan: Plan): Promise<Plan> {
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

/** Refuses what would keep the stored run from being archived. Returns the plan to archive it by. */
export async function requireArchivable(location: RunLocation, next: Plan): Promise<Plan> {
  const plan = await withinReach(location, storedPlan(location.folder) ?? next);
  await (await readOnlyContexts(location, plan)).each(tipToArchive);
  return plan;
}

/** `plan` is the stored run's, and `next` is that of the run which will follow it. */
async function stepsOf(location: RunLocation, plan: Plan, next: Plan, by: string): Promise<ArchiveSteps> {
  const further = (await partsOf(location, plan)).slice(1);
  const contexts = await readOnlyContexts(location, plan);
  const archives = archivesFolderOf(location);
  return {
    async stopWork({ delivered }) {
      const isGivenUp = delivered.length === 0;
      for (const part of further) linkRunName(part.location);
      await leaveCluster(location);
      await withEngine(location, plan, {}, async (engine) => {
        const { machines, world } = engine;
        const halt = { kind: 'stop', by, why: 'the run is being archived' } as const;
        // A killed engine's agents have yet to be charged. After a delivery no machine is woken, so nothing more lands.
        if (isGivenUp) await stop(engine, { ...halt, type: 'stop' });
        // Removing a worktree first puts its work under a ref.
        const owners = new Set(Object.values(machines).flatMap((set) => set.unfinished().map(ownerOf)));
        await Promise.all([...owners].map((owner) => world.stopTask(owner, halt)));
        await contexts.each((ctx) => world.removeWorktrees(new Set(), ctx.plan.repo));
      });
    },
    // A killed git may have left its locks.
    moveRefs: ({ name }) => contexts.each((ctx) => takeOver(ctx).then(() => archiveRefs(ctx, name))),
    async release() {
      await vacateStore(location);
      for (const part of further) unlinkRunName(part.location);
      await cleanRemote(location);
    },
    async moveFolder({ name }) {
      await mkdir(archives, { recursive: true });
      await rename(location.folder, join(archives, name));
      await syncFolder(dirname(location.folder));
    },
    async sweep({ name, hasFolder, delivered }) {
      for (const each of archivesOf(location)) if (each.id === name) await keepLedger(location, each);
      // A run whose folder is gone may have left refs in any repository of the next plan.
      for (const part of await partsOf(location, await withinReach(location, next))) {
        if (namesakeOf(part.location) || (hasFolder && part.plan.repo === undefined)) continue;
        await archiveRefs(readOnlyContext(part.location, part.plan), name);
        unlinkRunName(part.location);
      }
      await contexts.each(async (ctx) => {
        const commit = delivered.find(({ repo }) => repo === ctx.plan.repo)?.commit;
        if (commit) await requireNothingLate(ctx, name, commit);
      });
    },
  };
}
