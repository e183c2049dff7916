import { dirname, join } from 'node:path';
import { replaceJson } from '../../actors/files.js';
import { Refusal } from '../../plan/refusal.js';
import { hasBranch, requireClaimable } from '../commands/claim.js';
import type { Claim, Of } from '../commands/schema.js';
import { type Home, homeFile } from '../locate/claim-origin.js';
import { missingFunctions, worktreeCommandsOf } from '../locate/functions.js';
import { type Place, storedPlan } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { grownPlan } from '../read/status.js';
import { requireTask } from '../unknown-task.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { type DriveOptions, drive } from './drive.js';
import { whoAmI } from './identity.js';
import { decideChecked } from './open.js';
import { refusalOf } from './preflight.js';
import { whileBusy } from './send-command.js';

/** With no live engine, one is opened for this alone. It checks the base of a new run and runs `setup`, and no task. */
async function claimAlone(asked: Place, command: Of<'claim'>, options: DriveOptions): Promise<Claim | undefined> {
  // The version that the run works from has the agent that `run --agent` gave it.
  const stored = asked.isUnchanged ? storedPlan(asked.folder) : undefined;
  const place = stored ? { ...asked, plan: async () => stored } : asked;
  let claimed: Claim | undefined;
  await drive(
    place,
    async () => place,
    { ...options, isErrand: true },
    async (engine) => {
      requireClaimable(engine, command.task);
      const isStarted = hasBranch(engine);
      const lack = missingFunctions(place, engine.plan, isStarted ? worktreeCommandsOf(engine.plan) : undefined);
      if (lack) throw refusalOf({ ...lack, remedy: 'Claim it from the program that started it, or while that runs.' });
      if (await engine.course.serveOnly(!isStarted)) claimed = (await decideChecked(engine, command, false)).claim;
    },
  );
  return claimed;
}

export async function claim(
  place: Place,
  task: string,
  by: string | undefined,
  options: DriveOptions,
  warn: Warn,
): Promise<Claim> {
  const command = { type: 'claim', task, by: by ?? whoAmI(place.repository) } as const;
  const { plan, view } = await readRun(place);
  // A live engine may not have taken up a task that was only just added.
  if (!plan.tasks.some(({ id }) => id === task)) requireTask(grownPlan(await place.plan(), view), task);
  return whileBusy(async () => {
    const claimed =
      (await sendToEngine(place.locks, command, warn))?.claim ?? (await claimAlone(place, command, options));
    if (!claimed)
      throw new Refusal('state', `It was stopped before ${task} had a worktree.`, `Go on: ashore claim ${task}`);
    const home: Home = { repo: place.repository.root, plan: place.origin.source ?? undefined };
    replaceJson(join(dirname(claimed.packet), homeFile), home);
    return claimed;
  });
}
