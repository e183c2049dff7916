import { writeFile } from 'node:fs/promises';
import { type ExecutorFunction, memoryDisk, openRun, type PlanObject, type Status } from 'ashore';
import { executionOf, type TaskEffects, taskActors, taskMachine, taskPolicy } from 'ashore/machines';
import { openDurable } from 'ashore/persistence';
import { createActor, fromPromise, setup } from 'xstate';

// This is only compiled. Each expected error shows that a type has not decayed to `any`.

const agent: ExecutorFunction = async ({ cwd, prompt, packet }) => {
  await writeFile(`${cwd}/notes`, prompt + packet.attempt);
  return { usage: { usd: 0.1 } };
};

const plan: PlanObject = {
  agent,
  timeout: '5m',
  repos: { web: '../web', docs: { path: '../docs', verify: async ({ cwd }) => cwd !== '' } },
  verify: ['npm test', { run: ({ log }) => log('ok'), contains: 'ok' }],
  tasks: [
    { id: 'a', run: ({ cwd }) => writeFile(`${cwd}/a`, '') },
    { id: 'b', needs: 'a', prompt: 'Go.', review: async ({ packet }) => ({ verdict: packet.diff ? 'pass' : 'fail' }) },
    // @ts-expect-error
    { id: 'c', nedes: 'a' },
    // @ts-expect-error
    { id: 'd', verify: async () => 1 },
  ],
};

const run = await openRun({
  plan,
  store: memoryDisk(),
  runner: (local) => local,
  actors: {
    executor: agent,
    inspect: async ({ work }) => (work.commit ? [] : []),
    verifier: fromPromise(async () => true),
  },
});
const status: Status = await run.drain({ jobs: 2 });
// @ts-expect-error
status.state = 'asleep';
// @ts-expect-error
await run.send({ type: 'answer', task: 'a' });

declare const effects: TaskEffects;
const actors = taskActors({ ...effects, execute: async () => executionOf({ kind: 'finished' }) });
const task = createActor(taskMachine.provide({ actors }), { input: { name: 'a' } });
task.send({ type: 'admit', policy: taskPolicy({ attempts: 1 }) });
// @ts-expect-error
task.send({ type: 'admit' });

const door = setup({ types: {} as { events: { type: 'open' }; input: { width: number } } }).createMachine({});
const durable = await openDurable('state', { migrations: [(snapshot) => ({ ...snapshot, value: 'shut' })] });
durable.start(door, { id: 'front', input: { width: 1 } }).send({ type: 'open' });
// @ts-expect-error
durable.start(door, { id: 'back', input: { width: 'wide' } });
// @ts-expect-error
durable.start(door, { id: 'back' });
// @ts-expect-error
durable.resume(door, { id: 'front' }).send({ type: 'shut' });
durable.start(setup({}).createMachine({}), { id: 'plain', live: { signal: AbortSignal.abort(), log: console.log } });
