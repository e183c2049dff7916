import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTip } from '../../actors/git/branch.js';
import { preflight } from '../../actors/git/preflight.js';
import type { Halt, Reason } from '../../machines/values.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import type { Command, Receipt } from '../commands.js';
import type { Engine } from '../core/engine.js';
import type { View } from '../read/model.js';
import { type Status, statusOf } from '../read/status.js';
import { requireTask } from '../unknown-task.js';
import { archive } from './archive.js';
import { sendToEngine } from './channel.js';
import { mismatchOf, usablePlan } from './continuity.js';
import { adoptPlan, decideChecked, type Owner, type OwnerOptions, own, serving, withLock } from './owner.js';
import { type Place, storedPlan } from './place.js';
import { readStored } from './reader.js';
import { onlookerSite } from './site.js';

export const refusalOf = ({ message, remedy, evidence }: Reason, kind: Refusal['kind'] = 'plan') =>
  new Refusal(kind, [`${message[0]?.toUpperCase()}${message.slice(1)}.`, evidence].filter(Boolean).join('\n'), remedy);

const hasBranch = ({ run }: View) => run !== undefined && !run.path.startsWith('starting');

/** The plan, if it and the repository are fit to run. It creates nothing. */
export async function runnablePlan(place: Place): Promise<Plan> {
  const plan = await place.plan();
  const agentless = tasksWithoutAgent(plan);
  if (agentless.length > 0) {
    throw new Refusal(
      'plan',
      `No agent is named for ${listed(agentless)}.`,
      'Set "agent" at the top of the plan, or on each task.',
    );
  }
  await preflight(onlookerSite(place, plan), !existsSync(place.folder));
  return plan;
}

export function requireContinuity(place: Place, plan: Plan, view: View): void {
  const mismatch = mismatchOf(place, plan, storedPlan(place.folder), view);
  if (mismatch) throw refusalOf(mismatch);
}

export interface DriveOptions extends OwnerOptions {
  fresh?: boolean;
  signal?: AbortSignal;
}

export interface Driven {
  status: Status;
  /** Set if it was stopped, and did not come to an end by itself. */
  halt: Halt | undefined;
}

/** Owns the run, creating it if it is new, and lets `go` move it. */
export async function drive(
  place: Place,
  options: DriveOptions,
  go: (engine: Engine) => Promise<unknown>,
): Promise<Driven> {
  const plan = await runnablePlan(place);
  return withLock(place, 'long', async (lock) => {
    if (options.fresh) await archive(place, plan);
    requireContinuity(place, plan, readStored(place).view);
    await adoptPlan(place, plan);

    const owner = await own(place, plan, options, async (owner) => {
      const { engine, model, site } = owner;
      if (hasBranch(model.getSnapshot().context)) await readTip(site);
      // An engine that only adopts jobs may write nothing for an hour, and its watchers want a first picture.
      options.onBatch?.([], owner);
      const { signal } = options;
      const stop = () =>
        engine.stop({
          kind: 'stop',
          by: whoAmI(),
          why: typeof signal?.reason === 'string' ? signal.reason : 'aborted',
        });
      if (signal?.aborted) stop();
      signal?.addEventListener('abort', stop);
      await serving(lock, engine, () => go(engine)).finally(() => signal?.removeEventListener('abort', stop));
      return owner;
    });

    const status = statusOf(owner.model.getSnapshot().context, plan, { isLive: false });
    if (status.path === 'starting.refused' && status.reason) throw refusalOf(status.reason, 'environment');
    return { status, halt: owner.engine.halt };
  });
}

export function whoAmI(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `user ${process.getuid?.()}`;
  }
}

/** Owns a run that has no live engine, for as long as `use` takes. It starts no job. */
export function ownBriefly<Result>(place: Place, use: (owner: Owner) => Promise<Result>): Promise<Result> {
  return withLock(place, 'brief', async () => {
    const { plan, isNew } = await usablePlan(place, readStored(place).view, false);
    if (isNew) await adoptPlan(place, plan);
    return own(place, plan, {}, async (owner) => {
      owner.engine.stop({ kind: 'stop', by: whoAmI(), why: 'no engine is running' });
      const result = await use(owner);
      await owner.engine.rest();
      return result;
    });
  });
}

/** Gives a command to the live engine, or with none applies it here. */
export async function deliver(place: Place, command: Command): Promise<Receipt> {
  if (!existsSync(place.folder) && !existsSync(place.locks)) {
    if ('task' in command && command.task !== undefined) requireTask(await place.plan(), command.task);
    if (command.type === 'stop') return { command: 'stop', tasks: [], released: [], live: false };
  }
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    const receipt = await sendToEngine(place.locks, command);
    if (receipt) return receipt;
    try {
      return await ownBriefly(place, ({ engine }) => decideChecked(engine, command, false));
    } catch (error) {
      // An engine that is starting or ending holds the lock, and takes no commands.
      if (!(error instanceof Refusal && error.kind === 'busy') || Date.now() > deadline) throw error;
    }
  }
}
