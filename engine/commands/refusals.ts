import { Refusal } from '../../plan/refusal.js';
import { type MachineRegistry, stateOfOwner } from '../runtime/machine-registry.js';

export const refuse = (message: string, remedy: string) => new Refusal('usage', message, remedy);

/** The state of a task or a wave, as a person is told it. */
export const pathOfOwner = (machines: MachineRegistry, id: string) => stateOfOwner(machines, id)?.path ?? 'pending';

export const wrongState = (machines: MachineRegistry, id: string, rule: string) =>
  refuse(`${id} is ${pathOfOwner(machines, id)}, and ${rule}.`, `See where it stands: ashore why ${id}`);
