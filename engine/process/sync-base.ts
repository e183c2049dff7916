import type { Reason } from '../../machines/values.js';
import { retryWhileBusy } from '../busy.js';
import { carryOut } from '../commands/carry-out.js';
import type { Of } from '../commands/schema.js';
import { missingFunctions } from '../locate/functions.js';
import { asStored, type RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { type Intake, statusOf } from '../read/status.js';
import { hasBranch } from '../runtime/has-branch.js';
import { sendToEngine } from './command-socket.js';
import { type DriveOptions, drive } from './drive.js';
import { whoAmI } from './identity.js';
import { refusalOf } from './preflight.js';

export interface Syncing {
  name: string;
  branch: string;
  /** `synced`: the integration branch has all of the base. `waiting`: a person must act. */
  state: 'synced' | 'blocked' | 'waiting' | 'stopped';
  intakes: Intake[];
  /** Why the run's final checks fail on the new tip, if they do. */
  reason?: Reason;
}

/** With no live engine, this opens one for the sync. It starts no other task. */
async function syncAlone(location: RunLocation, command: Of<'sync'>, options: DriveOptions) {
  let intakes: Intake[] | undefined;
  const { halt } = await drive(
    location,
    async () => location,
    { ...options, isOneShot: true },
    async (engine) => {
      const { runLoop, scheduler, config } = engine;
      const lack = missingFunctions(location, config.plan);
      if (lack) throw refusalOf({ ...lack, remedy: 'Sync it from the program that started it, or while that runs.' });
      if (!(await runLoop.serveOnly(!hasBranch(engine))) || !hasBranch(engine)) return;
      intakes = (await carryOut(engine, command, true)).intakes;
      const { blocked, unfinished } = scheduler.schedule.tally();
      // With no task left, the run is done again once its final checks have passed on the new tip.
      if (blocked + unfinished === 0 && intakes?.some(({ taken }) => taken.length > 0)) await runLoop.drain();
    },
  );
  return { intakes: intakes ?? [], isStopped: halt !== undefined };
}

/** Brings the base's new commits into the run, through the live engine if there is one. */
export async function syncBase(location: RunLocation, options: DriveOptions): Promise<Syncing> {
  const command = { type: 'sync', by: await whoAmI(location.repository) } as const;
  const { intakes, isStopped } = await retryWhileBusy(async () => {
    const receipt = await sendToEngine(location.locks, command, () => {}, options.signal);
    return receipt?.intakes
      ? { intakes: receipt.intakes, isStopped: false }
      : syncAlone(asStored(location), command, options);
  });

  const { view, plan, circumstances } = await readRun(location);
  const { name, branch, tasks, reason } = statusOf(view, plan, circumstances);
  const explained = intakes.map((intake): Intake => {
    const task = tasks.find(({ id }) => id === intake.task);
    if (intake.outcome === 'broken')
      return { ...intake, remedy: `Once ${intake.lines.join(' or ')} is repaired: ashore sync` };
    if (intake.outcome === 'taken' || intake.outcome === 'current') return intake;
    const { message, remedy = 'ashore run' } = task?.reason ?? task?.waiting ?? {};
    return { ...intake, message: message ?? intake.message ?? 'it has further to go', remedy };
  });
  const someAre = (...outcomes: Array<Intake['outcome']>) => intakes.some(({ outcome }) => outcomes.includes(outcome));
  const failure = someAre('taken') ? reason : undefined;
  const state = isStopped
    ? 'stopped'
    : failure || someAre('broken', 'blocked')
      ? 'blocked'
      : someAre('waiting')
        ? 'waiting'
        : 'synced';
  return { name, branch, state, intakes: explained, reason: failure };
}
