import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireInstalled } from '../../actors/agents/installed.js';
import { withFallbacks } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import { isOnCluster } from '../cluster/membership.js';
import type { Command, Receipt } from '../commands.js';
import { requireOwner } from '../unknown-task.js';
import { sendToEngine, type Warn } from './channel.js';
import { usablePlan } from './continuity.js';
import { adoptPlan, decideChecked, type Owner, own, withLock } from './owner.js';
import type { Place } from './place.js';
import { isLive, readRun, readStored } from './reader.js';

export function whoAmI(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `user ${process.getuid?.()}`;
  }
}

/** Owns a run that has no live engine, for as long as `use` takes. It starts no job. */
export function ownBriefly<Result>(
  place: Place,
  use: (owner: Owner) => Promise<Result>,
  { by = whoAmI(), why = 'no engine is running' }: { by?: string; why?: string } = {},
): Promise<Result> {
  return withLock(place, 'brief', async () => {
    const { plan, isNew } = await usablePlan(place, readStored(place).view, false);
    if (isNew) await adoptPlan(place, plan);
    return own(place, plan, {}, async (owner) => {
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

/** Gives a command to the live engine, or with none applies it here. */
export async function deliver(place: Place, command: Command, warn: Warn): Promise<Receipt> {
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
    const asker = command.type === 'stop' ? command : undefined;
    return receipt ?? ownBriefly(place, ({ engine }) => decideChecked(engine, command, false), asker);
  });
}
