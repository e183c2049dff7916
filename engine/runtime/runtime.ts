import type { World } from '../../actors/world.js';
import type { Store } from '../../persistence/store.js';
import type { Clock } from './clock.js';
import type { EffectRunner } from './effect-runner.js';
import type { IdleSignal } from './idle-signal.js';
import type { Lifecycle } from './lifecycle.js';
import type { MachineRegistry } from './machine-registry.js';
import type { RunConfig } from './run-config.js';
import type { RunRecords } from './run-records.js';

/** The engine's basic parts. Every other part names those that it uses, with `Uses`. */
export interface Runtime {
  config: RunConfig;
  store: Store;
  clock: Clock;
  world: World;
  records: RunRecords;
  machines: MachineRegistry;
  lifecycle: Lifecycle;
  idle: IdleSignal;
  effects: EffectRunner;
}

export type Uses<Part extends keyof Runtime> = Pick<Runtime, Part>;
