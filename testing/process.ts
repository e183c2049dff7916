import { setImmediate } from 'node:timers/promises';
import type { World } from '../actors/world.js';
import { createEngine, type Engine } from '../engine/engine.js';
import { format } from '../engine/format.js';
import { isSamePlan } from '../engine/locate/stored-plan.js';
import { eventOf, type RunEvent } from '../engine/read/events.js';
import { createReadModel, type View } from '../engine/read/model.js';
import { recover } from '../engine/recovery/recover.js';
import type { RunOptions } from '../engine/run-options.js';
import { never } from '../engine/runtime/effect-runner.js';
import type { Functions } from '../engine/runtime/functions.js';
import { recordEdit } from '../engine/runtime/plan-edits.js';
import type { RunConfig } from '../engine/runtime/run-config.js';
import type { WorldEffects } from '../machines/effects.js';
import type { MachineKind } from '../machines/keys.js';
import type { PathOf } from '../machines/tags.js';
import { createJournal } from '../persistence/journal.js';
import type { StoredRecord } from '../persistence/record.js';
import { openStore } from '../persistence/store.js';
import type { Plan } from '../plan/plan.js';
import { taskOf } from './job-effects.js';
import { Life } from './memory/timeline.js';
import type { Scripts } from './scripts.js';
import type { Surroundings } from './surroundings.js';
import { memoryWorld } from './world.js';

/** `publish` is what moves the base. */
export type CrashEffect = Exclude<keyof WorldEffects, 'runHooks'> | 'runCheck' | 'runStep' | 'publish';

/**
 * Where to crash: once a machine's state is stored, or at an effect. `after` an effect, it has happened and the run has
 * not recorded that. `kind` is `task` by default.
 */
export type CrashPoint = { task?: string } & (
  | { kind?: undefined; path: PathOf<'task'> }
  | { [Kind in MachineKind]: { kind: Kind; path: PathOf<Kind> } }[MachineKind]
  | { before: CrashEffect }
  | { after: CrashEffect }
  | { when(event: RunEvent): boolean }
);

export type OpenEngine = Engine & { view(): View };

export interface ProcessOptions extends Pick<RunOptions, 'actors' | 'inspect'> {
  functions: Functions;
  scripts: Scripts;
  onBatch(batch: StoredRecord[], engine: OpenEngine): void;
}

/** One life of the program. After its crash, nothing that its engines do reaches the surroundings, or returns. */
export class Process {
  readonly life: Life;
  readonly points: CrashPoint[] = [];

  constructor(
    private readonly around: Surroundings,
    private readonly options: ProcessOptions,
  ) {
    this.life = new Life(around.timeline);
    // A write takes no simulated time, so the run goes on while the clock stands still.
    this.life.tick = () => this.#ifAlive(() => setImmediate());
  }

  crash(): void {
    if (this.life.isOver) return;
    this.life.end();
    this.around.activity++;
    // A batch may be on the disk, and not yet in the engine's view.
    this.around.view = undefined;
    this.around.jobs.loseFunctions();
  }

  async #ifAlive<Result>(act: () => Promise<Result>): Promise<Result> {
    if (this.life.isOver) return never();
    this.around.activity++;
    const result = await act();
    this.around.activity++;
    return this.life.isOver ? never() : result;
  }

  #crashIf(task: string | null, isMeant: (point: CrashPoint) => boolean): void {
    if (this.points.some((point) => (point.task ?? task) === task && isMeant(point))) this.crash();
  }

  #fenced(world: World): World {
    return new Proxy(world, {
      get: (_, name) => {
        const own: unknown = Reflect.get(world, name);
        // These answer at once, and change nothing in memory.
        if (
          typeof own !== 'function' ||
          ['spendingOf', 'setCeiling', 'forfeitsOf', 'digestOfHidden'].includes(String(name))
        )
          return own;
        return (...given: unknown[]) => {
          const task = taskOf(String(Object(given[0]).key));
          this.#crashIf(task, (point) => 'before' in point && point.before === name);
          return this.#ifAlive(async () => {
            const result = await own(...given);
            this.#crashIf(task, (point) => 'after' in point && point.after === name);
            return result;
          });
        };
      },
    });
  }

  #hear(batch: StoredRecord[]): void {
    for (const event of this.points.length > 0 ? batch.flatMap((record) => eventOf(record) ?? []) : [])
      this.#crashIf(event.task, (point) =>
        'when' in point
          ? point.when(event)
          : 'path' in point && point.path === event.path && (point.kind ?? 'task') === event.kind,
      );
  }

  /** Makes this plan the version that the run works from. What changed is journalled first. */
  async storePlan(engine: Engine, plan: Plan): Promise<void> {
    const before = this.around.plan;
    if (before && !isSamePlan(before, plan)) recordEdit(engine, before, plan);
    await this.#ifAlive(() => engine.store.flushed());
    this.around.plan = plan;
  }

  /** Opens the store and an engine, and recovers. */
  async open(config: RunConfig): Promise<OpenEngine> {
    const { around, life } = this;
    const { functions, scripts, actors, inspect, onBatch } = this.options;
    const { disk } = around;
    const fenced = {
      ...disk,
      append: (name: string, bytes: Buffer) => this.#ifAlive(() => disk.append(name, bytes)),
      replace: (name: string, bytes: Buffer) => this.#ifAlive(() => disk.replace(name, bytes)),
      truncate: (name: string, size: number) => this.#ifAlive(() => disk.truncate(name, size)),
    };
    if (!around.plan) await createJournal(fenced, format);
    const store = await openStore(fenced, format, life);
    const onActivity = () => void around.activity++;
    const core = createEngine({
      ...{ config, store, actors, inspect, functions, clock: life, kept: () => around.kept },
      world: (parts) =>
        this.#fenced(memoryWorld(around, { functions, scripts, onActivity }, { ...parts, config, clock: life })),
    });
    const model = createReadModel(store.records.values());
    const engine = { ...core, view: () => model.getSnapshot().context };
    around.view = engine.view;
    store.subscribe((records) => {
      model.trigger.stored({ records });
      onBatch(records, engine);
      this.#hear(records);
    });
    await recover(engine, () => this.storePlan(engine, config.written));
    return engine;
  }
}
