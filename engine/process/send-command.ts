import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireInstalled } from '../../actors/agents/installed.js';
import { withFallbacks } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import { isOnCluster } from '../cluster/membership.js';
import type { Command, Receipt } from '../commands/schema.js';
import { usablePlan } from '../locate/plan-compatibility.js';
import type { Place } from '../locate/run-location.js';
import { isLive, readRun, readStored } from '../observe/stored-run.js';
import { requireOwner } from '../unknown-task.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { whoAmI } from './identity.js';
import { decideChecked, type Owner, own, withLock } from './open.js';
import { requireAgents, requireContinuity } from './preflight.js';

/** Owns a run that has no live engine, for as long as `use` takes. It starts no job. */
export function ownBriefly<Result>(
  place: Place,
  use: (owner: Owner) => Promise<Result>,
  {
    type,
    by = whoAmI(place.repository),
    why = 'no engine is running',
  }: { type?: string; by?: string; why?: string } = {},
): Promise<Result> {
  return withLock(place, 'brief', async () => {
    const { plan, isNew } = await usablePlan(place, readStored(place).view, false);
    const adoption = isNew ? { by: type === 'adopt' ? by : undefined } : undefined;
    return own(place, plan, { adoption }, async (owner) => {
      owner.engine.stop({ kind: 'stop', by, why });
      const result = await use(owner);
      await owner.engine.rest();
      return result;
    });
  });
}

/** Tries again for up to a minute, since an engine that is starting or ending holds the lock and takes no commands. */
export async function whileBusy<Result>(attempt: (deadline: number) => Promise<Result>): Promise<Result> {
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    try {
      return await attempt(deadline);
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === 'busy') || Date.now() > deadline) throw error;
    }
  }
}

/** Has the run take its plan file as it is, even if that version is held. */
async function adopt(found: Place, by: string, warn: Warn): Promise<Receipt> {
  const place = found.held?.place ?? found;
  const plan = await place.plan();
  requireAgents(plan, place);
  requireContinuity(place, plan, readStored(place).view);
  if (!existsSync(place.folder)) return { command: 'adopt', tasks: [], released: [], live: false };
  return deliver(place, { type: 'adopt', by, text: place.origin.text }, warn);
}

/** Gives a command to the live engine, or with none applies it here. */
export async function deliver(place: Place, command: Command, warn: Warn): Promise<Receipt> {
  if (command.type === 'adopt' && command.text === undefined) return adopt(place, command.by, warn);
  if (!existsSync(place.folder) && !existsSync(place.locks)) {
    if ('task' in command && command.task !== undefined) requireOwner(await place.plan(), command.task);
    if (command.type === 'stop') return { command: 'stop', tasks: [], released: [], live: false };
  }
  const named = command.type === 'retry' ? command.agent : command.type === 'set' ? command.values.agent : undefined;
  if (named && !isOnCluster(place)) requireInstalled(withFallbacks((await readRun(place)).plan, String(named)));
  return whileBusy(async (deadline) => {
    const receipt = await sendToEngine(place.locks, command, warn);
    // So that `ashore stop && ashore run` does not meet the old engine's lock.
    while (receipt?.command === 'stop' && Date.now() < deadline && (await isLive(place))) await sleep(20);
    const asker = command.type === 'stop' || command.type === 'adopt' ? command : undefined;
    return receipt ?? ownBriefly(place, ({ engine }) => decideChecked(engine, command, false), asker);
  });
}
