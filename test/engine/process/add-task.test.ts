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
