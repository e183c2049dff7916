import { createHash } from 'node:crypto';
import { writeSync } from 'node:fs';
import { mock } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { createActor } from 'xstate';
import { openDurable } from '../../../../dist/persistence/index.js';
import { seen, waiting } from './watched-xstate.js';

// Takes a sample through the steps from `first` to `last`, and writes its whole tree to descriptor 3 before them
// and after each. With a folder it is stored there, and the process is then killed.
// A step depends only on its number and on the tree.

const { file, folder, first, last, namesLogic } = JSON.parse(process.argv[2]);
const stepMs = 20_000;

const intervals = new Set();
globalThis.sampleTimers = {
  setTimeout: (fire) => void queueMicrotask(fire),
  setInterval: (fire) => intervals.add(fire) && fire,
  clearInterval: (fire) => intervals.delete(fire),
};
globalThis.localStorage = { getItem: () => null };

function seed(step) {
  let draws = 0;
  Math.random = () => createHash('sha1').update(`${step} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}

mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 0 });
seed(0);
await import(file);
for (const fire of intervals) fire();
intervals.clear();
mock.timers.setTime(Math.floor(Math.max(0, first - 1) / 4) * stepMs);

const usualInput = { name: 'Ada', todo: { id: '1', title: 'Milk', completed: false } };
const { machine, input } = seen.started ?? { machine: seen.machines.at(-1), input: usualInput };
const durable = folder && (await openDurable(folder));
const live = namesLogic ? { ...seen.machines } : {};
const root = durable ? durable.start(machine, { id: 'sample', input, live }) : createActor(machine, { input }).start();
root.subscribe({ error() {} });

const childrenOf = (actor) =>
  Object.values(actor.getSnapshot().children ?? {}).sort((a, b) => a.id.localeCompare(b.id));
const isActive = (actor) => actor.getSnapshot().status === 'active';
const running = (actor) => (isActive(actor) ? [actor, ...childrenOf(actor).flatMap(running)] : []);

function viewOf(actor) {
  const { status, value, context, input, output, error } = actor.getSnapshot();
  const children = isActive(actor) ? childrenOf(actor).map((child) => [child.id, viewOf(child)]) : [];
  return { status, value, context, input, output, error: error?.message, children };
}

function eventsFor(actor, step) {
  const snapshot = actor.getSnapshot();
  const types = new Set(snapshot._nodes?.flatMap((node) => [...node.transitions.keys()]));
  const person = { SSN: '123456789', firstName: 'Ada', lastName: 'Lovelace' };
  const tile = { index: step % 2, x: step % 2, y: 0 };
  const fields = { ...person, ...usualInput, value: String(step % 9), id: '1', index: 0, dir: 'Up', answer: 1, tile };
  const enabled = [...types]
    .filter((type) => !type.startsWith('xstate.'))
    .map((type) => seen.events.find((event) => event.type === type) ?? { ...fields, type })
    .filter((event) => snapshot.can(event));
  // Left to chance, some samples would never leave their first state.
  const leaving = enabled.filter((event) =>
    snapshot.machine.getTransitionData(snapshot, event).some(({ target }) => target),
  );
  return step % 3 === 0 && leaving.length > 0 ? leaving : enabled;
}

/** Lets a promise go on, sends an event that some actor takes, or fires an interval. */
function act(step) {
  const actors = running(root);
  const effects = actors.flatMap((actor) => waiting.get(actor) ?? []);
  const events = actors.flatMap((actor) => eventsFor(actor, step).map((event) => () => actor.send(event)));
  const choices = effects.length > 0 ? effects : [...events, ...intervals];
  choices[Math.floor(Math.random() * choices.length)]?.();
}

async function settle() {
  for (const _ of [1, 2, 3]) {
    await durable?.flushed().catch(() => {});
    await setImmediate();
  }
}

const tagged = (_, value) => (value instanceof Error ? `${value.name}: ${value.message}` : value);
const print = () => writeSync(3, `${JSON.stringify(viewOf(root), tagged)}\n`);

await settle();
print();
for (let step = Math.max(1, first); step <= last && isActive(root); step++) {
  seed(step);
  act(step);
  await settle();
  // Most steps leave the clock behind, so that a kill finds timers that are under way.
  if (step % 4 === 0) for (let ms = 0; ms < stepMs; ms += 100) mock.timers.tick(100);
  await settle();
  print();
}
if (durable) process.kill(process.pid, 'SIGKILL');
process.exit();
