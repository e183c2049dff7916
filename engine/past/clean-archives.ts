import { rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { heldBy } from '../../actors/delivery/histories.js';
import { isRemoteLine, linesOf } from '../../actors/delivery/lines.js';
import { findSharedWork } from '../../actors/delivery/shared-work.js';
import { namesIn } from '../../actors/files.js';
import { archivedBranch } from '../../actors/git/branch/archive.js';
import { findCheckout } from '../../actors/git/checkouts.js';
import { refsOf, resolveAll, startAt, updateRefs } from '../../actors/git/commits.js';
import type { Repository } from '../../actors/git/git.js';
import { listRefs } from '../../actors/git/reader.js';
import type { RepoContext } from '../../actors/repo-context.js';
import { sizeOf } from '../../actors/workspaces/folders.js';
import { isPlainSync } from '../../machines/task/rules/syncing.js';
import { messageOf } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { endIn } from '../delivery/finished.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { withinReach } from '../process/archive.js';
import type { Cleaning, CleanOptions } from '../process/cleaning.js';
import { type Archive, archivesFolderOf, archivesOf, locationOfFolder } from './archives.js';
import { keepLedger, ledgerOf } from './ledger.js';
import { savedWork } from './saved-work.js';

const refsOfArchive = ({ id }: Archive) => refsOf(`@archive/${id}`);
const branchRefOf = ({ id }: Archive) => `refs/heads/${archivedBranch(id)}`;

/** Whether the archived branch has commits that the base lacks. The base may have been reset since `finish`. */
async function isUndelivered(
  ctx: RepoContext,
  archive: Archive,
  finishedAt: string | null | undefined,
): Promise<boolean> {
  const tip = await startAt(ctx.git, branchRefOf(archive));
  if (!tip || tip.commit === (await resolveAll(ctx.git, [`${refsOfArchive(archive)}/base`]))[0]) return false;
  const last = ledgerOf(archive).delivered.findLast(({ repo }) => repo === ctx.plan.repo)?.delivered;
  const isFinished = tip.commit === finishedAt;
  if (isFinished && (!last || isRemoteLine(last.line))) return false;

  const [started] = await listRefs(ctx.git, `${refsOfArchive(archive)}/on/`);
  const into =
    last?.line ?? ctx.plan.base ?? started?.ref.slice(refsOfArchive(archive).length).replace('/on/', 'refs/heads/');
  for (const line of (await linesOf(ctx, { into })).lines) {
    if (isFinished && last && (await heldBy(ctx, line.commit, [last.commit]))(last.commit)) return false;
    if ((await findSharedWork(ctx, tip, line)).own.every(({ elsewhere }) => elsewhere)) return false;
  }
  return true;
}

/** Why the archive stays, if it does. */
async function reasonToKeep(location: RunLocation, archive: Archive, contexts: RepoContext[], force: boolean) {
  for (const { git } of contexts) {
    const checkout = await findCheckout(git, branchRefOf(archive));
    if (checkout) return `its branch is checked out in ${checkout}`;
  }
  if (force) return undefined;
  const remedy = 'To remove it anyway, add --force.';
  // A task that was skipped was given up by a person, and one that was found to be done has no work here.
  const unlanded: string[] = [];
  for (const { name, isDone, context } of readStored(location).view.tasks.values()) {
    if (isDone) continue;
    const ctx = contexts.find(({ plan }) => plan.repo === context.policy?.repo);
    const hasWork = context.work && !isPlainSync(context);
    if (hasWork || (ctx && (await savedWork(ctx.git, archive.id, name)))) unlanded.push(name);
  }
  if (unlanded.length > 0) return `it has work on ${listed(unlanded)} that never landed. ${remedy}`;
  for (const { git } of contexts) {
    const byHand = `${refsOfArchive(archive)}/by-hand/`;
    if ((await listRefs(git, byHand)).length > 0)
      return `it has branches that you made by hand, under ${byHand}. ${remedy}`;
  }
  const end = endIn(archive.folder);
  for (const [index, ctx] of contexts.entries())
    if (await isUndelivered(ctx, archive, end?.tips[index]))
      return `${archivedBranch(archive.id)} has work that the base lacks. ${remedy}`;
  return undefined;
}

async function cleanArchive(repository: Repository, archive: Archive, { dryRun, force = false }: CleanOptions) {
  const location = locationOfFolder(repository, archive.folder);
  const whole = await location.plan();
  // Without `force`, a repository that has gone may be the one with undelivered work.
  const { all: contexts } = await readOnlyContexts(location, force ? await withinReach(location, whole) : whole);
  const why = await reasonToKeep(location, archive, contexts, force);
  if (why) return { kept: [{ path: archive.folder, why }] };

  const removed: Cleaning['removed'] = [{ kind: 'archive', path: archive.folder, bytes: await sizeOf(archive.folder) }];
  // First, so that the run's tasks stay done and its spend still counts.
  if (!dryRun) await keepLedger({ repository }, archive);
  for (const { git } of contexts) {
    const refs = [
      ...(await listRefs(git, `${refsOfArchive(archive)}/`)),
      ...(await listRefs(git, branchRefOf(archive))),
    ];
    if (refs.length > 0) removed.push({ kind: 'refs', path: refsOfArchive(archive), bytes: 0 });
    if (!dryRun)
      await updateRefs(
        git,
        refs.map(({ ref }) => `delete ${ref}`),
      );
  }
  // Half of an archive would look like a damaged one.
  if (!dryRun) await rename(archive.folder, join(dirname(archive.folder), `${basename(archive.folder)}.removed`));
  return { removed };
}

/** Removes the archives of one name or of all, with their refs. What their runs delivered and spent stays in a ledger. */
export async function cleanArchives(place: { repository: Repository; name?: string }, options: CleanOptions) {
  const result: Pick<Cleaning, 'removed' | 'kept'> = { removed: [], kept: [] };
  const latest = Date.now() - (options.olderThan ?? 0) * 1000;
  for (const archive of archivesOf(place).filter(({ at }) => at <= latest)) {
    const { removed = [], kept = [] } = await cleanArchive(place.repository, archive, options).catch((error) => ({
      removed: [],
      kept: [{ path: archive.folder, why: `it cannot be read: ${messageOf(error)}` }],
    }));
    result.removed.push(...removed);
    result.kept.push(...kept);
  }
  const root = archivesFolderOf(place);
  for (const name of options.dryRun ? [] : namesIn(root).filter((each) => each.endsWith('.removed')))
    await rm(join(root, name), { recursive: true, force: true });
  return result;
}
