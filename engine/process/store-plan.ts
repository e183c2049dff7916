import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { headBeside } from '../../actors/git/written-by-git.js';
import { type Disk, folderDisk } from '../../persistence/disk.js';
import { ensureFolder } from '../../persistence/folder.js';
import type { Plan } from '../../plan/plan.js';
import { format } from '../format.js';
import { claimStore } from '../locate/custom-store.js';
import { requireFreeName } from '../locate/name-conflicts.js';
import { partsOf } from '../locate/repositories.js';
import { originFile, type RunLocation, storedOrigin } from '../locate/run-location.js';
import { encodePlan, isSamePlan, planFile, storedPlan } from '../locate/stored-plan.js';
import { ledgersOf } from '../past/ledger.js';
import { recordEdit } from '../runtime/plan-edits.js';
import type { Uses } from '../runtime/runtime.js';

async function writerOf(location: RunLocation, plan: Plan): Promise<(disk: Disk) => Promise<void>> {
  const reading =
    location.reading && plan === (await location.plan().catch(() => undefined)) ? location.reading : undefined;
  const { origin, repository } = location;
  const headOf = (source: string) => headBeside(resolve(repository.root, source));
  const head = origin.source === null ? undefined : await headOf(origin.source);
  const extended =
    origin.extended &&
    (await Promise.all(origin.extended.map(async (file) => ({ ...file, head: await headOf(file.source) }))));
  return async (disk) => {
    await disk.replace(planFile, encodePlan(plan, reading));
    await disk.replace(originFile, Buffer.from(JSON.stringify({ ...origin, head, extended })));
  };
}

/** Makes the run's folder, with this plan as its first version, unless it is there. */
export async function ensureRun(location: RunLocation, plan: Plan): Promise<void> {
  if (existsSync(location.folder)) return;
  for (const part of await partsOf(location, plan)) await requireFreeName(part);
  const write = await writerOf(location, plan);
  // A reader that resumes behind an event of an earlier run must miss none of this one's.
  const after = Math.max(0, ...ledgersOf(location).map(({ seq = 0 }) => seq));
  const fill = (draft: Disk) => claimStore(location, draft, after).then(() => write(draft));
  await ensureFolder(location.folder, format, fill, location.store ? 0 : after);
}

/** Stores this plan as the version that the run works from. What changed is journalled first. */
export async function storePlan(
  location: RunLocation,
  uses: Uses<'records' | 'machines' | 'store'>,
  plan: Plan,
  by?: string,
): Promise<void> {
  const { origin, folder } = location;
  // A file that is broken, gone or held leaves the record of the last good one as it is.
  if (location.held || (origin.source !== null && origin.text === null)) return;
  const [before, stored] = [storedPlan(folder), storedOrigin(folder)];
  const isSame = isSamePlan(before, plan);
  if (isSame && stored?.source === origin.source && stored.text === origin.text) return;
  if (before && !isSame) {
    recordEdit(uses, before, plan, by, location.isFromGit);
    await uses.store.flushed();
  }
  await (await writerOf(location, plan))(folderDisk(folder));
}
