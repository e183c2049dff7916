import type { StatelyActorEvent, StatelyEventEvent, StatelySnapshotEvent } from '@statelyai/inspect';
import type { RunEvent } from '../../engine/read/events.js';
import type { Run } from '../../engine/run.js';
import { machines } from '../../machines/catalogue.js';
import { type MachineKind, machineOf, ownerOf, runName, type StateValue } from '../../machines/keys.js';
import { definitionOf } from '../charts/chart.js';
import { asJson, assetRoute, htmlPage, type Routes, stream } from './exchange.js';

// The Stately inspector's wire format. Its viewer is a third party's page, so it gets only states, ids and event types.
// It never gets a context, which holds prompts, output and paths.

const viewer = 'https://stately.ai/inspect';

/** The package's types want a string `id` and an XState snapshot, but its own sender writes null and plain data. */
type Message<Event> = Omit<Event, 'id' | 'snapshot'> & { id: null; snapshot?: StatelyActorEvent['snapshot'] };
type StatelyMessage = Message<StatelyActorEvent> | Message<StatelyEventEvent> | Message<StatelySnapshotEvent>;

const rootId = `run/${runName}`;
const definitions = new Map<MachineKind, string>();

const nested = (path: string) =>
  path
    .split('.')
    .reduceRight<StateValue | undefined>((inner, key) => (inner === undefined ? key : { [key]: inner }), undefined);

/** Turns transitions into messages for one viewer, announcing each actor once. */
function statelyTranslator(): (event: RunEvent) => StatelyMessage[] {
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
      const definition = definitions.get(kind) ?? JSON.stringify(definitionOf(machines[kind]));
      definitions.set(kind, definition);
      const parentId = machine === rootId ? undefined : (idsByName.get(parent) ?? rootId);
      messages.push({ ...base, type: '@xstate.actor', name: machine, parentId, definition, snapshot });
    }
    const event = { type };
    return [
      ...messages,
      { ...base, type: '@xstate.event', event, sourceId: undefined },
      { ...base, type: '@xstate.snapshot', event, snapshot },
    ];
  };
}

/** Sends one viewer every transition so far, read from the journal, and then each new one. */
async function relay(run: Run, signal: AbortSignal, send: (messages: StatelyMessage[]) => void): Promise<void> {
  const translate = statelyTranslator();
  for await (const { events } of run.watch(signal))
    if (events.length > 0 && !signal.aborted) send(events.flatMap(translate));
}

export function statelyBridge(run: Run, token: string) {
  const routes: Routes = {
    'GET /stately': () => htmlPage('bridge.js', token),
    ...assetRoute('bridge.js', 'text/javascript'),
    'GET /api/viewer': () => asJson(viewer),
    'GET /api/stately': (exchange) =>
      stream(exchange, (send) => {
        const closed = new AbortController();
        relay(run, closed.signal, send).catch(() => exchange.response.destroy());
        return () => closed.abort();
      }),
  };
  return { routes, origin: new URL(viewer).origin };
}
