import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireStartable } from '../../actors/agents/installed.js';
import { short } from '../../machines/short.js';
import { withFallbacks } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import { retryWhileBusy } from '../busy.js';
import { isOnCluster } from '../cluster/membership.js';
import { carryOut } from '../commands/carry-out.js';
import type { Command, Receipt } from '../commands/schema.js';
import { usablePlan } from '../locate/plan-compatibility.js';
import type { RunLocation } from '../locate/run-location.js';
import { isLive, readRun, readStored } from '../observe/stored-run.js';
import { requireOwner } from '../unknown-task.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { whoAmI } from './identity.js';
import { withLock } from './lock.js';
import { type OpenEngine, withEngine } from './open.js';
import { requireAgents, requireCompatiblePlan } from './preflight.js';

/** Opens a run that has no live engine, for as long as `use` takes. The engine is stopping, so it starts no job. */
export function withStoppedEngine<Result>(
  location: RunLocation,
  use: (engine: OpenEngine) => Promise<Result>,
  { type, by, why = 'no engine is running' }: { type?: string; by?: string; why?: string } = {},
): Promise<Result> {
  return withLock(location, 'brief', async () => {
    const { plan, isNew } = await usablePlan(location, readStored(location).view, false);
    const adoption = isNew ? { by: type === 'adopt' ? by : undefined } : undefined;
    const halt = { kind: 'stop', by: by ?? (await whoAmI(location.repository)), why } as const;
    return withEngine(location, plan, { adoption }, async (engine) => {
      engine.lifecycle.stop(halt);
      const result = await use(engine);
      await engine.idle.untilIdle();
      return result;
    });
  });
}

/** Makes the run take its plan file as it is, even a version that was held back. */
async function adopt(found: RunLocation, by: string, warn: Warn): Promise<Receipt> {
  const location = found.held?.location ?? found;
  const plan = await location.plan();
  await requireAgents(plan, location);
  requireCompatiblePlan(location, plan, readStored(location).view);
  if (!existsSync(location.folder)) return { command: 'adopt', tasks: [], released: [], live: false };
  return sendCommand(location, { type: 'adopt', by, text: location.origin.text }, warn);
}

/** With no run, there is no merge queue that a revert could go through. */
async function refuseIfDelivered(location: RunLocation, task: string): Promise<void> {
  const { commit, delivered } = (await readRun(location)).view.tasks.get(task)?.context ?? {};
  if (!commit || !delivered) return;
  throw new Refusal(
    'usage',
    `${task} was delivered by a run that is over, so this run cannot revert it. Nothing was changed.`,
    `Have it undone: ashore do "Undo the task ${task}, from commit ${short(commit)}."`,
  );
}

/** Sends a command to the live engine, or with none applies it here. */
export async function sendCommand(location: RunLocation, command: Command, warn: Warn): Promise<Receipt> {
  if (command.type === 'adopt' && command.text === undefined) return adopt(location, command.by, warn);
  if (!existsSync(location.folder) && !existsSync(location.locks)) {
    if ('task' in command && command.task !== undefined) requireOwner(await location.plan(), command.task);
    if (command.type === 'stop') return { command: 'stop', tasks: [], released: [], live: false };
  }
  if (command.type === 'revert' && !existsSync(location.folder)) await refuseIfDelivered(location, command.task);
  const named = command.type === 'retry' ? command.agent : command.type === 'set' ? command.values.agent : undefined;
  if (named && !isOnCluster(location)) {
    const { plan } = await readRun(location);
    await requireStartable(plan, withFallbacks(plan, String(named)));
  }
  return retryWhileBusy(async (deadline) => {
    const receipt = await sendToEngine(location.locks, command, warn);
    // So that `ashore stop && ashore run` does not meet the old engine's lock.
    while (receipt?.command === 'stop' && Date.now() < deadline && (await isLive(location))) await sleep(20);
    const asker = command.type === 'stop' || command.type === 'adopt' ? command : undefined;
    return receipt ?? withStoppedEngine(location, (engine) => carryOut(engine, command, false), asker);
  });
}
