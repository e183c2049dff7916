import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireInstalled } from '../../actors/agents/installed.js';
import { readTip } from '../../actors/git/branch.js';
import { preflight } from '../../actors/git/preflight.js';
import type { Halt, Reason } from '../../machines/values.js';
import { agentsOf, withFallbacks } from '../../plan/agents.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import type { Command, Receipt } from '../commands.js';
import type { Engine } from '../core/engine.js';
import { eventOf } from '../read/events.js';
import type { View } from '../read/model.js';
import { type Status, statusOf } from '../read/status.js';
import { requireOwner } from '../unknown-task.js';
import { archive } from './archive.js';
import { sendToEngine } from './channel.js';
import { mismatchOf, usablePlan } from './continuity.js';
import { Notifier } from './notify.js';
import { adoptPlan, decideChecked, type Owner, type OwnerOptions, own, serving, withLock } from './owner.js';
import { type Place, storedPlan } from './place.js';
import { readRun, readStored } from './reader.js';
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
  requireInstalled(agentsOf(plan, plan.tasks));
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

    const notifier = plan.notify === undefined ? undefined : new Notifier(plan.notify, place.repository.root);
    const onBatch: OwnerOptions['onBatch'] = (batch, owner) => {
      options.onBatch?.(batch, owner);
      notifier?.consider(
        batch.flatMap((record) => eventOf(record) ?? []),
        () => statusNow(owner, true),
      );
    };
    const open = () =>
      own(place, plan, { ...options, onBatch }, async (owner) => {
        if (hasBranch(owner.model.getSnapshot().context)) await readTip(owner.site);
        // An engine that only adopts jobs may write nothing for an hour, and its watchers want a first picture.
        onBatch([], owner);
        await stoppable(owner.engine, options.signal, () => serving(lock, owner.engine, () => go(owner.engine)));
        return owner;
      }).catch(async (error) => {
        if (error instanceof Refusal)
          await notifier?.end(statusOf(readStored(place).view, plan, { isLive: false }), error);
        throw error;
      });
    let owner = await open();
    while (owner.engine.isOutgrown && !owner.engine.halt) owner = await open();

    const status = statusNow(owner, false);
    const isRefused = status.path === 'starting.refused' && status.reason;
    const refusal = isRefused ? refusalOf(isRefused, 'environment') : owner.engine.clearing.badLogin;
    if (!owner.engine.halt && (status.state !== 'interrupted' || refusal)) await notifier?.end(status, refusal);
    if (refusal) throw refusal;
    if (notifier?.failure) status.warnings.push(notifier.failure);
    return { status, halt: owner.engine.halt };
  });
}

const statusNow = ({ model, engine }: Owner, isLive: boolean) =>
  statusOf(model.getSnapshot().context, engine.plan, { isLive });

async function stoppable(engine: Engine, signal: AbortSignal | undefined, use: () => Promise<unknown>): Promise<void> {
  const stop = () =>
    engine.stop({ kind: 'stop', by: whoAmI(), why: typeof signal?.reason === 'string' ? signal.reason : 'aborted' });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  await use().finally(() => signal?.removeEventListener('abort', stop));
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

/** Gives a command to the live engine, or with none applies it here. */
export async function deliver(place: Place, command: Command): Promise<Receipt> {
  if (!existsSync(place.folder) && !existsSync(place.locks)) {
    if ('task' in command && command.task !== undefined) requireOwner(await place.plan(), command.task);
    if (command.type === 'stop') return { command: 'stop', tasks: [], released: [], live: false };
  }
  const named = command.type === 'retry' ? command.agent : command.type === 'set' ? command.values.agent : undefined;
  if (named) requireInstalled(withFallbacks((await readRun(place)).plan, String(named)));
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    const receipt = await sendToEngine(place.locks, command);
    if (receipt) return receipt;
    try {
      const asker = command.type === 'stop' ? command : undefined;
      return await ownBriefly(place, ({ engine }) => decideChecked(engine, command, false), asker);
    } catch (error) {
      // An engine that is starting or ending holds the lock, and takes no commands.
      if (!(error instanceof Refusal && error.kind === 'busy') || Date.now() > deadline) throw error;
    }
  }
}
