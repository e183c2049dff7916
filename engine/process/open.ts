import { z } from 'zod';
import type { JobRunner } from '../../actors/jobs/runner.js';
import type { RepoContext } from '../../actors/repo-context.js';
import type { RepoContexts } from '../../actors/repo-contexts.js';
import { worktreeCost } from '../../actors/workspaces/cost.js';
import { realWorld } from '../../actors/world.js';
import { present } from '../../machines/effects.js';
import { errorCode } from '../../persistence/disk.js';
import { type Lock, type Tenure, takeLock } from '../../persistence/lock.js';
import type { StoredRecord } from '../../persistence/record.js';
import { openStore } from '../../persistence/store.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { DraftCharges } from '../budget/draft-charges.js';
import { decide } from '../commands/carry-out.js';
import type { Command } from '../commands/schema.js';
import { command, type Receipt } from '../commands/schema.js';
import { Engine, type EngineOptions } from '../engine.js';
import { format } from '../format.js';
import { diskOf } from '../locate/custom-store.js';
import { versionOf } from '../locate/functions.js';
import { requireFreeName } from '../locate/name-conflicts.js';
import { contextsOf, type Notes } from '../locate/repo-contexts.js';
import { partsOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { linkRunName } from '../locate/run-name-links.js';
import { adoptPlan, ensureRun } from '../locate/store-plan.js';
import { refuseIfNewer } from '../observe/stored-run.js';
import { createReadModel, type ReadModel } from '../read/model.js';
import { haltChangedTasks, loadSnapshots, recover } from '../recovery/recover.js';
import { systemClock } from '../runtime/clock.js';
import { RunConfig } from '../runtime/run-config.js';
import { begunArchiving } from './archiving.js';
import { answer } from './command-socket.js';

export interface OwnerOptions extends Pick<EngineOptions, 'actors' | 'inspect'> {
  config?: RunConfig;
  /** Set if the plan is to become the version that the run works from. `by` is whoever asked for a held one. */
  adoption?: { by?: string };
  runner?: JobRunner;
  /** Hears of each durable batch. */
  onBatch?(batch: StoredRecord[], owner: Owner): void;
}

/** The one process that may write to a run. */
export interface Owner {
  engine: Engine;
  /** The home repository's. */
  ctx: RepoContext;
  contexts: RepoContexts;
  model: ReadModel;
}

/** The folders of the runs whose locks this process holds. */
const heldHere = new Set<string>();

export async function withLock<Result>(
  location: RunLocation,
  tenure: Tenure,
  use: (lock: Lock) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  try {
    const lock = await takeLock(location.locks, tenure, undefined, signal);
    if (!lock && heldHere.has(location.folder))
      throw new Refusal(
        'busy',
        `This process is running "${location.name}" already.`,
        'Await that call first, or end it with close().',
      );
    if (!lock)
      throw new Refusal(
        'busy',
        `Another process is running "${location.name}".`,
        'Watch it: ashore status    Stop it: ashore stop',
      );
    heldHere.add(location.folder);
    try {
      if (begunArchiving(location)) await (await import('./archive.js')).completeArchiving(location);
      return await use(lock);
    } finally {
      heldHere.delete(location.folder);
      await lock.release();
    }
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS', 'EACCES', 'EIO'].includes(String(errorCode(error)))) throw error;
    const remedy = 'Nothing is lost. Make room on the disk, or make it writable, then: ashore run';
    throw new Refusal(
      'environment',
      `The run's state cannot be written to ${location.folder}: ${messageOf(error)}`,
      remedy,
    );
  }
}

/** Opens the run's store and machines for as long as `use` takes. The caller holds the lock. */
export async function own<Result>(
  location: RunLocation,
  plan: Plan,
  options: OwnerOptions,
  use: (owner: Owner) => Promise<Result>,
): Promise<Result> {
  if (options.adoption) await ensureRun(location, plan);
  const parts = await partsOf(location, plan);
  for (const part of parts.slice(1)) {
    await requireFreeName(part);
    linkRunName(part.location);
  }
  const store = await openStore(diskOf(location), format, systemClock).catch((error) => refuseIfNewer(location, error));
  let contexts: RepoContexts | undefined;
  const engine: Engine = new Engine({
    ...options,
    config: options.config ?? new RunConfig(plan),
    store,
    clock: systemClock,
    functions: versionOf(location),
    drafts: new DraftCharges(location.folder),
    // The jobs of a program's own actors are not timed.
    worktreeCost: options.actors ? 0 : Math.max(...parts.map((part) => worktreeCost(part.location.repository))),
    world(records, grown) {
      const notes: Notes = {
        expectedTipIn: (repo) => records.expectedTipIn(repo),
        landedAs: (task) => engine.machines.task.states.get(task)?.context.commit ?? undefined,
        warn: (about, message) => records.warn(about, message),
      };
      contexts = contextsOf(location, parts, grown, notes, options.runner ?? location.runner);
      return realWorld(contexts, location.folder);
    },
  });
  const owner = { engine, ctx: present(contexts).home, contexts: present(contexts), model: createReadModel() };
  owner.model.trigger.stored({ records: store.records.values() });
  store.subscribe((records) => {
    owner.model.trigger.stored({ records });
    options.onBatch?.(records, owner);
  });

  let result: Result;
  try {
    const loaded = loadSnapshots(engine);
    if (options.adoption) await adoptPlan(location, engine, options.adoption.by);
    await recover(engine, loaded);
    engine.meter.takeDrafts();
    haltChangedTasks(engine);
    result = await use(owner);
  } catch (error) {
    await engine.close().catch(() => {});
    throw error;
  }
  await engine.close();
  return result;
}

export async function decideChecked(engine: Engine, given: unknown, live: boolean): Promise<Receipt> {
  const { data, error } = command.safeParse(given);
  if (!data)
    throw new Refusal('usage', `That command cannot be carried out: ${z.prettifyError(error)}`, 'See: ashore --help');
  return { ...(await decide(engine, data)), live };
}

/** Takes commands over the lock's socket while `use` runs, and answers the last of them before it returns. */
export async function serving<Result>(
  lock: Lock,
  engine: Engine,
  beforeCommand: (given: Command | undefined) => Promise<void>,
  use: () => Promise<Result>,
): Promise<Result> {
  const open = new Set<Promise<unknown>>();
  let isServing = true;
  lock.onConnection((socket) =>
    answer(socket, async (given) => {
      if (isServing) await beforeCommand(command.safeParse(given).data);
      if (!isServing || engine.gate.signal.aborted)
        throw new Refusal('busy', 'The engine is ending.', 'Give the command again.');
      const deciding = decideChecked(engine, given, true);
      open.add(deciding);
      return deciding.finally(() => open.delete(deciding));
    }),
  );
  try {
    return await use();
  } finally {
    isServing = false;
    await Promise.allSettled(open);
  }
}
