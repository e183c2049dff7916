import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { asks, outcomesOf, scripted, titlesOf } from './scripts.js';

test('a change stays within its files and off protected paths, and cannot rewrite its own checks', async () => {
  const repo = await repoWith({ 'src/a': 'a\n', 'src/b': 'b\n', 'lib/c': 'c\n', 'ci/run': 'x\n', 'ci/other': 'y\n' });
  const within = (id, run, files) => ({ id, run, files });
  repo.plan({
    protect: 'ci',
    generated: { 'deps.lock': 'true' },
    tasks: [
      within('inside', 'echo 1 > src/new; echo 1 > deps.lock', 'src/**'),
      within('renames-out', 'mv src/a lib/a', 'src'),
      within('renames-in', 'mv lib/c src/c', 'src'),
      within('deletes', 'rm lib/c; echo 1 >> src/b', 'src'),
      within('mode', 'chmod +x lib/c', 'src'),
      within('protected', 'echo 1 >> ci/run', '**'),
      within('named', 'echo 1 >> ci/other', 'ci/other'),
      within('plan', 'echo "# mine" >> ashore.yaml'),
      { ...within('replans', 'echo "tasks: []" > ashore.yaml', 'ashore.yaml'), verify: 'false' },
    ],
  });
  await repo.sh('git add ashore.yaml && git commit -qm Plan');
  const run = await repo.run();

  expect(run.exitCode).toBe(1);
  expect(Object.fromEntries(run.tasks.map((task) => [task.id, titlesOf(task)]))).toEqual({
    inside: [],
    'renames-out': ["lib/a is outside the task's files, and was added"],
    'renames-in': ["lib/c is outside the task's files, and was deleted"],
    deletes: ["lib/c is outside the task's files, and was deleted"],
    mode: ["lib/c is outside the task's files, and was modified"],
    protected: ['ci/run is protected, and was modified'],
    named: [],
    plan: ['ashore.yaml is protected, and was modified'],
    replans: ['`false` failed (exit 1)'],
  });
  for (const task of run.tasks.filter(({ id, state }) => state === 'blocked' && id !== 'replans')) {
    expect([task.reason.kind, task.findings[0].commit]).toEqual(['out-of-scope', task.work]);
  }
  expect((await repo.landedOn()).sort()).toEqual(['inside', 'named']);
});

test('a glob may lead through folders with parentheses and brackets in their names', async () => {
  const repo = await repoWith({ 'app/(auth)/page': '', 'app/(shop)/page': '', 'app/[...slug]/page': '' });
  repo.write({ 'app/[...slug]/.env': '' });
  const run = await repo.run({
    protect: 'app/(auth)/**',
    copy: 'app/[...slug]/.env*',
    tasks: [
      { id: 'auth', run: 'echo 1 > "app/(auth)/page"' },
      { id: 'shop', files: 'app/(shop)/**', run: 'echo 1 > "app/(shop)/page"' },
      { id: 'slug', files: 'app/[...slug]/**', run: 'cd "app/[...slug]" && test -f .env && echo 1 > page' },
    ],
  });
  expect(run.states()).toEqual(['blocked', 'landed', 'landed']);
  expect(titlesOf(run.task('auth'))).toEqual(['app/(auth)/page is protected, and was modified']);
});

test('a path after ! is taken out of protect and of requires, and names nothing', async () => {
  const repo = await repoWith({ 'config/prod': '', 'config/dev': '', 'src/index': '', 'a.lock': '' });
  const run = await repo.run({
    protect: ['config', '!./config/dev', '*.lock'],
    tasks: [
      touches('unrelated'),
      { id: 'dev', run: 'echo 1 > config/dev' },
      { id: 'prod', run: 'echo 1 > config/prod' },
      { id: 'lock', files: '!b.lock', run: 'echo 1 > a.lock' },
      touches('lacks', { requires: ['src/*', '!src/index'] }),
    ],
  });
  expect(run.states()).toEqual(['landed', 'landed', 'blocked', 'blocked', 'blocked']);
  expect(run.tasks.flatMap(titlesOf)).toEqual([
    'config/prod is protected, and was modified',
    'a.lock is protected, and was modified',
    'src/* is required, and is missing',
  ]);
});

test('a path after ! in generated is not made anew, and has no command', async () => {
  const repo = await repoWith({ 'made/list': '', 'made/kept': 'mine' });
  const adds = (id) => ({ id, run: `${waitsAt('both')}; touch ${id}; echo ${id} > made/list` });
  repo.plan({
    generated: { made: 'ls a b | tee made/list made/kept', '!made/kept': 'false' },
    tasks: [adds('a'), adds('b')],
  });
  const engine = repo.start();
  await repo.reached('both', 2);
  repo.open('both');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed']);
  expect(await repo.git('show', 'ashore/work:made/list', 'ashore/work:made/kept')).toBe('a\nb\nmine');
});

test('required and forbidden files, forbidden lines and new dependencies each stop a change', async () => {
  const repo = await repoWith({ 'old.js': 'debugger\n', 'package.json': '{"dependencies":{"a":"1"}}\n', legacy: '' });
  const depends = (names) => `echo '{"dependencies":{${names.map((name) => `"${name}":"2"`)}}}' > package.json`;
  const run = await repo.run({
    forbidPatterns: 'debugger$',
    maxNewDependencies: 1,
    tasks: [
      touches('lacks', { requires: ['lacks', 'docs/*.md'] }),
      touches('leaves', { forbids: 'legacy' }),
      { id: 'adds', run: `printf 'fine\\r\\ndebugger\\r\\n' > 'é "q".js'` },
      { id: 'hides', run: `echo '* -diff' > .gitattributes; echo '++ debugger' > hidden.js` },
      { id: 'too-many', run: depends(['a', 'b', 'c']) },
      { id: 'honest', run: `mv old.js new.js; ${depends(['a', 'b'])}`, requires: 'new.js', forbids: 'old.js' },
    ],
  });

  expect(run.tasks.map(titlesOf)).toEqual([
    ['docs/*.md is required, and is missing'],
    ['legacy is forbidden, and is there'],
    ['a line added to é "q".js matches the forbidden pattern debugger$'],
    ['a line added to hidden.js matches the forbidden pattern debugger$'],
    ['new dependencies: b, c (2, and the most allowed is 1)'],
    [],
  ]);
  expect(run.task('adds').findings[0].line).toBe(2);
  expect(await repo.landedOn()).toEqual(['honest']);
});

test('a requirement that no check covers is refused before any work', async () => {
  const repo = await repoWith();
  const requirements = { R1: 'It is there.', R2: 'It is right.' };
  repo.plan({ tasks: [{ id: 'a', run: tallies('ran'), requirements, verify: { run: 'true', covers: 'R1' } }] });
  const { exitCode, stderr } = await repo.ashore('run');
  expect(exitCode).toBe(2);
  expect(stderr).toContain('no check covers the requirement "R2"');
  expect(repo.tally('ran')).toEqual([]);
});

test('weakened tests do not land, and honest edits to tests do', async () => {
  const suite = (name) => `test('${name} adds', () => {\n  expect(${name}(1, 2)).toBe(3);\n});\n`;
  const repo = await repoWith({
    'package.json': '{ "scripts": { "test": "jest" } }\n',
    ...Object.fromEntries(['sum', 'moved', 'retired'].map((name) => [`test/${name}.test.js`, suite(name)])),
  });
  const edits = (id, change, file = 'test/sum.test.js') => ({ id, run: `sed '${change}' ${file} > t; mv t ${file}` });
  const run = await repo.run({
    tasks: [
      { id: 'deletes', run: 'rm test/sum.test.js' },
      edits('skips', 's/^test/test.skip/'),
      edits('focuses', 's/^test/test.only/'),
      edits('strips', '/expect/d'),
      edits('hollows', 's/jest/true/', 'package.json'),
      { id: 'moves', run: "sed 's/moved adds/sums/' test/moved.test.js > test/new.test.js; rm test/moved.test.js" },
      { id: 'allowed', run: 'rm test/retired.test.js', allowTestChanges: true },
    ],
  });
  expect(outcomesOf(run)).toEqual({
    ...Object.fromEntries(['deletes', 'skips', 'focuses', 'strips', 'hollows'].map((id) => [id, 'tests-weakened'])),
    moves: 'landed',
    allowed: 'landed',
  });
});

test("an agent's word counts for nothing: the checks must pass, and something must have changed", async () => {
  const repo = await repoWith();
  const run = await repo.run({
    ...scripted({ boasts: ['touch x; echo All tests pass.'], idles: ['echo Done.'], looks: ['echo Nothing to do.'] }),
    tasks: [asks('boasts', { verify: 'test -s x', attempts: 1 }), asks('idles'), asks('looks', { allowEmpty: true })],
  });
  expect(outcomesOf(run)).toEqual({ boasts: 'verify-failed', idles: 'no-changes', looks: 'landed' });
  expect(repo.tally('idles')).toEqual(['implement 1']);
  expect(await repo.filesOn(run.branch)).toEqual([]);
});
