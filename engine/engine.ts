import type { AnyActorLogic, AnyEventObject, InspectionEvent } from 'xstate';
import { z } from 'zod';
import type { World } from '../actors/world.js';
import { ownerOf, runName } from '../machines/keys.js';
import { standingOf } from '../machines/run/schedule.js';
import type { Halt } from '../machines/values.js';
import { waveContext } from '../machines/wave/context.js';
import { withFixes } from '../machines/wave/fixes.js';
import type { Store } from '../persistence/store.js';
import type { Plan } from '../plan/plan.js';
import { AgentLimits } from './budget/agent-limits.js';
import type { DraftCharges } from './budget/draft-charges.js';
import { SpendTracker } from './budget/spend-tracker.js';
import { TaskDeliveries } from './delivery/task-deliveries.js';
import { actorsOf } from './effects/index.js';
import { withReplacements } from './effects/replacements.js';
import type { Actors } from './embedding.js';
import type { Clock } from './runtime/clock.js';
import { EffectRunner } from './runtime/effect-runner.js';
import { IdleSignal } from './runtime/idle-signal.js';
import { createMachineRegistry, type MachineRegistry } from './runtime/machine-registry.js';
import type { RunConfig } from './runtime/run-config.js';
import { RunRecords } from './runtime/run-records.js';
import { CheckPlanner } from './schedule/check-planner.js';
import { FastLane } from './schedule/fast-lane.js';
import { RunLoop } from './schedule/run-loop.js';
import { Scheduler } from './schedule/scheduler.js';
import { tellWavesOfLandings } from './schedule/wave-landings.js';

export interface EngineOptions {
  config: RunConfig;
  store: Store;
  clock: Clock;
  drafts?: DraftCharges;
  /** `plan` has the run's fix tasks too. */
  world(records: RunRecords, plan: Plan): World;
  /** About how many ms a new worktree costs. */
  worktreeCost?: number;
  /** Actors to use in place of the engine's own, by name. */
  actors?: Actors;
  /** The version of the program's own functions, if it has brought any. */
  functions?: string;
  inspect?(event: InspectionEvent): void;
}

const storedWaves = ({ records }: Store) =>
  [...records.values()].flatMap(({ id, data }) =>
    id.startsWith('wave/') ? (z.object({ context: waveContext }).safeParse(data).data?.context ?? []) : [],
  );

/** The machines of one run, with their actors and their store. It starts nothing until it is told to. */
export class Engine {
  readonly config: RunConfig;
  /** The config's plan, with the fix tasks that waves have added. */
  readonly plan: Plan;
  readonly store: Store;
  readonly clock: Clock;
  readonly world: World;
  readonly records: RunRecords;
  readonly activity: IdleSignal;
  readonly gate: EffectRunner;
  readonly machines: MachineRegistry;
  readonly scheduler: Scheduler;
  readonly checkPlanner: CheckPlanner;
  readonly fastLane: FastLane;
  readonly deliveries: TaskDeliveries;
  readonly meter: SpendTracker;
  readonly agentLimits: AgentLimits;
  readonly runLoop: RunLoop;
  /** Aborts when a setting changes, so that whatever waits for one looks again. */
  changed = new AbortController();
  /** Aborts when nothing else is happening, so that whatever polls takes a last look. */
  lull = new AbortController();
  /** Where the run machine's counter starts. It is past 0 if an earlier record of that machine was lost. */
  firstStep = 0;
  /**
   * The plan has changed, and so this engine has ended. Its owner opens another, which adopts the running jobs
   * as it would after a crash. That way nothing in an engine has to cope with a plan that changes under it.
   */
  isOutgrown = false;
  /** Why it was told to stop. */
  halt: Halt | undefined;

  constructor(options: EngineOptions) {
    ({ config: this.config, store: this.store, clock: this.clock } = options);
    this.plan = withFixes(this.config.plan, storedWaves(this.store));
    const onError = (error: unknown) => this.gate.fail(error);
    let actors: Record<string, AnyActorLogic> | undefined;
    this.records = new RunRecords(this.store);
    this.world = options.world(this.records, this.plan);
    this.activity = new IdleSignal(this.store, this.clock);
    this.gate = new EffectRunner(this.store, this.clock, this.activity);
    this.machines = createMachineRegistry({
      store: this.store,
      provide: (machine) => {
        actors ??= withReplacements(actorsOf(this), this.gate, options.actors);
        return machine.provide({ actors });
      },
      onEmitted: ({ remediation, open }: AnyEventObject) =>
        this.machines.remediation.send(remediation, { type: 'judged', open }),
      onError,
      inspect: options.inspect,
    });
    this.scheduler = new Scheduler(this.plan, this.config, this.machines, this.records, onError, options.worktreeCost);
    this.checkPlanner = new CheckPlanner(this.plan, this.machines, this.world, this.records, options.functions);
    this.fastLane = new FastLane(this, this.plan);
    this.deliveries = new TaskDeliveries(this);
    this.meter = new SpendTracker(this, options.drafts);
    this.agentLimits = new AgentLimits(this);
    this.runLoop = new RunLoop(this);
    tellWavesOfLandings(this.plan, this.machines);
    this.machines.wave.subscribe((_, state) => {
      if (state?.path === 'fixing' && withFixes(this.plan, [state.context]) !== this.plan) this.outgrow();
    });
    this.gate.signal.addEventListener('abort', () => {
      this.scheduler.mode = 'frozen';
    });
  }

  outgrow(): void {
    this.isOutgrown = true;
    this.gate.shut();
  }

  get runPath(): string | undefined {
    return this.machines.run.states.get(runName)?.path;
  }

  reconsider(): void {
    const { changed } = this;
    this.changed = new AbortController();
    changed.abort();
    this.scheduler.revise();
  }

  /** Resolves when a setting changes, when the signal aborts, or when the engine stops. */
  untilChanged(signal: AbortSignal): Promise<void> {
    return this.gate.pause(undefined, signal, this.changed.signal);
  }

  /** Wakes the unfinished machines of these owners all at once, so that the merge queue is whole before it moves. */
  wake(isMeant: (owner: string) => boolean): void {
    for (const family of Object.values(this.machines)) {
      for (const name of family.unfinished()) {
        const path = family.states.get(name)?.path ?? '';
        if (isMeant(ownerOf(name)) && standingOf(path) === 'started') family.wake(name);
      }
    }
    this.scheduler.revise();
  }

  /** Waits for the promise, unless the engine ends first. It throws what ended it. */
  async unlessEnded<Result>(promise: Promise<Result>): Promise<Result | undefined> {
    const { signal } = this.gate;
    const done = new AbortController();
    const ended = new Promise<undefined>((resolve) => {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener('abort', () => resolve(undefined), { signal: done.signal });
    });
    const result = await Promise.race([promise, ended]).finally(() => done.abort());
    if (this.gate.failure) throw this.gate.failure.error;
    return result;
  }

  /** Waits until no machine will move again by itself. It is false if the engine was stopped meanwhile. */
  async rest(): Promise<boolean> {
    await this.unlessEnded(this.activity.rest());
    const lull = this.lull;
    this.lull = new AbortController();
    lull.abort();
    await this.unlessEnded(this.activity.rest());
    return !this.halt && !this.gate.signal.aborted;
  }

  /** Ends the running jobs, keeps their work, and lets every machine come to rest. No attempt is spent. */
  stop(halt: Halt): void {
    this.halt ??= halt;
    if (this.scheduler.mode !== 'frozen') this.scheduler.mode = 'closed';
    this.gate.hurry();
    this.world.stopAll(this.halt);
  }

  /** Lets go. Jobs that still run go on, and the next engine adopts them. */
  async close(): Promise<void> {
    this.gate.shut();
    this.world.close();
    await this.gate.settled();
    await this.clock.tick();
    await this.store.close();
  }
}
