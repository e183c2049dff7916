import { readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { sync } from '../../actors/files.js';
import { withAdded } from '../../plan/added.js';
import { Draft, linksOf } from '../../plan/edit/draft.js';
import { type TaskEdit, taskEdit } from '../../plan/edit/task-edit.js';
import { limits } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { addedTasksIn, keepTasks } from '../locate/added-tasks.js';
import { type PlanOptions, parseSource, readText } from '../locate/plan-file.js';
import type { RunLocation } from '../locate/run-location.js';
import type { View } from '../read/model.js';
import { editedText } from './edit-text.js';
import { requireAgents, requireCompatiblePlan } from './preflight.js';
import { ensureRun } from './store-plan.js';

/** `source` is the plan file that the sender means. */
export const editRequest = z.object({
  type: z.literal('edit'),
  by: z.string().max(200),
  source: z.string().nullable(),
  edits: z.array(taskEdit),
});
export type EditRequest = z.infer<typeof editRequest>;

/** Replaces the file in one step, and only by a version that `check` lets pass. */
async function rewrite(path: string, source: string, edits: TaskEdit[], check: (text: string) => Promise<void>) {
  for (;;) {
    const bytes = readFileSync(path);
    const text = editedText(readText(path, source, limits.planBytes), edits, source);
    await check(text);
    const file = realpathSync(path);
    const draft = `${file}.${process.pid}.new`;
    writeFileSync(draft, text, { mode: statSync(file).mode });
    await sync(draft);
    // A person may have saved the file while the new version was being checked.
    if (!readFileSync(path).equals(bytes)) continue;
    renameSync(draft, file);
    return sync(dirname(file));
  }
}

/** A plan file cannot hold a function, nor name a task that only the run has. */
const fitsFile = (draft: Draft, { id, keys, functions }: TaskEdit) =>
  functions.length === 0 && ![id, ...linksOf(keys)].some((each) => draft.keptOf(each));

/**
 * Checks the edits and makes them durable: in the plan file where that can hold them, and else beside the run's plan.
 * A refusal stores nothing. The caller holds the run's lock. Returns false if the plan stays as it was.
 */
export async function storeEdits(
  location: RunLocation,
  view: View,
  { source, edits }: EditRequest,
  options: PlanOptions,
): Promise<boolean> {
  const { origin, folder, functions, held } = location;
  if (held) throw new Refusal('plan', held.warning, 'Or bring back the version that the run works from.');
  if (source !== origin.source)
    throw new Refusal('plan', `The run "${location.name}" belongs to another plan.`, 'Give this plan its own "name".');
  if (location.lacksObject && edits.some(({ type }) => type !== 'add'))
    throw new Refusal('usage', 'Only the program that has the plan can change its tasks.', 'Give "plan" to openRun.');

  const before = await location.plan();
  const file = location.isEditable ? source : null;
  const [inFile, inRun, repeats]: [TaskEdit[], TaskEdit[], Set<TaskEdit>] = [[], [], new Set()];
  const readPrompt = (path: string) => readText(resolve(location.planFolder, path), path, limits.promptBytes);
  const draft = new Draft(before, addedTasksIn(folder), { readPrompt, isFromSource: (id) => view.entries.has(id) });
  for (const edit of edits) {
    functions.requireOffer(edit);
    const isForFile = file !== null && fitsFile(draft, edit);
    if (draft.apply(edit)) (isForFile ? inFile : inRun).push(edit);
    else repeats.add(edit);
    if (isForFile) draft.kept.delete(edit.id);
  }

  const kept = [...draft.kept.values()];
  const check = async (plan: Plan) => {
    await requireAgents(plan, location);
    requireCompatiblePlan(location, plan, view);
  };
  const plan = draft.plan();
  if (file !== null && inFile.length > 0) {
    const path = resolve(location.repository.root, file);
    await rewrite(path, file, inFile, async (text) =>
      check(withAdded(await parseSource({ path, shownAs: file, text }, options), kept)),
    );
  } else if (inRun.length > 0) await check(plan);
  // A kept edit that the file had overruled would count again once the file's task is gone.
  const dropsKept = inFile.length > 0 && kept.length < addedTasksIn(folder).length;
  if (inRun.length > 0 || dropsKept) {
    await ensureRun(location, before);
    await keepTasks(folder, kept);
  }
  for (const edit of edits) functions.accept(edit.offer, repeats.has(edit));
  return inFile.length + inRun.length > 0;
}
