import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { readPlan } from '../../../dist/engine/locate/read-plan.js';
import { initPlan } from '../../../dist/engine/setup/init.js';
import { repoWith } from '../../driver.js';
import { onlyOnPath } from './fake-path.js';

const manifest = (more = {}) => JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { jest: '1' }, ...more });
const planIn = (repo) => readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8');

test('init finds the agent, the commands and the task list, and never replaces a plan unasked', async () => {
  const todo = '- [x] Start\n- [ ] Add a cart: with lines\n- [ ] Add payment\n';
  const repo = await repoWith({ 'package.json': manifest(), 'package-lock.json': '{}', 'TODO.md': todo, 'src/a': '' });
  onlyOnPath(repo, { codex: 'touch "$SCRATCH/started"', pi: '' });
  const { exitCode, stdout } = await repo.ashore('-C', 'src', 'init');
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/codex \(also installed: pi\).*2 tasks from ..\/TODO.md/s),
  ]);
  expect(existsSync(join(repo.scratch, 'started'))).toBe(false);
  expect(await readPlan({ repo: repo.dir })).toMatchObject({
    ...{ agent: 'codex', setup: ['npm ci'], verify: [{ run: 'npm test' }] },
    tasks: [{ title: 'Add a cart: with lines' }, { title: 'Add payment' }],
  });
  expect(existsSync(fileURLToPath(/\$schema=(.*)/.exec(planIn(repo))[1]))).toBe(true);

  repo.plan('mine');
  await expect(initPlan({ repo: repo.dir })).rejects.toThrow('ashore.yaml exists');
  expect(planIn(repo)).toBe('mine');
  expect(await initPlan({ repo: repo.dir, force: true })).toMatchObject({ isReplaced: true });
  expect(planIn(repo)).toContain('Add payment');
});

test('among several unfinished lists none is taken until one is named', async () => {
  const repo = await repoWith({ 'a/tasks.md': '- [ ] First\n', 'b/tasks.md': '- [ ] Second\n' });
  expect(await initPlan({ repo: repo.dir })).toMatchObject({ imported: undefined, lists: [{}, {}] });
  await initPlan({ repo: repo.dir, list: 'b', force: true });
  expect((await readPlan({ repo: repo.dir })).tasks).toMatchObject([{ title: 'Second' }]);
});

const venv = 'python3 -m venv .venv';
const testCase = 'import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n';
const mocking = 'from unittest.mock import patch\ndef test_a():\n    assert False\n';

test.each([
  ['nothing known', { 'package.json': '{ broken' }, [], []],
  [
    'a new npm package',
    { 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' },
    [],
    [],
  ],
  [
    'npm with an ignored lockfile',
    { 'package.json': manifest(), 'package-lock.json': '', '.gitignore': 'package-lock.json' },
    ['npm install --no-package-lock'],
    ['npm test'],
  ],
  [
    'pnpm',
    { 'package.json': manifest({ scripts: { test: 'vitest', build: 'tsc' } }), 'pnpm-lock.yaml': '' },
    ['pnpm install --frozen-lockfile'],
    ['pnpm run build', 'CI=true pnpm test'],
  ],
  [
    'yarn 4',
    { 'package.json': manifest({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' },
    ['yarn install --immutable'],
    ['yarn test'],
  ],
  [
    'pip',
    { 'pyproject.toml': '[project]\noptional-dependencies.test = ["pytest"]', 'tests/test_a.py': '' },
    [venv, ".venv/bin/pip install -e '.[test]' pytest"],
    ['.venv/bin/python -m pytest'],
  ],
  [
    'unittest',
    { 'requirements.txt': 'six', 'tests/test_a.py': testCase },
    [venv, '.venv/bin/pip install -r requirements.txt'],
    ['.venv/bin/python -m unittest discover -s tests'],
  ],
  ...Object.entries({
    'functions that only import unittest.mock': { 'tests/__init__.py': '', 'tests/test_a.py': mocking },
    'a function beside a TestCase': { 'test_a.py': testCase + mocking },
    'a plain class beside a TestCase': { 'test_a.py': `${testCase}class TestB:\n    def test_b(self): pass\n` },
    'a TestCase in a file that discovery passes over': { 'a_test.py': testCase },
    'a conftest.py': { 'test_a.py': testCase, 'conftest.py': '' },
    'one function among many TestCases': {
      ...Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`test_a${index}.py`, testCase])),
      'test_z.py': mocking,
    },
  }).map(([name, tests]) => [
    name,
    { 'pyproject.toml': '[tool.black]', ...tests },
    [venv, '.venv/bin/pip install pytest'],
    ['.venv/bin/python -m pytest'],
  ]),
  [
    'TestCases in folders that are not packages',
    {
      ...{ 'setup.cfg': '', 'app/__init__.py': '', 'app/test_a.py': testCase, 'tests/test_b.py': testCase },
      ...{ 'tests/unit/test_c.py': testCase, 'tests/web/__init__.py': '', 'tests/web/test_d.py': testCase },
    },
    [],
    ['', ' -s tests', ' -s tests/unit'].map((start) => `python3 -m unittest discover${start}`),
  ],
  [
    'Go and Cargo',
    { 'go.mod': '', 'Cargo.toml': '', Makefile: 'test:' },
    ['go mod download', 'cargo fetch'],
    ['go test ./...', 'cargo test'],
  ],
  ['make', { Makefile: 'test := 1\n.PHONY: check\nall check: a.c\n' }, [], ['make check']],
])('the commands of a project with %s', async (_, files, setup, verify) => {
  const repo = await repoWith(null);
  repo.write(files);
  await initPlan({ repo: repo.dir });
  expect(await readPlan({ repo: repo.dir })).toMatchObject({
    setup,
    verify: verify.map((run) => ({ run })),
    tasks: [],
  });
});

test('a unittest check fails in a worktree that has no test', async () => {
  const repo = await repoWith({ 'setup.cfg': '' });
  repo.write({ 'test_a.py': testCase });
  onlyOnPath(repo, { python3: 'echo "Ran 0 tests in 0.000s" >&2' });
  await repo.ashore('init');
  const { exitCode, stdout } = await repo.ashore('doctor');
  expect([exitCode, stdout]).toEqual([2, expect.stringMatching(/✗ check .*Ran 0 tests/)]);
});
