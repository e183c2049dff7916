import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stashedAway, writtenByGit } from '../../actors/git/written-by-git.js';
import { changesBetween, describeChanges } from '../../plan/changes.js';
import type { Plan } from '../../plan/plan.js';
import { readStored } from '../observe/stored-run.js';
import { hasBegun } from './plan-compatibility.js';
import { type PlanOptions, parseSource } from './plan-file.js';
import { isSamePlan, type RunLocation, storedOrigin, storedPlan } from './run-location.js';

/**
 * Decides whether the run takes a changed plan file. A person's edit is meant for the run. A version that git wrote, as
 * on a switch of branch, may not be, so it is held back if it would loosen the run.
 */
export async function unlessHeld(asked: RunLocation, options: PlanOptions): Promise<RunLocation> {
  const [kept, origin] = [storedPlan(asked.folder), storedOrigin(asked.folder)];
  if (!kept || !origin?.source || origin.source !== asked.origin.source) return asked;
  const looseningBy = (plan: Plan) => changesBetween(kept, plan).filter(({ loosens }) => loosens);
  const plan = await asked.plan();
  const changes = looseningBy(plan);
  if (changes.length === 0 && isDeepStrictEqual(plan.budget, kept.budget)) return asked;

  const path = resolve(asked.repository.root, origin.source);
  const { isWhole, beneath } = await writtenByGit(path, origin.head);
  if (changes.length === 0) return { ...asked, isFromGit: isWhole || beneath !== undefined };

  const { view } = readStored(asked);
  const warning =
    `Git put a version of ${origin.source} in the checkout that would loosen this run ` +
    `(${describeChanges(changes).join('; ')}), so the run keeps its own. To take that version: ashore plan --adopt`;
  const parsed = (text: string) => parseSource({ path, shownAs: path, text }, options).catch(() => undefined);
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
  if (!isGits || !hasBegun(view)) return asked;

  return {
    ...asked,
    origin: { ...asked.origin, text: null },
    isUnchanged: true,
    reading: undefined,
    plan: async () => kept,
    held: { location: asked, warning },
  };
}
