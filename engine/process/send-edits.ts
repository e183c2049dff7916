import { existsSync } from 'node:fs';
import type { TaskEdit } from '../../plan/edit/task-edit.js';
import { Refusal } from '../../plan/refusal.js';
import { retryWhileBusy } from '../busy.js';
import type { PlanOptions } from '../locate/plan-file.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { withLock } from './lock.js';
import { withEngine } from './open.js';
import { type EditRequest, storeEdits } from './store-edits.js';

export interface Sender {
  by: string;
  options: PlanOptions;
  /** The run's location, with its plan as it is now. */
  here(): Promise<RunLocation>;
  warn: Warn;
}

async function editWithoutEngine(request: EditRequest, { by, options, here }: Sender): Promise<void> {
  const found = await here();
  await storeEdits(found, readStored(found).view, request, options);
  if (!existsSync(found.folder)) return;
  // The run takes the new version at once, or it might later take it for one that git wrote, and hold it back.
  const edited = await here();
  const location = edited.held?.location ?? edited;
  await withEngine(location, await location.plan(), { adoption: { by } }, async (engine) => {
    engine.lifecycle.stop({ kind: 'stop', by, why: 'no engine is running' });
    await engine.idle.untilIdle();
  });
}

/** Has the live engine apply the edits, in whichever process that is, or with none applies them here. */
export async function sendEdits(edits: TaskEdit[], location: RunLocation, sender: Sender): Promise<void> {
  const request: EditRequest = { type: 'edit', by: sender.by, source: location.origin.source, edits };
  await retryWhileBusy(async () => {
    const receipt = await sendToEngine(location.locks, request, sender.warn);
    if (!receipt) return withLock(location, 'brief', () => editWithoutEngine(request, sender));
    if (receipt.live) return;
    // The edits are stored, but the engine is reopening or ending. The status shows them once the next has opened.
    request.edits = [];
    throw new Refusal('busy', 'The edit is stored, and no engine has taken it up yet.', 'See: ashore status');
  });
}
