import type { AnyStateMachine } from 'xstate';
import { checkMachine } from './check/machine.js';
import { deliveryMachine } from './delivery/machine.js';
import type { MachineKind } from './keys.js';
import { landingMachine } from './landing/machine.js';
import { readingMachine } from './reading/machine.js';
import { remediationMachine } from './remediation/machine.js';
import { reviewMachine } from './review/machine.js';
import { runMachine } from './run/machine.js';
import { taskMachine } from './task/machine.js';
import { waveMachine } from './wave/machine.js';

export const machines: Record<MachineKind, AnyStateMachine> = {
  run: runMachine,
  task: taskMachine,
  remediation: remediationMachine,
  check: checkMachine,
  review: reviewMachine,
  reading: readingMachine,
  landing: landingMachine,
  delivery: deliveryMachine,
  wave: waveMachine,
};
