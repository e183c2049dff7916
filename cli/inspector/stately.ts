import type { StatelyActorEvent, StatelyEventEvent, StatelySnapshotEvent } from '@statelyai/inspect';
import type { RunEvent } from '../../engine/read/events.js';
import { machines } from '../../machines/catalogue.js';
import { type MachineKind, machineOf, ownerOf, runName, type StateValue } from '../../machines/keys.js';
import { definitionOf } from '../charts/chart.js';

// The wire format of the Stately inspector, all in this one place. The viewer is a third party's page, so it gets
// states, ids and event types, and never a context: that would hold prompts, output and paths.

export const viewer = 'https://stately.ai/inspect';

/** The package's types say that `id` is a string and a snapshot is XState's. Its own sender writes null and plain data. */
type Message<Event> = Omit<Event, 'id' | 'snapshot'> & { id: null; snapshot?: StatelyActorEvent['snapshot'] };
export type StatelyMessage = Message<StatelyActorEvent> | Message<StatelyEventEvent> | Message<StatelySnapshotEvent>;

const rootId = `run/${runName}`;
const definitions = new Map<MachineKind, string>();

const nested = (path: string) =>
  path
    .split('.')
    .reduceRight<StateValue | undefined>((inner, key) => (inner === undefined ? key : { [key]: inner }), undefined);

/** Turns transitions into messages for one viewer. It remembers which actors that viewer has been told of. */
export function statelyTranslator(): (event: RunEvent) => StatelyMessage[] {
  const idsByName = new Map<string, string>();
  return ({ machine, kind, path, event: type, at }) => {
    const base = { _version: '0.7.2', sessionId: machine, rootId, createdAt: String(Date.parse(at)), id: null };
    const isFinal = machines[kind].getStateNodeById(`${kind}.${path}`).type === 'final';
    const snapshot = { status: isFinal ? 'done' : 'active', value: nested(path), context: {} } as const;
    const messages: StatelyMessage[] = [];

    const name = machineOf(machine)?.name ?? '';
    if (!idsByName.has(name)) {
      idsByName.set(name, machine);
      const parent = name === ownerOf(name) ? runName : name.replace(/[./]\d+(-\d+)?$/, '');
      definitions.set(kind, definitions.get(kind) ?? JSON.stringify(definitionOf(machines[kind])));
      const parentId = machine === rootId ? undefined : (idsByName.get(parent) ?? rootId);
      messages.push({
        ...base,
        type: '@xstate.actor',
        name: machine,
        parentId,
        definition: definitions.get(kind),
        snapshot,
      });
    }
    const event = { type };
    return [
      ...messages,
      { ...base, type: '@xstate.event', event, sourceId: undefined },
      { ...base, type: '@xstate.snapshot', event, snapshot },
    ];
  };
}
