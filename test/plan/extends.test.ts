import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseSource } from '../../dist/engine/locate/plan-file.js';
import { asWritten } from '../../dist/plan/plan.js';

/** Reads the first of these files as the plan. */
async function read(files) {
  const folder = mkdtempSync(join(tmpdir(), 'ashore-extends-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const [[shownAs, text]] = Object.entries(files);
  return parseSource({ path: join(folder, shownAs), shownAs, text }).finally(() => rmSync(folder, { recursive: true }));
}

const errorOf = (files) => read(files).catch(({ message }) => message);

test('the nearest file that has a key decides it, and a printed plan means the same', async () => {
  const plan = await read({
    'plans/a.yaml': 'extends: ../shared/b.yaml\njobs: 2\nenv: { A: a }\ntasks: { id: t, prompt: Do, repo: api }',
    'shared/b.yaml': 'extends: ../c.yaml\nname: b\nbranch: b\njobs: 3\nrepos: { api: ../../api, ui: { path: ui } }',
    'c.yaml':
      'verify: make\nagent: x\nagents: { x: { command: x } }\nenv: { A: c, C: c }\nbudget: { task: 2 }\ntasks: 7',
  });
  expect(plan).toMatchObject({
    ...{ name: 'a', jobs: 2, env: { A: 'a', C: 'c' }, verify: [{ run: 'make' }] },
    repos: { api: { path: '../../api' }, ui: { path: '../shared/ui' } },
    tasks: [{ id: 't', agent: 'x', budget: { usd: 2 } }],
  });
  expect(plan.branch).toBeUndefined();
  expect(await read({ 'plans/a.json': JSON.stringify(asWritten(plan)) })).toEqual(plan);
});

test('an error names the file and the line that have it', async () => {
  const message = await errorOf({
    'plans/a.yaml': 'extends: ../b.yaml\nagents:\n  own: { use: nothing }',
    'b.yaml': '\n\n\njobs: many\nagents:\n  theirs: { fallback: nobody, command: x }\nverfy: x',
  });
  expect(message.split('\n').map((line) => line.split(': ')[0])).toEqual([
    'plans/a.yaml:3',
    'b.yaml:4',
    'b.yaml:6',
    'b.yaml:7',
  ]);
});

const chain = Object.fromEntries(Array.from({ length: 13 }, (_, at) => [`${at}.yaml`, `extends: ${at + 1}.yaml`]));

test.each([
  [
    { 'a.yaml': 'extends: b.yaml', 'b.yaml': '\nextends: a.yaml' },
    'b.yaml:2: extends makes a cycle: a.yaml → b.yaml → a.yaml',
  ],
  [{ 'a.yaml': 'jobs: 1\nextends: b.yaml' }, 'a.yaml:2: extends cannot be followed: b.yaml does not exist'],
  [{ 'a.yaml': 'extends: [b.yaml, c.yaml]' }, 'a.yaml:1: extends must be the path of one plan file'],
  [{ 'a.yaml': 'extends: b.yaml', 'b.yaml': '' }, 'a.yaml:1: extends names b.yaml, which is not a mapping'],
  [chain, '10.yaml:1: extends makes a chain of more files than the limit of 10'],
])('a bad chain is refused (%#)', async (files, expected) => {
  expect(await errorOf(files)).toContain(expected);
});
