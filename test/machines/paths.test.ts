import { describe, expect, test } from '@jest/globals';
import { createActor, fromCallback, fromPromise } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import { z } from 'zod';
import { keyOf, pathOf } from '../../machines/keys.js';
import { nothingHeld } from '../../machines/values.js';
import { events } from './event-samples.js';
import { results } from './samples.js';
import { subjects } from './subjects.js';
import { callsOf, distinct, inputsOf, machines, routesTo, walk } from './walk.js';

const names = Object.keys(machines);
const all = Object.values(machines);

test('every machine is walked, and every effect and event has samples', () => {
  expect(Object.keys(subjects).sort()).toEqual(distinct(names));
  const effects = all.flatMap((machine) => Object.keys(machine.implementations.actors));
  expect([...Object.keys(results), 'acquire'].sort()).toEqual(distinct(effects));
  const heard = all.flatMap((machine) => machine.events).filter((type) => !type.startsWith('xstate.'));
  expect(Object.keys(events).sort()).toEqual(distinct(heard));
});

/** These name the step that they stop or wait after, and leave nothing behind under its key. */
const borrowKeys = ['stop', 'stopExecutor', 'sleep', 'schedule', 'awaitBranchFree', 'awaitNews'];

test.each(names)('every state that %s can rest in is reached', (name) => {
  const isPassedThrough = (node) => node.always?.some(({ guard }) => guard === undefined);
  const resting = getStateNodes(machines[name].root).filter(
    (node) => node.type !== 'compound' && !isPassedThrough(node),
  );
  expect(
    distinct(
      inputsOf(name)
        .flatMap((input) => walk(name, input).vertices)
        .map(({ path }) => path),
    ),
  ).toEqual(distinct(resting.map(({ path }) => path.join('.'))));
});

describe.each(names.flatMap((name) => inputsOf(name).map((input, index) => [name, index + 1, input])))(
  '%s, walk %d',
  (name, number, input) => {
    const machine = machines[name];

    test('from every state there is a way to the end', () => {
      const alive = walk(name, input).vertices.filter(({ snapshot }) => snapshot.status !== 'error');
      const ending = new Set(
        alive.filter(({ snapshot, path }) => snapshot.status === 'done' || ['done', 'passed'].includes(path)),
      );
      for (let size = 0; size < ending.size; ) {
        size = ending.size;
        for (const vertex of alive) if (vertex.edges.some(({ target }) => ending.has(target))) ending.add(vertex);
      }
      expect(alive.filter((vertex) => !ending.has(vertex)).map(({ path }) => path)).toEqual([]);
    });

    test('an error ends it only in an effect that must be repeated', () => {
      const ended = walk(name, input).edges.filter(({ after }) => after.status === 'error');
      const [found, fatal] = [
        distinct(ended.map(({ label }) => label)),
        subjects[name].fatal.map((each) => `${each}.throws`),
      ];
      const allowed = [...fatal, ...(subjects[name].fatalInOthers ?? []).map((each) => `${each}.throws`)].sort();
      expect(found).toEqual(number === 1 ? fatal : allowed.filter((each) => found.includes(each)));
    });

    test('the step counter never falls, and no key is used for two effects', () => {
      const { edges } = walk(name, input);
      expect(routesTo(edges.filter(({ before, after }) => after.context.step < before.context.step))).toEqual([]);
      const reusesKey = ({ before, after, calls }) =>
        calls
          .filter((call) => call.input.key !== undefined && !borrowKeys.includes(call.name))
          .some(({ input }) => after.context.step === before.context.step || input.key !== keyOf(after.context));
      expect(routesTo(edges.filter(reusesKey))).toEqual([]);
    });

    test('an effect under way is left only by its own end, or by a stop that names its key', () => {
      const harmless = ['acquire', 'awaitClearance', 'awaitNews', 'claimAttempt', 'clear', 'sleep'];
      const abandons = ({ before, after, event, calls }) =>
        callsOf(before)
          .filter(({ name, actor }) => !harmless.includes(name) && event.actorId !== actor.id)
          .filter(({ actor }) => after.children[actor.id] !== actor)
          // A stop has nothing left to do once the effect that it was stopping has ended.
          .filter(
            ({ name, input }) => name !== 'stop' || before.children[event.actorId]?.options.input.key !== input.key,
          )
          .some(({ input }) => !calls.some((call) => call.name.startsWith('stop') && call.input.key === input.key));
      // An error that ends the machine leaves its stored snapshot as it was, and so abandons nothing.
      // The run machine is corrected only before its effects are resumed.
      const stored = walk(name, input).edges.filter(
        ({ after, event }) => after.status !== 'error' && !['reconcile', 'reposChanged'].includes(event.type),
      );
      expect(routesTo(stored.filter(abandons))).toEqual([]);
    });

    test('what it stores can be read back whole', () => {
      for (const { snapshot } of walk(name, input).vertices) {
        const stored = JSON.stringify(snapshot.context);
        expect(JSON.parse(JSON.stringify((subjects[name].schema ?? z.unknown()).parse(JSON.parse(stored))))).toEqual(
          JSON.parse(stored),
        );
      }
    });

    test('restored from its snapshot at every step, it calls for the same effects and goes the same way', async () => {
      const farthest = new Map(
        walk(name, input)
          .vertices.filter(({ snapshot }) => snapshot.status !== 'error')
          .map((each) => [each.path, each]),
      );
      for (const { route } of farthest.values()) {
        let stored = JSON.stringify(createActor(machine, { input }).getPersistedSnapshot());
        for (const { event, before, after } of route) {
          const called = [];
          const fake = (effect) =>
            effect === 'acquire'
              ? fromCallback(({ input }) => void called.push([effect, input]))
              : fromPromise(({ input, self }) => {
                  called.push([effect, input]);
                  if (self.id !== event.actorId || called.length > callsOf(before).length) return new Promise(() => {});
                  return event.error ? Promise.reject(event.error) : Promise.resolve(event.output);
                });
          const actors = Object.fromEntries(
            Object.keys(machine.implementations.actors).map((each) => [each, fake(each)]),
          );
          const actor = createActor(machine.provide({ actors }), { snapshot: JSON.parse(stored) }).start();
          expect(called).toEqual(callsOf(before).map((call) => [call.name, call.input]));
          if (event.actorId) await new Promise(setImmediate);
          else actor.send(event);
          expect(pathOf(actor.getSnapshot().value)).toBe(pathOf(after.value));
          stored = JSON.stringify(actor.getPersistedSnapshot());
          actor.stop();
        }
      }
    });
  },
);

test.each(['taskMachine', 'checkMachine', 'readingMachine', 'stepsMachine'])(
  '%s holds nothing once it has ended',
  (name) => {
    const ends = walk(name).edges.filter(({ after }) => after.status === 'done');
    expect(distinct(ends.map(({ after }) => JSON.stringify(after.context.holds)))).toEqual([
      JSON.stringify(nothingHeld),
    ]);
  },
);
