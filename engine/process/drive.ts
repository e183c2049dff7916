import { readTip } from '../../actors/git/branch/refs.js';
import { runName } from '../../machines/keys.js';
import type { Halt } from '../../machines/values.js';
import type { Lock } from '../../persistence/lock.js';
import { Refusal } from '../../plan/refusal.js';
import { enrol } from '../cluster/membership.js';
import { warningOfRepeats } from '../delivery/finished.js';
import type { Engine } from '../engine.js';
import { type RunLocation, storedPlan } from '../locate/run-location.js';
import { ensureRun } from '../locate/store-plan.js';
import { readStored } from '../observe/stored-run.js';
import { type Status, statusOf } from '../read/status.js';
import { type Flags, RunConfig } from '../runtime/run-config.js';
import { archive } from './archive.js';
import { whoAmI } from './identity.js';
import { Notifier } from './notify.js';
import { type Owner, type OwnerOptions, own, serving, withLock } from './open.js';
import { PlanReloader } from './plan-reloader.js';
import { refusalOf, requireCompatiblePlan, runnablePlan } from './preflight.js';

export interface DriveOptions extends OwnerOptions, Flags {
  fresh?: boolean;
  /** It is here for one command: the plan's `notify` is not run, a `run` waits for it, and functions may be missing. */
  isOneShot?: boolean;
  signal?: AbortSignal;
}

export interface Driven {
  status: Status;
  /** Set if it was stopped, and did not come to an end by itself. */
  halt: Halt | undefined;
}

/** Owns the run, creating it if it is new, and lets `go` move it. */
export async function drive(
  found: RunLocation,
  reread: () => Promise<RunLocation>,
  options: DriveOptions,
  go: (engine: Engine) => Promise<unknown>,
): Promise<Driven> {
  const location = (options.fresh && found.held?.location) || found;
  const plan = await runnablePlan(location, options.fresh, !options.isOneShot);
  const owning = async (lock: Lock) => {
    if (options.fresh) await archive(location, plan);
    // The very plan that the run works from needs no comparing, which spares reading the state twice.
    if (plan !== storedPlan(location.folder) || !location.isUnchanged)
      requireCompatiblePlan(location, plan, readStored(location).view);
    const config = new RunConfig(plan, options);
    const reloader = new PlanReloader(location, config, reread);

    const notifier = options.isOneShot ? undefined : new Notifier(config, location.repository.root);
    const onBatch: OwnerOptions['onBatch'] = (batch, owner) => {
      options.onBatch?.(batch, owner);
      notifier?.hear(batch, owner);
    };
    const work = async (owner: Owner) => {
      const { engine, contexts } = owner;
      const started = engine.machines.run.states.get(runName)?.context.started ?? [];
      await contexts.each(async (ctx) => started.includes(ctx.plan.repo ?? null) && readTip(ctx));
      if (!engine.runPath) engine.records.warn('repeats', warningOfRepeats(location, reloader.plan) ?? null);
      // An engine that only adopts jobs may write nothing for an hour, and its watchers want a first picture.
      onBatch([], owner);
      notifier?.follow(owner);
      // A person who edits a task and then retries it means the edited one.
      const serve = () =>
        serving(
          lock,
          engine,
          (given) => reloader.look(owner, given?.type === 'adopt' ? given : undefined),
          () => reloader.during(owner, () => go(engine)),
        );
      await stoppable(owner, options.signal, serve);
      if (!engine.halt && !engine.gate.signal.aborted) await notifier?.settle(owner);
      return owner;
    };

    let owner: Owner;
    try {
      do {
        const adoption = reloader.advance();
        await ensureRun(reloader.location, reloader.plan);
        await enrol(location);
        owner = await own(reloader.location, reloader.plan, { ...options, config, adoption, onBatch }, work);
      } while (owner.engine.isOutgrown && !owner.engine.halt);
    } catch (error) {
      if (error instanceof Refusal && notifier) {
        const { view } = readStored(location);
        await notifier.end(view, statusOf(view, reloader.plan, { isLive: false }), error);
      }
      throw error;
    }

    const view = owner.model.getSnapshot().context;
    const status = statusOf(view, owner.engine.plan, { isLive: false });
    const isRefused = status.path === 'starting.refused' && status.reason;
    const refusal = isRefused ? refusalOf(isRefused, 'environment') : owner.engine.agentLimits.badLogin;
    if (!owner.engine.halt && (status.state !== 'interrupted' || refusal)) await notifier?.end(view, status, refusal);
    if (refusal) throw refusal;
    if (notifier?.failure) status.warnings.push(notifier.failure);
    return { status, halt: owner.engine.halt };
  };
  return withLock(location, options.isOneShot ? 'errand' : 'long', owning, options.signal);
}

export async function stoppable<Result>(
  { engine, ctx }: Owner,
  signal: AbortSignal | undefined,
  use: () => Promise<Result>,
) {
  const stop = () =>
    engine.stop({
      kind: 'stop',
      by: whoAmI(ctx.git.repository),
      why: typeof signal?.reason === 'string' ? signal.reason : 'aborted',
    });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  return use().finally(() => signal?.removeEventListener('abort', stop));
}
