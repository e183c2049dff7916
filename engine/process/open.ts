import type { RepoContexts } from '../../actors/repo-contexts.js';
import { worktreeCost } from '../../actors/workspaces/cost.js';
import { realWorld } from '../../actors/world.js';
import { present } from '../../machines/present.js';
import type { StoredRecord } from '../../persistence/record.js';
import { openStore } from '../../persistence/store.js';
import type { Plan } from '../../plan/plan.js';
import { DraftCharges } from '../budget/draft-charges.js';
import { earlierChargesOf } from '../budget/earlier-charges.js';
import { createEngine, type Engine, type EngineOptions } from '../engine.js';
import { format } from '../format.js';
import { addedTasksIn } from '../locate/added-tasks.js';
import { diskOf } from '../locate/custom-store.js';
import { requireFreeName } from '../locate/name-conflicts.js';
import { contextsOf } from '../locate/repo-contexts.js';
import { partsOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { linkRunName } from '../locate/run-name-links.js';
import { JournalCursor, refuseIfNewer } from '../observe/journal-cursor.js';
import { type Ledger, ledgersOf } from '../past/ledger.js';
import { createReadModel, type View } from '../read/model.js';
import type { Report } from '../read/report-schema.js';
import { statusOf } from '../read/status.js';
import { recover } from '../recovery/recover.js';
import { systemClock } from '../runtime/clock.js';
import { removePassedJobs } from '../runtime/job-removal.js';
import { notesOf } from '../runtime/notes.js';
import { RunConfig } from '../runtime/run-config.js';
import { ensureRun, storePlan } from './store-plan.js';

export interface OpenOptions extends Pick<EngineOptions, 'actors' | 'inspect'> {
  config?: RunConfig;
  /** Set if the plan is to become the version that the run works from. `by` is whoever asked for a held version. */
  adoption?: { by?: string };
  /** Hears of each batch once it is on disk. */
  onBatch?(batch: StoredRecord[], engine: OpenEngine): void;
}

/** An engine on real repositories. `view` returns the read model of what is on disk. */
export type OpenEngine = Engine & { contexts: RepoContexts; view(): View };

/** Opens the run's store and engine, recovers, and closes them after `use`. The caller holds the lock. */
export async function withEngine<Result>(
  location: RunLocation,
  plan: Plan,
  { config = new RunConfig(plan), adoption, actors, inspect, onBatch }: OpenOptions,
  use: (engine: OpenEngine) => Promise<Result>,
): Promise<Result> {
  if (adoption) await ensureRun(location, plan);
  const parts = await partsOf(location, plan);
  for (const part of parts.slice(1)) {
    await requireFreeName(part);
    linkRunName(part.location);
  }
  const store = await openStore(diskOf(location), format, systemClock).catch((error) => refuseIfNewer(location, error));
  let contexts: RepoContexts | undefined;
  let known: Ledger[] | undefined;
  const ledgers = () => (known ??= ledgersOf(location));
  const earlier = earlierChargesOf(location, ledgers);
  const core = createEngine({
    config,
    store,
    actors,
    inspect,
    clock: systemClock,
    functions: location.functions,
    kept: () => addedTasksIn(location.folder),
    earlier,
    drafts: new DraftCharges(location.folder),
    past: { isFresh: location.origin.isFresh === true, ledgers },
    async report(): Promise<Report> {
      const view = model.getSnapshot().context;
      const status = statusOf(view, config.plan, { isLive: false });
      const tasks = status.tasks.filter(({ delivered }) => !delivered);
      const history = new JournalCursor(location).upTo(view.seq);
      return (await import('../read/report.js')).reportOf({ ...status, tasks }, view, history);
    },
    // The jobs of a program's own actors are not timed.
    worktreeCost: actors ? 0 : Math.max(...parts.map((part) => worktreeCost(part.location.repository))),
    world(uses) {
      contexts = contextsOf(location, parts, config, location.runner, notesOf(uses));
      return realWorld(contexts, location.folder);
    },
  });
  const model = createReadModel(store.records.values(), earlier);
  const engine = { ...core, contexts: present(contexts), view: () => model.getSnapshot().context };
  removePassedJobs(store, engine.contexts.home.jobs);
  store.subscribe((records) => {
    model.trigger.stored({ records });
    onBatch?.(records, engine);
  });

  let result: Result;
  try {
    await recover(engine, adoption && (() => storePlan(location, engine, plan, adoption.by)));
    result = await use(engine);
  } catch (error) {
    await engine.close().catch(() => {});
    throw error;
  }
  await engine.close();
  return result;
}
