import type { AnyEventObject, EventFromLogic } from 'xstate';
import type { z } from 'zod';
import { type ContextOf, storedMachines } from '../../machines/catalogue.js';
import { checkContext } from '../../machines/check/context.js';
import { deliveryContext } from '../../machines/delivery/context.js';
import { finishContext } from '../../machines/finish/context.js';
import { issueContext } from '../../machines/issue/context.js';
import type { MachineKind } from '../../machines/keys.js';
import { landingContext } from '../../machines/landing/context.js';
import { readingContext } from '../../machines/reading/context.js';
import { remediationContext } from '../../machines/remediation/context.js';
import { reviewContext } from '../../machines/review/context.js';
import { runContext } from '../../machines/run/context.js';
import { stepsContext } from '../../machines/steps/context.js';
import { taskContext } from '../../machines/task/context.js';
import type { TaskEvent } from '../../machines/task/events.js';
import { waveContext } from '../../machines/wave/context.js';
import { type Host, MachineSet } from './machine-set.js';

/** Every machine of a run, by kind. A kind comes after those that start it. */
export function createMachineRegistry(host: Host) {
  const setOf = <Kind extends MachineKind>(kind: Kind, schema: z.ZodType<ContextOf<Kind>>) =>
    new MachineSet<ContextOf<Kind>, EventFromLogic<(typeof storedMachines)[Kind]> & AnyEventObject>(
      kind,
      storedMachines[kind],
      schema,
      host,
    );
  return {
    run: setOf('run', runContext),
    wave: setOf('wave', waveContext),
    task: setOf('task', taskContext),
    finish: setOf('finish', finishContext),
    delivery: setOf('delivery', deliveryContext),
    issue: setOf('issue', issueContext),
    steps: setOf('steps', stepsContext),
    remediation: setOf('remediation', remediationContext),
    review: setOf('review', reviewContext),
    reading: setOf('reading', readingContext),
    landing: setOf('landing', landingContext),
    check: setOf('check', checkContext),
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
