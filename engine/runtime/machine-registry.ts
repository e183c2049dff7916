import type { AnyEventObject, AnyStateMachine, EventFromLogic } from 'xstate';
import type { z } from 'zod';
import { checkContext } from '../../machines/check/context.js';
import { checkMachine } from '../../machines/check/machine.js';
import { deliveryContext } from '../../machines/delivery/context.js';
import { deliveryMachine } from '../../machines/delivery/machine.js';
import { finishContext } from '../../machines/finish/context.js';
import { finishMachine } from '../../machines/finish/machine.js';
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
import type { TaskEvent } from '../../machines/task/events.js';
import { taskMachine } from '../../machines/task/machine.js';
import { waveContext } from '../../machines/wave/context.js';
import { waveMachine } from '../../machines/wave/machine.js';
import { type Host, MachineSet } from './machine-set.js';

/** Every machine of a run, by kind. A kind comes after those that start it. */
export function createMachineRegistry(host: Host) {
  const setOf = <Machine extends AnyStateMachine, Context>(
    kind: MachineKind,
    machine: Machine,
    schema: z.ZodType<Context>,
  ) => new MachineSet<Context, EventFromLogic<Machine> & AnyEventObject>(kind, machine, schema, host);
  return {
    run: setOf('run', runMachine, runContext),
    wave: setOf('wave', waveMachine, waveContext),
    task: setOf('task', taskMachine, taskContext),
    finish: setOf('finish', finishMachine, finishContext),
    delivery: setOf('delivery', deliveryMachine, deliveryContext),
    remediation: setOf('remediation', remediationMachine, remediationContext),
    review: setOf('review', reviewMachine, reviewContext),
    reading: setOf('reading', readingMachine, readingContext),
    landing: setOf('landing', landingMachine, landingContext),
    check: setOf('check', checkMachine, checkContext),
  } satisfies Record<MachineKind, unknown>;
}

export type MachineRegistry = ReturnType<typeof createMachineRegistry>;

/** The state of a task or a wave, if its machine has started. */
export const stateOfOwner = ({ task, wave }: MachineRegistry, id: string) => task.states.get(id) ?? wave.states.get(id);

/** Sends an event to a task, whose machine starts if it is new. A task that has finished takes none. */
export const sendToTask = ({ task }: MachineRegistry, name: string, event: TaskEvent) =>
  task.send(name, event, task.states.has(name) ? undefined : { name });

/** Sends an event to a task that may have landed. `landed` is final, so a new actor then takes over the context. */
export const reopenTask = ({ task }: MachineRegistry, name: string, event: TaskEvent) =>
  task.send(name, event, { name, landed: task.contextOf(name) });
