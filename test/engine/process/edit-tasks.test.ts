import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { openRun } from '../../../dist/index.js';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';

const laidOut = 'tasks:\n-   id: 007   # The first.\n    run: >-\n      one\n      two\n';

test('a task is added to a plan in any layout, and the rest of the plan means what it did', async () => {
  const repo = await repoWith();
  const plans = {
    'laid-out.yaml': `${laidOut}\n# Kept.\njobs: 2\n`,
    'unended.yaml': '# Kept.\ntasks:\n  - { id: 007, run: one two } # And this.',
    'indented.yaml': 'tasks:\n  - id: 007\n    run: one two\n\n  # Kept.\n  # - id: old\njobs: 2\n',
    'windows.yaml': '# Kept.\r\ntasks:\r\n  - id: 007\r\n    run: one two\r\n',
    'flow.yaml': '# Kept.\ncontext:\ntasks: [{ id: 007, run: one two }]\n',
    'single.yaml': '# Kept.\ntasks: { id: 007, run: one two }\n',
    'plan.json': '{ "context": "# Kept.", "tasks": [{ "id": "007", "run": "one two" }] }',
  };
  repo.write(plans);
  const added = { id: 'null', run: '! grep "a: b" #c\n\n  true\n', attempts: 2, allowEmpty: true };
  for (const plan of Object.keys(plans)) {
    const open = () => openRun({ repo: repo.dir, plan });
    const before = await (await open()).plan();
    await expect((await open()).addTask({ id: '007', run: 'true' })).rejects.toThrow('duplicate id');
    expect(readFileSync(join(repo.dir, plan), 'utf8')).toBe(plans[plan]);
    await (await open()).addTask(added);
    expect(await (await open()).plan()).toEqual({
      ...before,
      tasks: [...before.tasks, expect.objectContaining(added)],
    });
    expect(readFileSync(join(repo.dir, plan), 'utf8')).toContain('# Kept.');
  }
  expect(readFileSync(join(repo.dir, 'laid-out.yaml'), 'utf8')).toContain(laidOut);
});

test('a live engine takes an added task and an edited one without restarting any machine', async () => {
  const repo = await repoWith();
  const slow = {
    id: 'slow',
    run: `SCRATCH='${repo.scratch}'; ${tallies('starts')}; ${waitsAt('slow')}; echo slow > slow`,
  };
  const planWith = (...tasks) => repo.plan({ jobs: 2, tasks: [slow, ...tasks] });
  planWith(touches('later', { needs: 'slow' }));
  const actorsOfRun = new Set();
  const inspect = ({ actorRef }) => actorRef.id === 'run/@run' && actorsOfRun.add(actorRef);
  const run = await openRun({ repo: repo.dir, inspect });
  let heard = [];
  run.subscribe(({ tasks }) => (heard = tasks.map(({ id }) => id)));
  const draining = run.drain();
  await repo.reached('slow');

  // This task cannot start yet, so nothing but the edit tells subscribers of it.
  planWith(touches('later', { needs: 'slow' }), touches('queued', { needs: 'slow' }));
  await until(() => heard.includes('queued'));

  planWith({ id: 'later', needs: 'slow', run: 'echo edited > edited' }, touches('added'));
  await until(async () => (await run.status()).tasks.some(({ id, state }) => id === 'added' && state === 'landed'));
  repo.open('slow');

  expect((await draining).state).toBe('done');
  expect(await repo.filesOn('ashore/work')).toEqual(expect.arrayContaining(['slow', 'added', 'edited']));
  expect(repo.tally('starts')).toEqual(['slow']);
  expect(actorsOfRun.size).toBe(1);
});

test('a task is changed and removed in any layout, and the lines of the others stay', async () => {
  const repo = await repoWith();
  const plans = {
    'laid-out.yaml': `${laidOut}\n# Kept.\n-   id: b\n    prompt: Go.   # Why.\n    attempts: 2\n\n-   id: c\n    run: c\njobs: 2\n`,
    'lines.yaml':
      'tasks:\n  - { id: 007, run: one two }\n  # Kept.\n  - { id: b, prompt: Go., attempts: 2 }\n  - { id: c, run: c }',
    'flow.yaml':
      '# Kept.\ntasks: [{ id: 007, run: one two }, { id: b, prompt: Go., attempts: 2 }, { id: c, run: c }]\n',
    'plan.json': JSON.stringify({
      context: '# Kept.',
      tasks: [
        { id: '007', run: 'one two' },
        { id: 'b', prompt: 'Go.', attempts: 2 },
        { id: 'c', run: 'c' },
      ],
    }),
  };
  repo.write(plans);
  for (const plan of Object.keys(plans)) {
    const run = await openRun({ repo: repo.dir, plan });
    await Promise.all([
      run.changeTask('b', { run: 'a: b\nc', needs: ['007'], attempts: undefined }),
      run.removeTask('c'),
    ]);
    expect((await run.plan()).tasks).toMatchObject([
      { id: '007', run: 'one two' },
      { id: 'b', run: 'a: b\nc', needs: ['007'], attempts: 1 },
    ]);
    expect(readFileSync(join(repo.dir, plan), 'utf8')).toContain('# Kept.');
  }
  expect(readFileSync(join(repo.dir, 'laid-out.yaml'), 'utf8')).toContain(laidOut);
  const run = await openRun({ repo: repo.dir, plan: 'lines.yaml' });
  await Promise.all([run.removeTask('b'), run.removeTask('007')]);
  await run.addTask(touches('new'));
  expect((await run.plan()).tasks).toMatchObject([{ id: 'new' }]);
});

test("a task's text goes into the plan file unchanged", async () => {
  const repo = await repoWith();
  repo.write({ 'ashore.yaml': 'agent: manual\ntasks:\n  - id: a\n    prompt: Go.\n' });
  const run = await openRun({ repo: repo.dir });
  const prompt = '  if (a)\n    b();\none\u2028two\n';
  await run.addTask({ id: 'b', prompt });
  await run.changeTask('a', { prompt });
  expect((await run.plan()).tasks).toMatchObject([{ prompt }, { prompt }]);
});

test('a removed task does not come back from an edit that the plan file had overruled', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a')] });
  const run = await openRun({ repo: repo.dir });
  await run.addTask({ id: 'b', run() {} });
  repo.plan({ tasks: [touches('a'), touches('b')] });
  await run.removeTask('b');
  expect((await run.status()).tasks).toMatchObject([{ id: 'a' }]);
});

test('a bad edit is refused with a remedy, and takes no other with it', async () => {
  const repo = await repoWith();
  const plan = { tasks: [touches('a'), touches('b', { needs: 'a' })] };
  const run = await openRun({ repo: repo.dir, plan });
  const calls = [
    [run.addTask(touches('c', { needs: 'b' }))],
    [run.addTask({ idd: 5 }), 'needs an "id"'],
    [run.addTask(null), 'takes an object'],
    [run.addTask({ id: 'd', run: 'true', nedes: 'a' }), 'did you mean "needs"'],
    [run.addTask({ id: 'd', run: 'true', needs: 'z' }), 'unknown task "z"'],
    [run.addTask({ id: 'd', prompt: 'Go.' }), 'No agent is named'],
    [run.addTask({ id: 'd', run: 'true', title: () => 'x' }), '"title" cannot be a function'],
    [run.addTask({ id: 'd', run: 'function:a.run' }), 'Give the function itself'],
    [run.addTask({ id: 'c', run: 'other' }), 'duplicate id'],
    [run.addTask(touches('c', { needs: 'b' }))],
    [run.addTask(touches('a'))],
    [run.changeTask('a', { needs: 'c' }), 'cycle in needs'],
    [run.changeTask('a', { id: 'z' }), 'cannot change an id'],
    [run.changeTask('aa', {}), 'no task "aa"'],
    [run.removeTask('a'), '"supersedes" of b'],
    [run.changeTask('c', { needs: 'a' })],
    [run.removeTask('b')],
    [run.changeTask('a', { run: 'changed' })],
  ];
  const results = await Promise.all(calls.map(([call]) => call.catch((error) => error.remedy && error.message)));
  expect(results).toEqual(calls.map(([, words]) => words && expect.stringContaining(words)));

  const tasksWith = async (given) => (await (await openRun({ repo: repo.dir, plan: given })).plan()).tasks;
  expect(await tasksWith(plan)).toMatchObject([
    { id: 'a', run: 'changed' },
    { id: 'c', needs: ['a'] },
  ]);
  expect((await repo.ashore('status', '--json')).json.tasks.map(({ id }) => id)).toEqual(['a', 'c']);
  // A later version of the program has the last word on its own tasks, and its defaults reach the added one.
  expect(await tasksWith({ attempts: 5, tasks: [{ id: 'a', run: 'newer' }] })).toMatchObject([
    { id: 'a', run: 'newer' },
    { id: 'c', attempts: 5 },
  ]);
});
