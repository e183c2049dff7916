import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readPlan } from '../../../dist/engine/locate/read-plan.js';
import { openRun } from '../../../dist/engine/run.js';
import { findTaskLists, importPlan } from '../../../dist/engine/setup/import.js';
import { repoWith } from '../../driver.js';
import { lines } from './lists.js';

const master = { tasks: [{ id: 1, title: 'Cart', status: 'pending', dependencies: [9] }] };

test('import writes a plan with its notices, and replaces no file unasked', async () => {
  const repo = await repoWith({ 'tasks/tasks.json': `\ufeff${JSON.stringify(master)}` });
  const first = await repo.ashore('import', 'tasks', '--out', 'ashore.yaml', '--json');
  expect(first.json).toEqual({ tasks: [{ id: '1', title: 'Cart', needs: [], prompt: 'Cart' }] });
  expect(first.stderr).toContain('! 1 needs "9"');
  expect(readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8')).toContain('# ! 1 needs "9"');
  expect((await readPlan({ repo: repo.dir })).tasks).toMatchObject([{ id: '1', prompt: 'Cart' }]);

  repo.plan('mine');
  const second = await repo.ashore('import', 'tasks', '--out', 'ashore.yaml');
  expect(second).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--force') });
  expect(readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8')).toBe('mine');
});

test('a task list runs directly, and its run is found by its file or its folder, even once the list is broken', async () => {
  const path = 'specs/001-cart/tasks.md';
  const repo = await repoWith({
    [path]: lines('## Phase 1', '- [ ] T001 Add a cart', '## Phase 2', '- [ ] T002 Pay'),
    'package.json': '{ "scripts": { "test": "true" } }',
  });
  const result = JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: 'Done' });
  repo.write({ '../claude': lines('#!/bin/sh', 'cat > "$ASHORE_TASK.txt"', `echo '${result}'`) });
  // A task list cannot turn the sandbox off, and this machine may have none.
  repo.write({ '../bwrap': lines('#!/bin/sh', 'for each; do shift; [ "$each" != -- ] || exec "$@"; done') });
  for (const program of ['claude', 'bwrap']) chmodSync(join(repo.scratch, program), 0o755);
  const env = { PATH: `${repo.scratch}:${process.env.PATH}` };

  const run = await repo.finish(repo.start(['run', '-f', path, '--agent', 'claude', '--json'], { env }));
  expect(run).toMatchObject({ exitCode: 0, state: 'done', branch: 'ashore/001-cart' });
  expect(await repo.landedOn(run.branch)).toEqual(['phase-1', 'phase-2']);
  expect(await repo.git('show', `${run.branch}:phase-1.txt`)).toContain('T001 Add a cart');

  const stateBy = async (plan) => (await (await openRun({ repo: repo.dir, plan })).status()).state;
  expect([await stateBy(path), await stateBy('specs')]).toEqual(['done', 'done']);
  repo.write({ [path]: 'Nothing' });
  expect([await stateBy(path), await stateBy('specs')]).toEqual(['done', 'done']);
});

test("a JSON plan is told from Task Master's file, and a folder with several lists is not guessed at", async () => {
  const repo = await repoWith({
    'plan.json': JSON.stringify({ agent: 'codex', tasks: [{ id: 'a', title: 'Say "status": ok', needs: [] }] }),
    'tasks.json': JSON.stringify(master),
    'typo.json': JSON.stringify({ tasks: [{ id: 'a', title: 'A', prompt: 'Do', dependencies: ['b'] }] }),
    'TODO.md': '- [ ] Pay',
  });
  const notices = [];
  const read = (plan) => readPlan({ repo: repo.dir, plan, agent: 'pi', notice: (text) => notices.push(text) });
  expect(await read('plan.json')).toMatchObject({ name: 'plan', tasks: [{ id: 'a', agent: 'pi' }] });
  expect(await read('tasks.json')).toMatchObject({ name: 'tasks', tasks: [{ id: '1', agent: 'pi' }] });
  expect(notices).toHaveLength(1);
  await expect(read('typo.json')).rejects.toThrow('unknown key "dependencies"');

  expect(findTaskLists(repo.dir)).toEqual([
    { path: 'tasks.json', format: 'task-master' },
    { path: 'TODO.md', format: 'checklist' },
  ]);
  await expect(importPlan({ repo: repo.dir, path: '.' })).rejects.toThrow('2 task lists: tasks.json, TODO.md');
  expect((await importPlan({ repo: repo.dir, path: '.', from: 'checklist' })).path).toBe('TODO.md');
  await expect(importPlan({ repo: repo.dir, path: '.', from: 'kyro' })).rejects.toThrow('did you mean "kiro"?');
});
