import { existsSync } from 'node:fs';
import { readTip } from '../../actors/git/branch/refs.js';
import { runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { Halt } from '../../machines/values.js';
import type { Lock } from '../../persistence/lock.js';
import { Refusal } from '../../plan/refusal.js';
import { repeats } from '../../plan/repeat.js';
import { busy } from '../busy.js';
import { enrol } from '../cluster/membership.js';
import { carryOut } from '../commands/carry-out.js';
import { command, type Receipt } from '../commands/schema.js';
import { mismatchOf } from '../locate/plan-compatibility.js';
import type { PlanOptions } from '../locate/plan-file.js';
import { asFresh, type RunLocation } from '../locate/run-location.js';
import { storedPlan } from '../locate/stored-plan.js';
import { showDone } from '../observe/show-done.js';
import { readRun, readStored } from '../observe/stored-run.js';
import { eventOf } from '../read/events.js';
import { type Status, statusOf } from '../read/status.js';
import { nothingToDo } from '../report/nothing-to-do.js';
import { type Flags, RunConfig } from '../runtime/run-config.js';
import { requireHooksPass } from '../setup/try-hooks.js';
import { archive } from './archive.js';
import { answerOn } from './command-socket.js';
import { refusalAtEnd } from './end-refusal.js';
import { stopOnAbort } from './identity.js';
import { withLock } from './lock.js';
import { Notifier } from './notify.js';
import { type OpenEngine, type OpenOptions, withEngine } from './open.js';
import { PlanReloader } from './plan-reloader.js';
import { requireCompatiblePlan, runnablePlan } from './preflight.js';
import { editRequest } from './store-edits.js';
import { ensureRun } from './store-plan.js';
import { requireUnattended } from './unattended.js';

export interface DriveOptions extends OpenOptions, Flags, Pick<PlanOptions, 'agent'> {
  fresh?: boolean;
  /** The engine serves one command: the plan's `notify` is not run, a `run` waits for it, and functions may be missing. */
  isOneShot?: boolean;
  signal?: AbortSignal;
}

/** Takes commands over the lock's socket while `use` runs, and answers the last of them before it returns. */
async function takeCommands(
  lock: Lock,
  engine: OpenEngine,
  reloader: PlanReloader,
  options: PlanOptions,
  use: () => Promise<void>,
) {
  const open = new Set<Promise<unknown>>();
  let isServing = true;
  lock.onConnection((socket) =>
    answerOn(socket, async (given) => {
      const [{ data }, { data: edits }] = [command.safeParse(given), editRequest.safeParse(given)];
      // A person who edits a task and then retries it means the edited one.
      if (isServing && !edits) await reloader.prepareFor(engine, data);
      if (!isServing || engine.lifecycle.is('ended')) throw busy('The engine is ending.');
      const answering = edits
        ? reloader
            .edit(engine, edits, options)
            .then((live): Receipt => ({ command: 'adopt', tasks: [], released: [], live }))
        : carryOut(engine, given, true);
      open.add(answering);
      return answering.finally(() => open.delete(answering));
    }),
  );
  try {
    await use();
  } finally {
    isServing = false;
    await Promise.allSettled(open);
  }
}

/** A run that was started for nothing would stay at today's base, and next week's task would build on that. */
async function withNothingToDo(location: RunLocation): Promise<Status | undefined> {
  if (existsSync(location.folder)) return undefined;
  const plan = await location.plan();
  if (plan.source || plan.tasks.some((task) => repeats(plan, task))) return undefined;
  const { view, circumstances } = await readRun(location);
  const status = statusOf(view, plan, circumstances);
  if (status.state !== 'done') return undefined;
  await new Notifier(new RunConfig(plan), location.repository.root).end(view, status);
  return { ...status, warnings: status.warnings.concat(nothingToDo(status) ?? []) };
}

/** Locks the run, creates it if it is new, and lets `go` move it. `halt` is set if someone stopped the engine. */
export async function drive(
  found: RunLocation,
  reread: () => Promise<RunLocation>,
  options: DriveOptions,
  go: (engine: OpenEngine) => Promise<unknown>,
): Promise<{ status: Status; halt: Halt | undefined }> {
  const location = options.fresh ? asFresh(found) : found;
  const idle = !options.fresh && !options.isOneShot && !options.watch && (await withNothingToDo(location));
  if (idle) return { status: idle, halt: undefined };
  const plan = await runnablePlan(location, options.fresh, !options.isOneShot);
  const whileLocked = async (lock: Lock) => {
    if (options.fresh) await archive(location, plan);
    // If this is the stored plan itself, skip the comparison, which would read the state a second time.
    if (plan !== storedPlan(location.folder) || !location.isUnchanged) {
      const { view } = readStored(location);
      if (mismatchOf(location, plan, storedPlan(location.folder), view)) await showDone(location, plan, view);
      requireCompatiblePlan(location, plan, view);
    }
    const storeTrials = await requireHooksPass(location, plan, options);
    const config = new RunConfig(plan, options);
    if (!options.isOneShot) await requireUnattended(location, plan, config);
    const notifier = options.isOneShot ? undefined : new Notifier(config, location.repository.root);
    let hasWorked = false;
    const onBatch: OpenOptions['onBatch'] = (batch, engine) => {
      hasWorked ||= batch.some((record) => is(eventOf(record), 'allocating'));
      options.onBatch?.(batch, engine);
      notifier?.hear(batch, engine);
    };
    const reloader = new PlanReloader(location, config, reread, (engine) => onBatch([], engine));
    const work = async (engine: OpenEngine) => {
      const run = engine.machines.run.contextOf(runName);
      await engine.contexts.each(async (ctx) => run?.started.includes(ctx.plan.repo ?? null) && readTip(ctx));
      // An engine that only reattaches to jobs may write nothing for an hour, and its watchers want a first picture.
      onBatch([], engine);
      notifier?.follow(engine);
      await stopOnAbort(engine, location, options.signal, () =>
        takeCommands(lock, engine, reloader, options, () => reloader.during(engine, () => go(engine))),
      );
      if (!engine.lifecycle.is('stopping')) await notifier?.settle(engine);
      return engine;
    };

    let engine: OpenEngine;
    try {
      do {
        const adoption = reloader.advance();
        await ensureRun(reloader.location, config.written);
        await enrol(location);
        storeTrials();
        engine = await withEngine(reloader.location, config.written, { ...options, config, adoption, onBatch }, work);
      } while (engine.lifecycle.is('reloading'));
    } catch (error) {
      if (error instanceof Refusal && notifier) {
        const { view } = readStored(location);
        await notifier.end(view, statusOf(view, config.plan, { isLive: false }), error);
      }
      throw error;
    }

    const [view, { halt }] = [engine.view(), engine.lifecycle];
    const status = statusOf(view, config.plan, { isLive: false });
    const refusal = refusalAtEnd(engine, status);
    if (!halt && (status.state !== 'interrupted' || refusal)) await notifier?.end(view, status, refusal);
    if (refusal) throw refusal;
    const notice = notifier && !hasWorked && !plan.source && !config.watches && nothingToDo(status);
    if (notice) status.warnings.push(notice);
    if (notifier?.failure) status.warnings.push(notifier.failure);
    return { status, halt };
  };
  return withLock(location, options.isOneShot ? 'errand' : 'long', whileLocked, options.signal);
}
