import { dirname, join } from 'node:path';
import { replaceJson } from '../../actors/files.js';
import { Refusal } from '../../plan/refusal.js';
import { retryWhileBusy } from '../busy.js';
import { carryOut } from '../commands/carry-out.js';
import { requireClaimable } from '../commands/claim.js';
import type { Claim, Of } from '../commands/schema.js';
import { type ClaimOrigin, claimOriginFile } from '../locate/claim-origin.js';
import { missingFunctions, worktreeCommandsOf } from '../locate/functions.js';
import { asStored, type RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { hasBranch } from '../runtime/has-branch.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { requireTask } from '../unknown-task.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { type DriveOptions, drive } from './drive.js';
import { whoAmI } from './identity.js';
import { refusalOf } from './preflight.js';

/** With no live engine, this opens one for the claim. It checks the base of a new run and runs `setup`, but no task. */
async function claimAlone(asked: RunLocation, command: Of<'claim'>, options: DriveOptions): Promise<Claim | undefined> {
  const location = asStored(asked);
  let claimed: Claim | undefined;
  await drive(
    location,
    async () => location,
    { ...options, isOneShot: true },
    async (engine) => {
      requireClaimable(engine, command.task);
      const isStarted = hasBranch(engine);
      const needed = isStarted ? worktreeCommandsOf(engine.config.plan) : undefined;
      const lack = missingFunctions(location, engine.config.plan, needed);
      if (lack) throw refusalOf({ ...lack, remedy: 'Claim it from the program that started it, or while that runs.' });
      if (await engine.runLoop.serveOnly(!isStarted)) claimed = (await carryOut(engine, command, false)).claim;
    },
  );
  return claimed;
}

export async function claim(
  location: RunLocation,
  task: string,
  by: string | undefined,
  options: DriveOptions,
  warn: Warn,
): Promise<Claim> {
  const command = { type: 'claim', task, by: by ?? (await whoAmI(location.repository)) } as const;
  const { plan, view } = await readRun(location);
  // A live engine may not have taken up a task that was only just added.
  if (!plan.tasks.some(({ id }) => id === task)) requireTask(withOwnTasks(await location.plan(), view), task);
  return retryWhileBusy(async () => {
    const claimed =
      (await sendToEngine(location.locks, command, warn))?.claim ?? (await claimAlone(location, command, options));
    if (!claimed)
      throw new Refusal('state', `It was stopped before ${task} had a worktree.`, `Go on: ashore claim ${task}`);
    const home: ClaimOrigin = { repo: location.repository.root, plan: location.origin.source ?? undefined };
    replaceJson(join(dirname(claimed.packet), claimOriginFile), home);
    return claimed;
  });
}
