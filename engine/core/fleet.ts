import type { AnyEventObject, AnyStateMachine, EventFromLogic } from 'xstate';
import type { z } from 'zod';
import { checkContext } from '../../machines/check/context.js';
import { checkMachine } from '../../machines/check/machine.js';
import type { MachineKind } from '../../machines/keys.js';
import { landingContext } from '../../machines/landing/context.js';
import { landingMachine } from '../../machines/landing/machine.js';
import { remediationContext } from '../../machines/remediation/context.js';
import { remediationMachine } from '../../machines/remediation/machine.js';
import { runContext } from '../../machines/run/context.js';
import { runMachine } from '../../machines/run/machine.js';
import { taskContext } from '../../machines/task/context.js';
import { taskMachine } from '../../machines/task/machine.js';
import { Family, type Host } from './family.js';

/** Every machine of a run, by kind. */
export function createFleet(host: Host) {
  const family = <Machine extends AnyStateMachine, Context>(
    kind: MachineKind,
    machine: Machine,
    schema: z.ZodType<Context>,
  ) => new Family<Context, EventFromLogic<Machine> & AnyEventObject>(kind, machine, schema, host);
  return {
    run: family('run', runMachine, runContext),
    task: family('task', taskMachine, taskContext),
    remediation: family('remediation', remediationMachine, remediationContext),
    landing: family('landing', landingMachine, landingContext),
    check: family('check', checkMachine, checkContext),
  } satisfies Record<MachineKind, unknown>;
}

export type Fleet = ReturnType<typeof createFleet>;
