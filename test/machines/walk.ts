import { getAdjacencyMap } from 'xstate/graph';
import * as exported from '../../machines/index.js';
import { pathOf } from '../../machines/keys.js';
import { events } from './event-samples.js';
import { results } from './samples.js';
import { subjects } from './subjects.js';

export const machines = Object.fromEntries(Object.entries(exported).filter(([name]) => name.endsWith('Machine')));

/** The effects that a snapshot waits for. */
export const callsOf = (snapshot) =>
  Object.values(snapshot.children).map((actor) => ({ actor, name: actor.src, input: actor.options.input }));

const sampled = (sample, ...facts) => (typeof sample === 'function' ? sample(...facts) : sample);

/** All that can happen to a snapshot. Each event has a label, such as `check.passed` or `halt.cancel`. */
function eventsFor(snapshot, before, omitted) {
  if (snapshot.status !== 'active') return [];
  const calls = callsOf(snapshot);
  const endings = calls
    .filter(({ name }) => name !== 'acquire')
    .flatMap(({ actor: { id }, name, input }) => [
      ...Object.entries(results[name] ?? {}).map(([label, sample]) => ({
        ...{ type: `xstate.done.actor.${id}`, actorId: id, label: `${name}.${label}` },
        output: sampled(sample, input, { before }),
      })),
      { type: `xstate.error.actor.${id}`, actorId: id, label: `${name}.throws`, error: new Error('it broke') },
    ]);
  const heard = new Set(snapshot._nodes.flatMap((node) => [...node.transitions.keys()]));
  const sent = [...heard].flatMap((type) =>
    Object.entries(events[type] ?? {}).map(([label, sample]) => ({
      ...sampled(sample, snapshot.context, calls[0]?.input),
      label: `${type}.${label}`,
    })),
  );
  return [...endings, ...sent].filter(({ label }) => !omitted?.test(label));
}

function explore(name, input) {
  const { gist, omits } = subjects[name];
  const omitted = omits?.(input);
  // What a `stop` can answer depends on what it stops.
  const stopped = new WeakMap();
  const keyOf = (snapshot) => {
    const path = pathOf(snapshot.value);
    return JSON.stringify([path, snapshot.status, stopped.get(snapshot), gist(snapshot.context, path)]);
  };
  const map = getAdjacencyMap(machines[name], {
    input,
    limit: 200_000,
    events: (snapshot) => eventsFor(snapshot, stopped.get(snapshot), omitted),
    serializeEvent: ({ label }) => label,
    serializeState(snapshot, _event, previous) {
      if (previous && callsOf(snapshot).some((call) => call.name === 'stop'))
        stopped.set(snapshot, stopped.get(previous) ?? callsOf(previous)[0]?.name ?? 'nothing');
      return keyOf(snapshot);
    },
  });

  const vertices = new Map(
    Object.entries(map).map(([key, { state }]) => [key, { snapshot: state, path: pathOf(state.value), edges: [] }]),
  );
  const [start] = vertices.values();
  start.route = [];
  // The map is in breadth-first order, so the first route to a vertex is a shortest one.
  for (const [key, source] of vertices) {
    for (const [label, { event, state: after }] of Object.entries(map[key].transitions)) {
      if (after === source.snapshot) continue;
      const target = vertices.get(keyOf(after));
      const running = callsOf(source.snapshot).map(({ actor }) => actor);
      const calls = after.status === 'active' ? callsOf(after).filter(({ actor }) => !running.includes(actor)) : [];
      const edge = { label, event, source, target, before: source.snapshot, after, calls };
      source.edges.push(edge);
      target.route ??= [...source.route, edge];
    }
  }
  return { start, vertices: [...vertices.values()], edges: [...vertices.values()].flatMap(({ edges }) => edges) };
}

const walks = new Map();

/** The graph of an exported machine. An edge's `calls` are the effects that it begins. */
export function walk(name, input = inputsOf(name)[0]) {
  const key = JSON.stringify([name, input]);
  if (!walks.has(key)) walks.set(key, explore(name, input));
  return walks.get(key);
}

export const inputsOf = (name) =>
  [{}, ...(subjects[name].otherInputs ?? [])].map((more) => ({ ...subjects[name].input, ...more }));

/** The edges that can be taken from these vertices onward, without ever taking one that is barred. */
export function edgesFrom(starts, isBarred = () => false) {
  const seen = new Set(starts);
  const taken = [];
  for (const vertex of seen) {
    for (const edge of vertex.edges.filter((each) => !isBarred(each))) {
      taken.push(edge);
      seen.add(edge.target);
    }
  }
  return taken;
}

export const begins = (effect) => (edge) => edge.calls.some(({ name }) => name === effect);

/** The first few of these edges, each as the way to it. An invariant expects none. */
export const routesTo = (edges) =>
  edges.slice(0, 3).map((edge) => [...edge.source.route, edge].map(({ label }) => label).join(' → '));

export const distinct = (values) => [...new Set(values)].sort();
