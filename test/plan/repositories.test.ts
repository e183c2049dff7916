import { expect, test } from '@jest/globals';
import { withRoles } from '../../dist/plan/functions.js';
import { asWritten } from '../../dist/plan/plan.js';
import { planIn } from '../../dist/plan/repositories.js';
import { barrierNamed, withBarriers } from '../../dist/plan/waves.js';
import { Pool } from '../../machines/run/pool.js';
import { nothingHeld } from '../../machines/values.js';
import { errorsIn, read } from './reading.js';

test('faults in repos and repo are given with their lines', () => {
  const text = [
    'verify: { run: x, covers: R1 }',
    'repos:',
    '  api: { path: ../api, verify: y }',
    '  my lib: ../lib',
    '  API: ../other',
    '  web: { base: main, jobs: 2 }',
    'tasks:',
    '  - { id: a, run: x, repo: apj }',
    '  - { id: b, run: x, requirements: { R1: It works. } }',
    '  - { id: c, run: x, repo: api, supersedes: b }',
    '  - { id: d, run: x, repo: api, requirements: { R1: It works. } }',
    '  - { id: e, run: x, repo: constructor }',
  ].join('\n');
  expect(errorsIn(text)).toEqual(
    [
      /:4: "my lib" cannot name a repository/,
      /:5: "API" and "api" would both be ASHORE_REPO_API/,
      /:6: repos.web.path is missing/,
      /:6: unknown key "jobs"/,
      /:8: .*unknown repository "apj"; did you mean "api"/,
      /:10: .*cannot supersede "b", whose checks run in the home repository/,
      /:11: no check covers the requirement "R1"/,
      /:12: .*unknown repository "constructor"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(errorsIn('tasks: { id: a, run: x, repo: api }')).toEqual([expect.stringContaining('under "repos"')]);
});

const plan = read(`
setup: install
verify: test
repos:
  api: { path: ../api, setup: [], verify: pytest, base: develop }
  lib: ../lib
tasks:
  - { id: a, run: x, wave: 1, repo: api }
  - { id: b, run: x, wave: 1, repo: lib }
  - { id: c, run: x, wave: 2, repo: api }
`);

test("a repository has the plan's settings unless it has its own, and none if no task works in it", () => {
  const settingsIn = (repo) => {
    const { setup, verify, base } = planIn(plan, repo);
    return [setup, verify.map(({ run }) => run), base];
  };
  expect(['api', 'lib', undefined].map(settingsIn)).toEqual([
    [[], ['pytest'], 'develop'],
    [['install'], ['test'], undefined],
    [[], [], undefined],
  ]);
  expect(read(JSON.stringify(asWritten(plan)))).toEqual(plan);
});

test("a program's verifier guards a repository that has checks of its own too", () => {
  const cast = read(JSON.stringify(withRoles(asWritten(plan), { verifier: true })));
  expect(['api', 'lib'].map((repo) => planIn(cast, repo).verify.map(({ run }) => run))).toEqual([
    ['pytest', 'function:actors.verifier'],
    ['test', 'function:actors.verifier'],
  ]);
});

test('a wave has a barrier in each of its repositories, and the next waits for them all', () => {
  const needs = Object.fromEntries(withBarriers(plan.tasks).map((node) => [node.id, node.needs]));
  expect(needs).toMatchObject({ '@wave-1:api': ['a'], '@wave-1:lib': ['b'], c: ['@wave-1:api', '@wave-1:lib'] });
  const named = ['wave-1:lib', 'wave-2', 'wave-1', 'wave-2:lib'].map((text) => barrierNamed(plan.tasks, text));
  expect(named).toEqual(['@wave-1:lib', '@wave-2:api', undefined, undefined]);
});

test('repositories share the seats and the locks, and each numbers its own workspaces', () => {
  const pool = new Pool({ jobs: 3, checkJobs: 3 }, (owner) => owner.split('-')[0]);
  const take = (task, locks = []) => {
    const holds = pool.offer({ holder: `task/${task}`, has: nothingHeld, workspace: 'work', seat: true, locks });
    if (holds) pool.update(`task/${task}`, holds);
    return holds?.workspace;
  };
  expect([take('api-1', ['db']), take('web-1', ['db']), take('web-2'), take('api-2'), take('web-3')]).toEqual([
    'work-1',
    undefined,
    'work-1',
    'work-2',
    undefined,
  ]);
});
