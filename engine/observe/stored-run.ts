import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined, textIfThere } from '../../actors/files.js';
import { foreignAfter, warningOfForeign } from '../../actors/git/branch/foreign.js';
import { Git } from '../../actors/git/git.js';
import { digest } from '../../actors/names.js';
import { type Loaded, load } from '../../persistence/load.js';
import { holdersOf } from '../../persistence/lock.js';
import { branchOf, type Plan } from '../../plan/plan.js';
import { messageOf } from '../../plan/refusal.js';
import { DraftCharges } from '../budget/draft-charges.js';
import { earlierChargesOf } from '../budget/earlier-charges.js';
import { format, recordIds } from '../format.js';
import { diskOf } from '../locate/custom-store.js';
import { faultOfPlanFile, usablePlan } from '../locate/plan-compatibility.js';
import type { RunLocation } from '../locate/run-location.js';
import { storedPlan } from '../locate/stored-plan.js';
import { createReadModel, type View } from '../read/model.js';
import type { Circumstances } from '../read/types.js';
import { noticeOfRename, renamesOf } from '../recovery/find-renames.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { unlessNewer } from './journal-cursor.js';

export const isLive = async (location: RunLocation) =>
  (await holdersOf(location.locks)).some(({ tenure }) => tenure !== 'brief');

/** The stored state, read with no lock and with nothing written. */
export function readStored(location: RunLocation) {
  // Read first: an engine removes a draft charge's file only after it has stored the charge.
  const drafts = location.archive ? [] : new DraftCharges(location.folder).waiting();
  const loaded = existsSync(location.folder) ? unlessNewer(location, () => load(diskOf(location), format)) : undefined;
  const view = createReadModel(loaded?.records.values(), earlierChargesOf(location)).getSnapshot().context;
  for (const { name, charge } of drafts) view.charges.set(recordIds.spend + name, charge);
  return { view, losses: loaded?.losses ?? [], records: loaded?.records };
}

/** Shows a renamed task as the next engine will store it. */
export function showPendingRenames(plan: Plan, view: View): void {
  for (const { was, context } of renamesOf(withOwnTasks(plan, view), view.tasks, view.deliveries.values())) {
    view.tasks.delete(was.name);
    view.tasks.set(context.name, { ...was, name: context.name, context });
    view.warnings.set(`renamed ${context.name}`, noticeOfRename(context));
  }
}

/** An engine notes such commits when it next reads the branch. Until then, this does. */
async function showForeignCommits(
  { repository }: RunLocation,
  plan: Plan,
  view: View,
  expectedTip: unknown,
): Promise<void> {
  if (typeof expectedTip !== 'string') return;
  const [id, branch] = [recordIds.warning + digest(foreignAfter(expectedTip)), branchOf(plan)];
  // Reading the ref's file saves starting git. A branch that is gone has its own message.
  const isAsLeft =
    orUndefined(() => textIfThere(join(repository.commonDir, 'refs/heads', branch)))?.trim() === expectedTip;
  const warning = isAsLeft
    ? null
    : await warningOfForeign(new Git(repository), plan.name, branch, expectedTip).catch(() => null);
  if (warning) view.warnings.set(id, warning);
  else view.warnings.delete(id);
}

/** Whether the plan or the base may have changed since an engine last asked git which tasks are done. */
function mayHaveNews(
  { isUnchanged, archive, repository }: RunLocation,
  records: Loaded['records'] | undefined,
): boolean {
  if (archive) return false;
  const { refs } = Object(records?.get(recordIds.looked)?.data);
  if (!isUnchanged || !refs || existsSync(join(repository.commonDir, 'reftable'))) return true;
  // Reading the refs' files saves starting git. A ref that moves gets a file, even if it was packed.
  const now = (ref: string) => orUndefined(() => textIfThere(join(repository.commonDir, ref)))?.trim();
  return Object.entries(refs).some(([ref, commit]) => (now(ref) ?? commit) !== commit);
}

export const warningOfPlanFault = (fault: unknown) =>
  `The plan file cannot be used, so this is its last good version: ${messageOf(fault).slice(0, 1000)}`;

export async function readRun(location: RunLocation) {
  // Asked first: if an engine ended between the two reads, its last state would otherwise look interrupted.
  const live = await isLive(location);
  const { view, losses, records } = readStored(location);
  if (!live && losses.length === 0 && mayHaveNews(location, records)) {
    const asked = location.isUnchanged ? undefined : await location.plan().catch(() => undefined);
    const plan = asked ?? storedPlan(location.folder);
    if (plan) await (await import('./show-done.js')).showDone(location, plan, view);
  }
  const { plan, mismatch } = await usablePlan(location, view, live);
  if (!live) {
    const fault = await faultOfPlanFile(location);
    const warning = fault ? warningOfPlanFault(fault) : location.held?.warning;
    // In place of the last engine's own warning, which is about the file as it was then.
    const id = recordIds.warning + digest('plan');
    if (warning) view.warnings.set(id, warning);
    else view.warnings.delete(id);
    showPendingRenames(plan, view);
  }
  if (!location.archive) await showForeignCommits(location, plan, view, records?.get(recordIds.expectedTip)?.data);
  const circumstances: Circumstances = { isLive: live, losses, mismatch, archive: location.archive };
  return { view, plan, circumstances };
}
