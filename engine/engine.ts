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
import { Clearing } from './budget/agent-limits.js';
import type { DraftCharges } from './budget/draft-charges.js';
import { Meter } from './budget/spend-tracker.js';
import { Deliveries } from './delivery/task-deliveries.js';
import { actorsOf } from './effects/index.js';
import { withReplacements } from './effects/replacements.js';
import type { Actors } from './embedding.js';
import type { Clock } from './runtime/clock.js';
import { Gate } from './runtime/effect-runner.js';
import { Activity } from './runtime/idle-signal.js';
import { createFleet, type Fleet } from './runtime/machine-registry.js';
import type { RunConfig } from './runtime/run-config.js';
import { Papers } from './runtime/run-records.js';
import { Checklists } from './schedule/check-planner.js';
import { FastLane } from './schedule/fast-lane.js';
import { Course } from './schedule/run-loop.js';
import { Dispatcher } from './schedule/scheduler.js';
import { tellWavesOfLandings } from './schedule/wave-landings.js';

export interface EngineOptions {
  config: RunConfig;
  store: Store;
  clock: Clock;
  drafts?: DraftCharges;
  /** `plan` has the run's fix tasks too. */
  world(papers: Papers, plan: Plan): World;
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
  readonly papers: Papers;
  readonly activity: Activity;
  readonly gate: Gate;
  readonly fleet: Fleet;
  readonly dispatcher: Dispatcher;
  readonly checklists: Checklists;
  readonly fastLane: FastLane;
  readonly deliveries: Deliveries;
  readonly meter: Meter;
  readonly clearing: Clearing;
  readonly course: Course;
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
    this.papers = new Papers(this.store);
    this.world = options.world(this.papers, this.plan);
    this.activity = new Activity(this.store, this.clock);
    this.gate = new Gate(this.store, this.clock, this.activity);
    this.fleet = createFleet({
      store: this.store,
      provide: (machine) => {
        actors ??= withReplacements(actorsOf(this), this.gate, options.actors);
        return machine.provide({ actors });
      },
      onEmitted: ({ remediation, open }: AnyEventObject) =>
        this.fleet.remediation.send(remediation, { type: 'judged', open }),
      onError,
      inspect: options.inspect,
    });
    this.dispatcher = new Dispatcher(this.plan, this.config, this.fleet, this.papers, onError, options.worktreeCost);
    this.checklists = new Checklists(this.plan, this.fleet, this.world, this.papers, options.functions);
    this.fastLane = new FastLane(this, this.plan);
    this.deliveries = new Deliveries(this);
    this.meter = new Meter(this, options.drafts);
    this.clearing = new Clearing(this);
    this.course = new Course(this);
    tellWavesOfLandings(this.plan, this.fleet);
    this.fleet.wave.subscribe((_, state) => {
      if (state?.path === 'fixing' && withFixes(this.plan, [state.context]) !== this.plan) this.outgrow();
    });
    this.gate.signal.addEventListener('abort', () => {
      this.dispatcher.mode = 'frozen';
    });
  }

  outgrow(): void {
    this.isOutgrown = true;
    this.gate.shut();
  }

  get runPath(): string | undefined {
    return this.fleet.run.states.get(runName)?.path;
  }

  reconsider(): void {
    const { changed } = this;
    this.changed = new AbortController();
    changed.abort();
    this.dispatcher.revise();
  }

  /** Resolves when a setting changes, when the signal aborts, or when the engine stops. */
  untilChanged(signal: AbortSignal): Promise<void> {
    return this.gate.pause(undefined, signal, this.changed.signal);
  }

  /** Wakes the unfinished machines of these owners all at once, so that the merge queue is whole before it moves. */
  wake(isMeant: (owner: string) => boolean): void {
    for (const family of Object.values(this.fleet)) {
      for (const name of family.unfinished()) {
        const path = family.states.get(name)?.path ?? '';
        if (isMeant(ownerOf(name)) && standingOf(path) === 'started') family.wake(name);
      }
    }
    this.dispatcher.revise();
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
    if (this.dispatcher.mode !== 'frozen') this.dispatcher.mode = 'closed';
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
