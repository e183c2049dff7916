import type { AnyEventObject, AnyStateMachine, EventFromLogic } from 'xstate';
import type { z } from 'zod';
import { checkContext } from '../../machines/check/context.js';
import { checkMachine } from '../../machines/check/machine.js';
import { deliveryContext } from '../../machines/delivery/context.js';
import { deliveryMachine } from '../../machines/delivery/machine.js';
import type { MachineKind } from '../../machines/keys.js';
import { landingContext } from '../../machines/landing/context.js';
import { landingMachine } from '../../machines/landing/machine.js';
import { readingContext } from '../../machines/reading/context.js';
import { readingMachine } from '../../machines/reading/machine.js';
import { remediationContext } from '../../machines/remediation/context.js';
import { remediationMachine } from '../../machines/remediation/machine.js';
import { reviewContext } from '../../machines/review/context.js';
import { reviewMachine } from '../../machines/review/machine.js';
import { runContext } from '../../machines/run/context.js';
import { runMachine } from '../../machines/run/machine.js';
import { taskContext } from '../../machines/task/context.js';
import { taskMachine } from '../../machines/task/machine.js';
import { waveContext } from '../../machines/wave/context.js';
import { waveMachine } from '../../machines/wave/machine.js';
import { type Host, MachineSet } from './machine-set.js';

/** Every machine of a run, by kind. A kind comes after those that start it. */
export function createMachineRegistry(host: Host) {
  const family = <Machine extends AnyStateMachine, Context>(
    kind: MachineKind,
    machine: Machine,
    schema: z.ZodType<Context>,
  ) => new MachineSet<Context, EventFromLogic<Machine> & AnyEventObject>(kind, machine, schema, host);
  return {
    run: family('run', runMachine, runContext),
    wave: family('wave', waveMachine, waveContext),
    task: family('task', taskMachine, taskContext),
    delivery: family('delivery', deliveryMachine, deliveryContext),
    remediation: family('remediation', remediationMachine, remediationContext),
    review: family('review', reviewMachine, reviewContext),
    reading: family('reading', readingMachine, readingContext),
    landing: family('landing', landingMachine, landingContext),
    check: family('check', checkMachine, checkContext),
  } satisfies Record<MachineKind, unknown>;
}

export type MachineRegistry = ReturnType<typeof createMachineRegistry>;
