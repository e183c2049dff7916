// A machine's name and its step counter make the key of the effect that it calls for: task `cart` at step 5 calls
// for `cart/5`. A machine started by that effect is named after it (`landing/cart/5`), and its own keys go on from
// there (`cart/5.2`). The counter never goes back, so a key is never used for two effects.

/** The machines whose snapshots are in the journal. */
export const machineKinds = [
  'run',
  'wave',
  'task',
  'finish',
  'delivery',
  'issue',
  'steps',
  'remediation',
  'review',
  'reading',
  'landing',
  'check',
] as const;
export type MachineKind = (typeof machineKinds)[number];

export const chartKinds = [...machineKinds, 'lifecycle', 'archive'] as const;
export type ChartKind = (typeof chartKinds)[number];

/** Takes the place of a task's id in the keys of the run's own work. No task can have this id. */
export const runName = '@run';

/** The same for the machines of `finish`. */
export const finishName = '@finish';

export const keyOf = ({ name, step }: { name: string; step: number }) =>
  `${name}${name.includes('/') ? '.' : '/'}${step}`;

/** The task that a key or a machine's name belongs to. */
export const ownerOf = (key: string) => (key.includes('/') ? key.slice(0, key.indexOf('/')) : key);

/** The part of a key after its owner. */
export const stepsOf = (key: string) => key.slice(key.indexOf('/') + 1);

/** A task's delivery is `cart/pr57`, and what that starts is named after it. */
export const deliveryName = (task: string, ticket: number) => `${task}/pr${ticket}`;
export const isOfDelivery = (key: string) => key.includes('/pr');

/** The machine that keeps a task's source informed. */
export const issueName = (task: string) => `${task}/issue`;

/** The machine of the steps that follow the landing that a task made at this step of its own. */
export const lateStepsName = (task: string, step: number) => `${task}/${step}then`;

/** A task's delivery, its issue and its late steps go on after the task has ended. No machine waits for them, and none is evicted. */
export const outlastsTask = (kind: MachineKind, name: string) =>
  kind === 'issue' || (kind === 'delivery' && isOfDelivery(name)) || (kind === 'steps' && name.endsWith('then'));

export const idOf = (kind: MachineKind, name: string) => `${kind}/${name}`;

/** The machine that a stored record is a snapshot of, if it is one. */
export function machineOf(id: string): { kind: MachineKind; name: string } | undefined {
  const head = ownerOf(id);
  const kind = machineKinds.find((each) => each === head);
  return kind && { kind, name: stepsOf(id) };
}

export type StateValue = string | { [key: string]: StateValue | undefined };

/** A state as one dotted word, such as `accepting.verifying`. */
export function pathOf(value: StateValue): string {
  if (typeof value === 'string') return value;
  const [[parent, child] = ['', undefined]] = Object.entries(value);
  return child === undefined ? parent : `${parent}.${pathOf(child)}`;
}

/** Names the effect, so that a repeat after a crash can find what the first call did. */
export interface Keyed {
  key: string;
  /**
   * The repository, for an effect of the run itself. Any other effect takes place in the repository of its key's owner.
   */
  repo?: string;
}
