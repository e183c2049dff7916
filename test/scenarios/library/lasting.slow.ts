import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { repoWith, touches, waitsAt } from '../../driver.js';
import { embed, startEmbedded } from '../../embed.js';

test('the types catch the mistakes of a strict program', async () => {
  const cwd = fileURLToPath(new URL('../../..', import.meta.url));
  const args = ['node_modules/typescript/bin/tsc', '-p', 'test/types'];
  expect(await execa(process.execPath, args, { cwd, reject: false })).toMatchObject({ stdout: '', exitCode: 0 });
});

test('a started engine takes tasks at any time, and its streams last through idleness, a reload and a delivery', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, { repo }, { write }) => {
    const run = await openRun({ repo, plan: { verify: 'true' } });
    const starting = run.start();
    const collect = async (options) => {
      const all = [];
      for await (const event of run.events({ follow: true, ...options })) all.push(event);
      return all;
    };
    const [heard, leaving] = [[], new AbortController()];
    run.onEvent((event) => heard.push(event));
    const [whole, left] = [collect(), collect({ signal: leaving.signal })];
    await run.addTask({ id: 'early', run: 'echo > early' });
    const { ended } = await starting;
    await run.wait('early');
    leaving.abort();
    await left;

    // The first function makes the engine reopen.
    const agent = (job) => write(job, job.packet.task.id, job.prompt);
    const ids = ['a', 'b', 'c'];
    await Promise.all(ids.map((id) => run.addTask({ id, prompt: `Write ${id}.`, agent })));
    const shown = (await run.status()).tasks.map(({ id }) => id);
    for (const id of ids) await run.wait(id);
    const refused = await run.changeTask('a', { prompt: 'Another.' }).catch(({ message }) => message);
    const { state: delivery } = await run.finish({ landed: true });

    const after = heard.at(-1).seq;
    const resumed = collect({ after });
    await run.removeTask('a');
    await run.addTask({ id: 'late', run: (job) => write(job, 'late') });
    const live = await run.wait('late');
    await run.close();
    const seqs = (events) => events.map(({ seq }) => seq);
    const [all, last] = [await whole, await ended];
    return {
      ...{ shown, refused, delivery, live, last },
      landed: all.flatMap(({ kind, path, task }) => (kind === 'task' && path === 'landed' ? task : [])),
      streamed: seqs(all).filter((seq) => seq >= heard[0].seq),
      heard: seqs(heard),
      resumed: [seqs(await resumed), seqs(all).filter((seq) => seq > after)],
    };
  };
  const seen = await embed(repo, program, { repo: repo.dir });
  expect(seen).toMatchObject({ shown: ['early', 'a', 'b', 'c'], delivery: 'delivered', live: { state: 'running' } });
  expect(seen.refused).toContain('has landed a with another prompt');
  expect(seen.last.tasks.map(({ id, delivered }) => [id, delivered])).toEqual([
    ['early', true],
    ['b', true],
    ['c', true],
    ['late', false],
  ]);
  expect([...new Set(seen.landed)].sort()).toEqual(['a', 'b', 'c', 'early', 'late']);
  expect(seen.streamed).toEqual(seen.heard);
  expect(seen.resumed[0]).toEqual(seen.resumed[1]);
  expect(await repo.filesOn('main')).toEqual(expect.arrayContaining(['early', 'a', 'b', 'c']));
});

test('added tasks survive a kill, and those whose functions are gone wait for them and hold nothing up', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, { repo, isFirst }, { write, tally }) => {
    const run = await openRun({ repo, plan: { jobs: 1, verify: (job) => job.log('ok') } });
    await run.start();
    const work = (job) => {
      tally('calls', job.packet.task.id);
      return isFirst ? new Promise(() => {}) : write(job, job.packet.task.id);
    };
    const tasks = [
      { id: 'begun', prompt: 'Go.', agent: work },
      { id: 'queued', run: work },
    ];
    if (isFirst) {
      await run.addTask(tasks[0]);
      for await (const { job } of run.logs('begun', { follow: true })) if (job) break;
      await Promise.all([run.addTask(tasks[1]), run.addTask({ id: 'plain', run: 'echo > plain' })]);
      process.kill(process.pid, 'SIGKILL');
    }
    await run.wait('plain');
    await run.wait('queued');
    const waiting = await run.wait('begun');
    for (const task of [...tasks, ...tasks]) await run.addTask(task);
    await run.wait('begun');
    const last = await run.wait('queued');
    await run.close();
    return { waiting: waiting.tasks, last: last.tasks };
  };
  const killed = await startEmbedded(repo, program, { repo: repo.dir, isFirst: true }, { reject: false });
  expect([killed.stderr, killed.signal]).toEqual(['', 'SIGKILL']);
  const { waiting, last } = await embed(repo, program, { repo: repo.dir });
  const waits = { waiting: { kind: 'function', remedy: expect.stringContaining('addTask') } };
  expect(waiting).toMatchObject([waits, { ...waits, state: 'pending' }, { id: 'plain', state: 'landed' }]);
  expect(last).toMatchObject(Array(3).fill({ state: 'landed', attempts: 1 }));
  expect(repo.tally('calls')).toEqual(['begun', 'begun', 'queued']);
});

test('a program edits the committed plan file of an engine in another process, by the rules of any edit', async () => {
  const repo = await repoWith();
  const held = (id) => ({ id, run: `${waitsAt(id)}; echo > ${id}` });
  repo.plan({ tasks: [held('a'), touches('b', { needs: 'a' })] });
  await repo.commit({ 'ashore.yaml': readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8') });
  const engine = repo.start();
  await repo.reached('a');
  const program = async ({ openRun }, { repo, added }) => {
    const run = await openRun({ repo });
    const ids = async () => (await run.status()).tasks.map(({ id }) => id).join();
    const why = (call) => call.catch(({ message }) => message);
    const seen = [await run.addTask(added).then(ids), await run.removeTask('c').then(ids)];
    seen.push(await run.removeTask('b').then(ids), await why(run.removeTask('a')));
    seen.push(await why(run.addTask({ id: 'd', run() {} })));
    await run.changeTask('a', { run: 'echo > other' });
    return [...seen, (await run.wait('a')).tasks[0].reason.kind];
  };
  expect(await embed(repo, program, { repo: repo.dir, added: touches('c', { needs: 'a' }) })).toEqual([
    'a,b,c',
    'a,b',
    'a',
    expect.stringContaining('under way'),
    expect.stringContaining('another process'),
    'inputs-changed',
  ]);
  expect((await repo.finish(engine)).warnings).toEqual([]);
});

test('start rejects with a refusal, and an engine that fails later says so', async () => {
  const repo = await repoWith();
  const program = async ({ openRun, Refusal }, { repo }) => {
    const refusal = await (await openRun({ repo, plan: { verify: 'false' } })).start().catch((error) => error);
    const inspect = () => Promise.reject(new Refusal('environment', 'The disk is gone.', 'Bring it back.'));
    const run = await openRun({ repo, plan: { name: 'other' }, actors: { inspect } });
    const { ended } = await run.start();
    await run.addTask({ id: 'a', run: 'echo > a' });
    return [refusal.message, await ended.catch(({ message }) => message)];
  };
  expect(await embed(repo, program, { repo: repo.dir })).toEqual([
    expect.stringContaining('`false`'),
    'The disk is gone.',
  ]);
});

test('an engine with no task yet is refused if a hook or the lack of a remote would stop the work to come', async () => {
  const repo = await repoWith();
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nno-such-linter\n' });
  await repo.sh('chmod +x .git/hooks/pre-commit');
  const program = async ({ openRun }, { repo }) => {
    const refusals = [];
    for (const plan of [{ name: 'hooked' }, { name: 'pushing', hooks: false, deliver: 'pr' }]) {
      const run = await openRun({ repo, plan });
      refusals.push(await run.start().catch(({ message }) => message));
      await run.close();
    }
    return refusals;
  };
  expect(await embed(repo, program, { repo: repo.dir })).toEqual([
    expect.stringContaining('fails on the base'),
    expect.stringContaining('remote'),
  ]);
});

test('a wrapped effect calls the own one, and a function of a live run can deliver through that run', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, { repo }, { write }) => {
    const calls = [];
    const noted =
      (name) =>
      async (input, { next }) => {
        calls.push(name);
        return next(input).finally(() => calls.push(`${name} ended`));
      };
    const inspect = async ({ work }, { next }) => [...(await next()), ...(await next())].filter(() => work);
    const deliver = async (job) => write(job, 'b', (await run.finish({ landed: true })).state);
    const plan = {
      verify: () => true,
      tasks: [
        { id: 'a', run: 'echo > a' },
        { id: 'b', needs: 'a', run: deliver },
      ],
    };
    const run = await openRun({ repo, plan, actors: { schedule: noted('schedule'), land: noted('land'), inspect } });
    return { status: await run.drain(), calls };
  };
  const { status, calls } = await embed(repo, program, { repo: repo.dir });
  expect(status).toMatchObject({ state: 'done', tasks: [{ delivered: true }, { state: 'landed' }] });
  expect(calls).toEqual(['schedule', 'land', 'land ended', 'land', 'land ended', 'schedule ended']);
  expect(await repo.git('show', 'ashore/work:b')).toBe('delivered');
});

test("a program's own source gives the tasks, and its own forge gets their pull requests", async () => {
  const repo = await repoWith();
  await repo.sh(
    'git init -q --bare "$SCRATCH/remote" && git remote add origin "$SCRATCH/remote" && git push -q origin main',
  );
  const program = async ({ openRun }, { repo }, { write }) => {
    class Tracker {
      heard = [];
      list = () => ({ tasks: [{ id: 't-1', title: 'Add a cart' }] });
      report({ task, event }) {
        this.heard.push(`${task} ${event}`);
      }
    }
    const [source, pulls] = [new Tracker(), new Map()];
    const forge = ({ git, name }) => ({
      name: 'Ours',
      requireAccess: async () => {},
      whoAmI: async () => 'bot',
      mayWrite: async () => true,
      listPulls: async () => [...pulls].map(([branch, { number }]) => ({ number, branch, base: 'main', stamp: '' })),
      findPull: async (branch) => pulls.get(branch) ?? null,
      withChecks: async (pull) => pull,
      checksOn: async () => [],
      reviewsOf: async () => [],
      commentsOn: async () => [],
      async describePull(branch, { title }) {
        const [head] = (await git.text(['ls-remote', name, branch])).split('\t');
        const url = `ours:${title}`;
        pulls.set(branch, {
          number: 1,
          url,
          head,
          base: 'main',
          state: 'open',
          mergeCommit: null,
          checks: 'passed',
          readiness: '',
        });
        return url;
      },
    });
    const plan = { source, deliver: 'pr', verify: 'true', agent: (job) => write(job, 'cart') };
    return { status: await (await openRun({ repo, plan, forge })).drain(), heard: source.heard };
  };
  const { status, heard } = await embed(repo, program, { repo: repo.dir });
  expect(status.tasks).toMatchObject([{ id: 't-1', delivery: { state: 'open', url: 'ours:Add a cart' } }]);
  expect(heard).toEqual(expect.arrayContaining(['t-1 started', 't-1 landed']));
  expect((await repo.ashore('run')).stderr).toContain('function:source.list');
});

test('a step that is delivering when the run is closed has not failed, and delivers after the restart', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, { repo, closes }) => {
    const deliver = async () => (await run.finish({ landed: true })).state === 'delivered';
    const steps = [{ id: 'deliver', at: 'landed', run: deliver }];
    const run = await openRun({ repo, plan: { verify: 'true', steps } });
    run.onEvent(({ kind }) => closes && kind === 'finish' && run.close());
    await run.addTask({ id: 'a', run: 'echo > a' });
    return (await run.drain()).tasks[0];
  };
  expect((await embed(repo, program, { repo: repo.dir, closes: true })).waiting).toBeUndefined();
  expect(await embed(repo, program, { repo: repo.dir })).toMatchObject({ delivered: true });
  expect(await repo.filesOn('main')).toContain('a');
});
