import type { AnyActorLogic, InspectionEvent } from 'xstate';
import type { World } from '../actors/world.js';
import { is } from '../machines/tags.js';
import { roundOf } from '../machines/task/follow-up.js';
import { syncOf } from '../machines/task/sync.js';
import type { Store } from '../persistence/store.js';
import type { KeptTask } from '../plan/added.js';
import { AgentLimits } from './budget/agent-limits.js';
import type { DatedCharge } from './budget/caps.js';
import type { DraftCharges } from './budget/draft-charges.js';
import { SpendTracker } from './budget/spend-tracker.js';
import { BaseFollower } from './delivery/base-follower.js';
import { Finisher } from './delivery/finisher.js';
import { FollowUps } from './delivery/follow-ups.js';
import { Outages } from './delivery/outages.js';
import type { Past } from './delivery/settle.js';
import { TaskDeliveries } from './delivery/task-deliveries.js';
import { actorsOf } from './effects/index.js';
import type { Actors } from './embedding.js';
import type { Report } from './read/report-schema.js';
import type { Clock } from './runtime/clock.js';
import { EffectRunner } from './runtime/effect-runner.js';
import type { Functions } from './runtime/functions.js';
import { IdleSignal } from './runtime/idle-signal.js';
import { Lifecycle } from './runtime/lifecycle.js';
import { createMachineRegistry, type MachineRegistry } from './runtime/machine-registry.js';
import type { RunConfig } from './runtime/run-config.js';
import { RunRecords } from './runtime/run-records.js';
import type { Runtime } from './runtime/runtime.js';
import { CheckPlanner } from './schedule/check-planner.js';
import { FastLane } from './schedule/fast-lane.js';
import { FunctionWaits } from './schedule/function-waits.js';
import { LateSteps } from './schedule/late-steps.js';
import { haltOutdatedSteps } from './schedule/outdated-steps.js';
import { recordPace } from './schedule/pace.js';
import { RunLoop } from './schedule/run-loop.js';
import { Scheduler } from './schedule/scheduler.js';
import { tellWavesOfLandings } from './schedule/wave-landings.js';
import { Issues } from './source/issues.js';
import { SourceReader } from './source/source-reader.js';

export interface EngineOptions {
  config: RunConfig;
  store: Store;
  clock: Clock;
  world(parts: Pick<Runtime, 'records' | 'machines'>): World;
  drafts?: DraftCharges;
  past?: Past;
  /** The report on what is undelivered, for a pull request. */
  report?(): Promise<Report>;
  /** The charges of the earlier runs of this name. */
  earlier?(): DatedCharge[];
  /** About how many ms a new worktree costs. */
  worktreeCost?: number;
  /** Actors to use in place of the engine's own, by name. */
  actors?: Actors;
  /** The program's own functions. */
  functions?: Functions;
  /** What the run keeps beside its plan. */
  kept?(): readonly KeptTask[];
  inspect?(event: InspectionEvent): void;
}

/** Wires the parts of one run's engine together. Nothing moves until `recover` has run and the run loop is called. */
export function createEngine({ config, store, clock, inspect, ...options }: EngineOptions) {
  let actors: Record<string, AnyActorLogic> | undefined;
  const machines: MachineRegistry = createMachineRegistry({
    store,
    inspect,
    provide(machine) {
      actors ??= actorsOf(parts, options.actors);
      return machine.provide({ actors });
    },
    onEmitted: ({ remediation, open }) => machines.remediation.send(remediation, { type: 'judged', open }),
    onError: (error) => lifecycle.fail(error),
  });
  const records = new RunRecords(store);
  const world = options.world({ records, machines });
  const lifecycle = new Lifecycle(world);
  const idle = new IdleSignal(store, clock, lifecycle);
  const effects = new EffectRunner(store, clock, lifecycle, idle, (...wait) => functionWaits.wait(...wait));
  const runtime: Runtime = { config, store, clock, world, records, machines, lifecycle, idle, effects };

  const scheduler = new Scheduler(runtime, options.worktreeCost);
  const functionWaits: FunctionWaits = new FunctionWaits(runtime, scheduler, options);
  const checkPlanner = new CheckPlanner(runtime, options.functions);
  const fastLane = new FastLane(runtime);
  const outages = new Outages(runtime);
  const deliveries = new TaskDeliveries(runtime, scheduler, outages);
  const followUps = new FollowUps(runtime, scheduler, deliveries);
  const past = options.past ?? { isFresh: false, ledgers: () => [] };
  const follower = new BaseFollower(runtime, scheduler, outages, deliveries, past);
  const source = new SourceReader({ ...runtime, scheduler, outages, follower, followPlan });
  const lateSteps = new LateSteps(runtime, scheduler);
  const issues = new Issues({ ...runtime, scheduler, lateSteps, outages, deliveries, source });
  const finisher = new Finisher({ ...runtime, scheduler, checkPlanner, deliveries, follower }, options.report);
  const spendTracker = new SpendTracker(runtime, options.drafts, options.earlier);
  const agentLimits = new AgentLimits(runtime, spendTracker);
  const runLoop = new RunLoop(runtime, scheduler, [follower, source, lateSteps]);
  const parts = {
    ...runtime,
    scheduler,
    functionWaits,
    checkPlanner,
    fastLane,
    deliveries,
    followUps,
    source,
    issues,
    follower,
    finisher,
    spendTracker,
    agentLimits,
    lateSteps,
    runLoop,
  };

  /** Brings the parts up to date after the plan's tasks have changed. No machine and no job is disturbed. */
  function followPlan(): void {
    config.addOwnTasks({ entries: source.entries, waves: machines.wave.states, tasks: machines.task.states });
    for (const part of [checkPlanner, scheduler, functionWaits, deliveries, agentLimits, follower, runLoop])
      part.followPlan();
  }
  tellWavesOfLandings(runtime);
  haltOutdatedSteps(runtime, scheduler);
  recordPace(runtime);
  machines.wave.subscribe((_, state) => is(state, 'fixing') && followPlan());
  machines.task.subscribe((name, state) => {
    if (!name.includes('@')) return;
    const [task, { sync, round } = {}] = [config.task(name), state?.context];
    const planned = task && (syncOf(task)?.change.commit ?? roundOf(task)?.key);
    if (planned !== (sync?.change.commit ?? round?.key)) followPlan();
  });

  /** Closes the store. Running jobs continue, and the next engine reattaches to them. */
  async function close(): Promise<void> {
    lifecycle.send({ type: 'close' });
    world.close();
    await effects.settled();
    await clock.tick();
    await store.close();
  }
  return { ...parts, followPlan, close };
}

export type Engine = ReturnType<typeof createEngine>;

/** For code that `createEngine` does not itself call: the parts that it uses. */
export type Parts<Part extends keyof Engine> = Pick<Engine, Part>;
