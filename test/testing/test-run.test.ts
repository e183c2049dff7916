import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { assign, fromPromise, setup } from 'xstate';
import { openTestRun } from '../../dist/testing/index.js';

const states = ({ tasks }) => tasks.map(({ id, state }) => `${id} ${state}`);
const prompted = (id, more = {}) => ({ id, prompt: `Add ${id}.`, ...more });

test('a scripted check and a scripted reviewer send work back, and the agent is told why', async () => {
  const finding = { severity: 'P1', title: 'It has no total', file: 'cart.js' };
  const run = await openTestRun({
    plan: {
      agent: 'claude',
      verify: 'npm test',
      review: 'codex',
      setup: 'npm ci',
      tasks: [prompted('cart'), { id: 'docs', needs: 'cart', run: 'make docs' }],
    },
    scripts: {
      executors: {
        cart: ({ files, packet }) => {
          files['cart.js'] = `attempt ${packet.attempt}`;
          return { usage: { usd: 1 } };
        },
      },
      checks: { 'npm test': [new Error('expected 3 lines'), true] },
      reviewers: {
        codex: ({ task, packet }) =>
          task === 'cart' && packet.cycle === 1
            ? { verdict: 'fail', findings: [finding] }
            : { verdict: 'pass', earlier: packet.findings.map(({ id }) => ({ id, status: 'fixed' })) },
      },
    },
  });
  await run.changeTask('docs', { attempts: 2 });
  const status = await run.drain();
  expect(status).toMatchObject({ state: 'done', usage: { usd: 3 }, tasks: [{ attempts: 3 }, { attempts: 2 }] });
  const prompts = run.jobs({ role: 'executor', task: 'cart' }).map(({ prompt }) => prompt);
  expect(prompts).toEqual(
    ['Add cart.', 'expected 3 lines', 'It has no total'].map((each) => expect.stringContaining(each)),
  );
  expect([run.landed(), run.delivered(), run.files()['cart.js']]).toEqual([['cart', 'docs'], [], 'attempt 3']);
  expect((await run.why('cart')).story.filter(({ type }) => type === 'attempt')).toHaveLength(3);
  expect((await run.report()).counts.landed).toBe(2);
  const logs = [];
  for await (const { text } of run.logs('cart')) logs.push(text);
  expect(logs).toContain('expected 3 lines\n');

  expect((await run.finish({ landed: true })).state).toBe('delivered');
  await run.send({ type: 'revert', task: 'docs' });
  await run.drain();
  expect([run.landed(), run.delivered()]).toEqual([['cart'], ['cart', 'docs']]);
});

test('time limits, retryAfter, a budget and the polls of a source obey the clock', async () => {
  const listed = [];
  const run = await openTestRun({
    plan: {
      agent: 'claude',
      verify: 'none',
      poll: '5m',
      attempts: 1,
      source: { list: () => ({ tasks: listed }) },
      tasks: [
        prompted('slow', { timeout: '1h' }),
        prompted('busy', { agent: 'codex' }),
        prompted('dear', { budget: 2 }),
      ],
    },
    scripts: {
      executors: {
        slow: ({ sleep }) => sleep('2h'),
        busy: [{ retryAfter: 600 }, true],
        async dear({ spend, sleep }) {
          for (;;) await sleep('1m').then(() => spend({ usd: 1 }));
        },
      },
    },
  });
  await run.start();
  await run.clock.advance('1m');
  listed.push({ id: 'issue', title: 'Fix it' });
  await run.clock.advance('3m');
  expect(run.landed()).toEqual([]);
  await run.clock.advance('5m');
  expect(run.landed()).toEqual(['issue']);
  await run.clock.advance('1m');
  expect(run.landed()).toEqual(['issue', 'busy']);
  const { tasks } = await run.clock.until(run.wait('slow'));
  expect(tasks).toMatchObject([{ reason: { kind: 'timeout' } }, { attempts: 1 }, { waiting: { kind: 'budget' } }, {}]);
  expect(new Date(run.clock.now()).toISOString()).toBe('2030-01-01T01:00:00.000Z');
  await run.close();
});

test('after a crash a command is adopted, a function is called again, and a machine goes on from its state', async () => {
  const calls = [];
  let isFirst = true;
  const pause = () => (isFirst ? new Promise(() => {}) : Promise.resolve());
  const agent = async ({ spend }) => (calls.push('agent') && spend({ usd: 1 })) || pause();
  const machine = setup({
    actors: { plan: fromPromise(async () => calls.push('plan')), work: fromPromise(pause) },
  }).createMachine({
    initial: 'planning',
    states: {
      planning: { invoke: { src: 'plan', onDone: { target: 'working', actions: assign({ isPlanned: true }) } } },
      working: { invoke: { src: 'work', onDone: 'done' } },
      done: { type: 'final' },
    },
  });
  const run = await openTestRun({
    plan: {
      tasks: [{ id: 'command', run: 'make' }, prompted('function', { agent }), prompted('machine', { agent: machine })],
    },
    scripts: { executors: { command: ({ sleep }) => sleep('10m') } },
  });
  const { ended } = await run.start();
  await run.addTask({ id: 'added', needs: 'function', run: () => void calls.push('added') });
  await run.clock.advance('1m');
  run.crash();
  expect((await ended).state).toBe('interrupted');
  await expect(run.addTask(prompted('late'))).rejects.toThrow('has crashed');

  isFirst = false;
  const next = await run.restart();
  const waiting = await next.clock.until(next.drain());
  expect(waiting).toMatchObject({
    state: 'waiting',
    usage: { usd: 2 },
    tasks: [{}, {}, {}, { waiting: { kind: 'function' } }],
  });
  await next.addTask({ id: 'added', needs: 'function', run: () => void calls.push('added') });
  expect((await next.status()).tasks[3].waiting).toBeUndefined();
  expect((await next.drain()).tasks).toMatchObject(Array(4).fill({ state: 'landed', attempts: 1 }));
  expect(next.jobs({ task: 'command' })).toMatchObject([{ state: 'succeeded' }]);
  expect(next.jobs({ task: 'function' })).toMatchObject([{ state: 'lost' }, { state: 'succeeded' }]);
  expect(calls.sort()).toEqual(['added', 'agent', 'agent', 'plan']);
});

/** A service's plan. It previews each task, and delivers it as it lands. */
async function serve(open) {
  const steps = [
    { id: 'outline', at: 'start', run: () => ({ summary: 'Begin with the model.' }) },
    { id: 'preview', at: 'accept', run: './deploy', wait: true },
    { id: 'deliver', at: 'landed', run: async () => (await run.finish({ landed: true })).state === 'delivered' },
  ];
  const run = await open({ plan: { agent: 'claude', verify: 'npm test', steps } });
  return run;
}

async function seeThrough(run) {
  await run.start();
  await run.addTask(prompted('cart'));
  const [{ waiting, work }] = (await run.wait('cart')).tasks;
  if (waiting) await run.send({ type: 'signal', task: 'cart', step: 'preview', verdict: 'pass', commit: work });
  await run.clock.idle();
}

test('a service gets through a crash at its events and effects, and pays for nothing twice', async () => {
  const calm = await serve(openTestRun);
  const streaming = (async () => {
    const events = [];
    await calm.clock.idle();
    for await (const { seq } of calm.events({ follow: true })) events.push(seq);
    return events;
  })();
  await seeThrough(calm);
  await calm.close();
  const seqs = await streaming;
  expect(seqs.length).toBeGreaterThan(40);
  expect(calm.jobs({ role: 'executor' })).toMatchObject([{ prompt: expect.stringContaining('Begin with the model.') }]);

  const points = [
    ...seqs.filter((_, index) => index % 8 === 0).map((seq) => ({ when: (event) => event.seq >= seq })),
    ...['execute', 'capture', 'advance', 'runStep', 'publish'].flatMap((name) => [{ before: name }, { after: name }]),
    { task: 'cart', path: 'accepting.verifying' },
    { kind: 'landing', path: 'advancing' },
  ];
  for (const point of points) {
    const first = await serve(openTestRun);
    const crashing = first.crashAt(point);
    seeThrough(first).catch(() => {});
    await crashing;
    const run = await serve((options) => first.restart(options));
    await seeThrough(run);
    const paid = [run.jobs({ role: 'executor' }), run.jobs({ name: 'preview' })].map(({ length }) => length);
    expect([point, run.delivered(), paid]).toEqual([point, ['cart'], [1, 1]]);
    expect((await run.status()).tasks).toMatchObject([{ delivered: true, attempts: 1 }]);
    await run.close();
  }
});

test('with no engine, the steps of a delivery can signal and deliver, and close stops them', async () => {
  const signal = { type: 'signal', task: 'a', step: 'ship', verdict: 'pass' };
  async function ship({ packet, signal: stopped }) {
    if (packet.task.id === 'b') return once(stopped, 'abort');
    await run.send(signal);
    return (await run.finish({ landed: true })).state === 'delivered';
  }
  const steps = { id: 'ship', at: 'delivered', run: ship, wait: true };
  const run = await openTestRun({ plan: { agent: 'claude', verify: 'npm test', steps, tasks: [prompted('a')] } });
  await run.drain();
  expect((await run.clock.until(run.finish({ landed: true }))).state).toBe('delivered');
  expect((await run.status()).tasks[0].steps).toMatchObject([{ state: 'passed' }]);

  await run.addTask(prompted('b'));
  await run.drain();
  const finishing = run.finish({ landed: true });
  await run.clock.idle();
  await run.close();
  expect(run.jobs({ role: 'step', task: 'b' })).toMatchObject([{ state: 'stopped' }]);
  expect((await finishing).state).toBe('stopped');
});

test('a wait ends when a task that it needs is blocked, and is refused when its task is removed', async () => {
  const tasks = [prompted('a'), prompted('b', { needs: 'a' }), prompted('c', { needs: 'b' })];
  const run = await openTestRun({
    plan: { agent: 'claude', verify: 'none', tasks },
    scripts: { executors: { a: ({ sleep }) => sleep('1m').then(() => ({ blocked: 'It cannot be done.' })) } },
  });
  await run.start();
  await run.addTask(prompted('d', { needs: 'a' }));
  const removed = run.wait('d').catch(({ message }) => message);
  await run.removeTask('d');
  expect(await run.clock.until(removed)).toBe('d has left the plan.');
  expect(states(await run.clock.until(run.wait('c')))).toEqual(['a blocked', 'b pending', 'c pending']);
  await run.close();
});

test('conflicts, scope, edits and refusals are those of a real run', async () => {
  const write = ({ files, task, packet }) => {
    files.shared = packet.role === 'implement' ? task : 'both';
  };
  const run = await openTestRun({
    plan: {
      agent: 'claude',
      verify: 'none',
      tasks: [
        prompted('a'),
        prompted('b'),
        prompted('stray', { files: 'src', attempts: 1 }),
        prompted('idle', { attempts: 1 }),
      ],
    },
    scripts: { executors: { '*': write, idle: { unchanged: true } } },
    files: { shared: 'base' },
  });
  const status = await run.drain();
  expect(states(status)).toEqual(['a landed', 'b landed', 'stray blocked', 'idle blocked']);
  expect(status.tasks.map(({ reason }) => reason?.kind).slice(2)).toEqual(['out-of-scope', 'no-changes']);
  expect(run.files()).toEqual({ shared: 'both' });
  await expect(run.changeTask('a', { prompt: 'Other.' })).rejects.toThrow('has landed a with another prompt');

  await run.start();
  await expect(run.drain()).rejects.toMatchObject({ kind: 'busy' });
  // This renames the task, for which the engine reopens.
  await Promise.all([run.removeTask('a'), run.addTask(prompted('a', { id: 'first' })), run.removeTask('idle')]);
  await run.clock.idle();
  expect(states(await run.status())).toEqual(['b landed', 'stray blocked', 'first landed']);
  await run.close();

  const failing = await openTestRun({ plan: { verify: 'npm test' }, scripts: { checks: { '*': false } } });
  await expect(failing.start()).rejects.toThrow('npm test');
  await expect(openTestRun({ plan: { deliver: 'pr' } })).rejects.toThrow('no forge');
  await expect(openTestRun({ plan: {}, scripts: { executor: {} } })).rejects.toMatchObject({
    remedy: expect.stringContaining('"executors"'),
  });
});

test('a generator commits only the files that it owns, as in a real run', async () => {
  const run = await openTestRun({
    plan: {
      agent: 'claude',
      generated: { gen: 'make', '!gen/own': 'make' },
      tasks: [prompted('cart', { verify: 'is-current' })],
    },
    scripts: {
      checks: { 'is-current': ({ files }) => 'gen/made' in files },
      commands: { make: ({ files }) => void Object.assign(files, { 'gen/made': 'new', 'gen/own': 'new' }) },
    },
    files: { 'gen/own': 'old' },
  });
  await run.drain();
  expect(run.files()).toMatchObject({ 'gen/made': 'new', 'gen/own': 'old' });
});

test('a whole run needs no child process, no git and no write to a disk', async () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  const source = `
    const { openTestRun } = await import('ashore/testing');
    const first = await openTestRun({ plan: { agent: 'claude', review: 'codex', verify: 'npm test' } });
    first.crashAt({ after: 'advance' });
    await first.addTask({ id: 'a', prompt: 'Go.' });
    await first.drain();
    const run = await first.restart();
    await run.start();
    await run.finish({ landed: true });
    console.log(run.delivered().join());`;
  const flags = [flag, '--allow-fs-read=*', '--no-warnings', '--input-type=module'];
  const options = { cwd: fileURLToPath(new URL('../..', import.meta.url)), all: true, extendEnv: false, env: {} };
  expect((await execa(process.execPath, [...flags, '-e', source], options)).all).toBe('a');
});

test('a wrapped effect that returns nothing is refused by name', async () => {
  const plan = { verify: 'npm test', tasks: [{ id: 'a', run: 'make' }] };
  const run = await openTestRun({ plan, actors: { inspect: async (_, { next }) => void (await next()) } });
  await expect(run.drain()).rejects.toThrow('actors.inspect called next, and returned nothing');
});

test('a task that is reverted during a delivery does not reach the base', async () => {
  const tasks = [{ id: 'a', run: 'make a', verify: 'test a' }];
  const slowAtEnd = ({ task, sleep }) => (task === null && isFinishing ? sleep('5m') : true);
  let isFinishing = false;
  const run = await openTestRun({
    plan: { verify: ['npm test', { run: 'npm run e2e', at: 'end' }], tasks },
    scripts: { checks: { 'npm run e2e': slowAtEnd } },
  });
  await run.start();
  await run.wait('a');
  isFinishing = true;
  const finishing = run.finish({ landed: true });
  await run.clock.advance('1m');
  await run.send({ type: 'revert', task: 'a' });
  await run.clock.until(finishing);
  expect(run.files('base')).toEqual({});
  await run.close();
});
