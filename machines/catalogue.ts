import type { AnyStateMachine, ContextFrom } from 'xstate';
import { archiveMachine } from './archive/machine.js';
import { checkMachine } from './check/machine.js';
import { deliveryMachine } from './delivery/machine.js';
import { finishMachine } from './finish/machine.js';
import { issueMachine } from './issue/machine.js';
import type { ChartKind, MachineKind } from './keys.js';
import { landingMachine } from './landing/machine.js';
import { lifecycleMachine } from './lifecycle/machine.js';
import { readingMachine } from './reading/machine.js';
import { remediationMachine } from './remediation/machine.js';
import { reviewMachine } from './review/machine.js';
import { runMachine } from './run/machine.js';
import { stepsMachine } from './steps/machine.js';
import { taskMachine } from './task/machine.js';
import { waveMachine } from './wave/machine.js';

/** The machines whose snapshots are in the journal. */
export const storedMachines = {
  run: runMachine,
  task: taskMachine,
  steps: stepsMachine,
  remediation: remediationMachine,
  check: checkMachine,
  review: reviewMachine,
  reading: readingMachine,
  landing: landingMachine,
  delivery: deliveryMachine,
  issue: issueMachine,
  wave: waveMachine,
  finish: finishMachine,
};

export type ContextOf<Kind extends MachineKind> = ContextFrom<(typeof storedMachines)[Kind]>;

export const machines: Record<ChartKind, AnyStateMachine> = {
  ...storedMachines,
  archive: archiveMachine,
  lifecycle: lifecycleMachine,
};
