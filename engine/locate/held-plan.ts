import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stashedAway, writtenByGit } from '../../actors/git/written-by-git.js';
import { changesBetween, describeChanges } from '../../plan/changes.js';
import type { Plan } from '../../plan/plan.js';
import { readStored } from '../observe/stored-run.js';
import type { View } from '../read/model.js';
import { hasBegun } from './plan-compatibility.js';
import { eitherOf } from './plan-version.js';
import { type ExtendedFile, type Origin, type RunLocation, storedOrigin } from './run-location.js';
import { isSamePlan, storedPlan } from './stored-plan.js';

/** The plan as it would be if one of its files had this text. */
type PlanWith = (path: string, text: string) => Promise<Plan>;

const filesOf = ({ source, text, ownText, head, extended = [] }: Origin): ExtendedFile[] => [
  ...(source === null ? [] : [{ source, text: ownText ?? text, head }]),
  ...extended,
];

/** The files that the change can have come from. A newly extended file is the doing of the file that names it. */
function changedFiles(before: Origin, after: Origin): ExtendedFile[] {
  const texts = new Map(filesOf(after).map(({ source, text }) => [source, text]));
  const changed = filesOf(before).filter(({ source, text }) => (texts.get(source) ?? text) !== text);
  return changed.length > 0 ? changed : filesOf(before).filter(({ source }) => source === before.source);
}

function budgetsOf({ budget, tasks }: Plan) {
  return [budget, tasks.flatMap((task) => (task.budget ? [[task.id, task.budget]] : []))];
}

/** A team prunes its delivered tasks from the plan, and that loosens nothing. */
function withoutDelivered(kept: Plan, next: Plan, { tasks }: View): Plan {
  const ids = new Set(next.tasks.map(({ id }) => id));
  const stays = (id: string) => ids.has(id) || !tasks.get(id)?.context.delivered;
  const left = kept.tasks.filter(({ id }) => stays(id));
  return { ...kept, tasks: left.map((task) => ({ ...task, needs: task.needs.filter(stays) })) };
}

/**
 * Decides whether the run takes a changed plan. A person's edit is meant for the run. A version that git wrote, as on a
 * switch of branch, may not be, so it is held back if it would loosen the run.
 */
export async function unlessHeld(asked: RunLocation, planWith: PlanWith): Promise<RunLocation> {
  const [kept, origin] = [storedPlan(asked.folder), storedOrigin(asked.folder)];
  if (!kept || !origin || origin.source !== asked.origin.source || asked.origin.detected) return asked;
  let stored: View | undefined;
  const viewOf = () => (stored ??= readStored(asked).view);
  const looseningBy = (plan: Plan) =>
    changesBetween(kept, plan).some(({ loosens }) => loosens)
      ? changesBetween(withoutDelivered(kept, plan, viewOf()), plan).filter(({ loosens }) => loosens)
      : [];
  const plan = await asked.plan();
  const changes = looseningBy(plan);
  if (changes.length === 0 && isDeepStrictEqual(budgetsOf(plan), budgetsOf(kept))) return asked;

  const files = await Promise.all(
    changedFiles(origin, asked.origin).map(async ({ source, head }) => {
      const path = resolve(asked.repository.root, source);
      return { source, path, ...(await writtenByGit(path, head)) };
    }),
  );
  if (changes.length === 0)
    return { ...asked, isFromGit: files.some(({ isWhole, beneath }) => isWhole || beneath !== undefined) };

  const view = viewOf();
  for (const { source, path, isWhole, beneath } of hasBegun(view) ? files : []) {
    const warning =
      `Git put a version of ${source} in the checkout that would loosen this run ` +
      `(${describeChanges(changes).join('; ')}), so the run keeps its own. To take that version: ashore plan --adopt`;
    const parsed = (text: string) => planWith(path, text).catch(() => undefined);
    const loosens = (text: string) => parsed(text).then((other) => !other || looseningBy(other).length > 0);
    const wasStashed = async () => {
      const stash = await stashedAway(path);
      return stash !== undefined && isSamePlan(await parsed(stash.stashed), kept) && loosens(stash.beneath);
    };
    // An edit on top of git's version does not make the rest of that version a person's.
    const isGits =
      isWhole ||
      [...view.warnings.values()].includes(warning) ||
      (beneath !== undefined && (await loosens(beneath))) ||
      (await wasStashed());
    if (!isGits) continue;
    return {
      ...asked,
      origin: { ...asked.origin, text: null, extended: eitherOf(origin.extended, asked.origin.extended) },
      isUnchanged: true,
      reading: undefined,
      plan: async () => kept,
      held: { location: asked, warning },
    };
  }
  return asked;
}
