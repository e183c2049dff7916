import { existsSync } from 'node:fs';
import { digest } from '../../actors/names.js';
import { NewerFormatError } from '../../persistence/format.js';
import { load, readHistory } from '../../persistence/load.js';
import { holdersOf } from '../../persistence/lock.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { DraftCharges } from '../budget/draft-charges.js';
import { format, papers } from '../format.js';
import { diskOf } from '../locate/custom-store.js';
import { faultOfPlanFile, usablePlan } from '../locate/plan-compatibility.js';
import type { Place } from '../locate/run-location.js';
import { createReadModel, type View } from '../read/model.js';
import { grownPlan } from '../read/status.js';
import { noticeOfRename, renamesOf } from '../recovery/find-renames.js';

/** State from a newer release is refused before anything is written. */
export function refuseIfNewer(place: Place, error: unknown): never {
  if (!(error instanceof NewerFormatError)) throw error;
  const message = `The run "${place.name}" was stored by a newer ashore (format version ${error.found}; this one reads up to ${error.known}).`;
  throw new Refusal('state', message, 'It was not touched. Upgrade ashore to go on with it.');
}

function unlessNewer<Result>(place: Place, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    return refuseIfNewer(place, error);
  }
}

export const isLive = async (place: Place) => (await holdersOf(place.locks)).some(({ tenure }) => tenure !== 'brief');

/** The stored state, read with no lock and with nothing written. */
export function readStored(place: Place) {
  const model = createReadModel();
  // Read first: an engine removes each only after it has stored it.
  const drafts = new DraftCharges(place.folder).waiting();
  const loaded = existsSync(place.folder) ? unlessNewer(place, () => load(diskOf(place), format)) : undefined;
  model.trigger.stored({ records: loaded?.records.values() ?? [] });
  const view = model.getSnapshot().context;
  for (const { id, charge } of drafts) view.charges.set(id, charge);
  return { view, losses: loaded?.losses ?? [], records: loaded?.records };
}

/** Shows a renamed task as the next owner of the run will store it. */
export function foreseeRenames(plan: Plan, view: View): void {
  for (const { was, context } of renamesOf(grownPlan(plan, view), view.tasks, view.deliveries.values())) {
    view.tasks.delete(was.name);
    view.tasks.set(context.name, { ...was, name: context.name, context });
    view.warnings.set(`renamed ${context.name}`, noticeOfRename(context));
  }
}

export async function readRun(place: Place) {
  // Asked first: an engine that ends between the two would otherwise make its own last state look interrupted.
  const live = await isLive(place);
  const { view, losses } = readStored(place);
  const { plan, mismatch } = await usablePlan(place, view, live);
  if (!live) {
    const fault = await faultOfPlanFile(place);
    const warning = fault
      ? `The plan file cannot be used, so this is its last good version: ${messageOf(fault).slice(0, 1000)}`
      : place.held?.warning;
    // In place of the last engine's own warning, which is about the file as it was then.
    const id = papers.warning + digest('plan');
    if (warning) view.warnings.set(id, warning);
    else view.warnings.delete(id);
    foreseeRenames(plan, view);
  }
  const circumstances = { isLive: live, losses, mismatch };
  return { view, plan, circumstances };
}

export const historyOf = (place: Place, from?: Parameters<typeof readHistory>[2]) =>
  unlessNewer(place, () => readHistory(diskOf(place), format, from));
