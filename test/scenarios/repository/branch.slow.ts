import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { filesBelow } from './fixtures.js';

/** What a person does on the integration branch, in a checkout that they then leave. */
const onBranch = (repo, script) => repo.sh(`git switch -q ashore/work; ${script}; git switch -q main`);

/** Two landed tasks, of which the second changes the first one's line. */
async function landedPair() {
  const repo = await repoWith({ start: '' });
  const tasks = [
    { id: 'a', run: `${tallies('ran')}; echo a > file` },
    { id: 'b', needs: 'a', run: `${tallies('ran')}; echo b > file` },
  ];
  const run = await repo.run({ tasks });
  return { repo, tasks, tip: run.task('b').commit };
}

test("a person's commit during a run is kept, and the task is checked on top of it", async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a', { verify: `${tallies('saw', '$(ls | xargs)')}; ${waitsAt('check')}` })] });
  const engine = repo.start();
  await repo.reached('check');
  await onBranch(repo, 'touch theirs; git add theirs; git commit -qm Theirs');
  repo.open('check');
  const run = await repo.finish(engine);
  expect(await repo.git('log', '--format=%s', run.branch)).toBe('a\nTheirs\nStart');
  expect(repo.tally('saw')).toEqual(['a', 'a theirs']);
});

test('a branch that is rewritten during a run stops it, and reconcile shows the choices', async () => {
  const repo = await repoWith();
  repo.plan({
    infraRetries: 0,
    tasks: [touches('a'), { id: 'b', needs: 'a', run: `${tallies('ran')}; ${waitsAt('b')}; touch b` }],
  });
  const engine = repo.start();
  await repo.reached('b');
  await onBranch(repo, 'echo better > a; git commit -qa --amend --no-edit');
  const amended = await repo.git('rev-parse', 'ashore/work');
  repo.open('b');
  const stopped = await repo.finish(engine);
  expect([stopped.exitCode, stopped.stderr]).toEqual([2, expect.stringMatching(/rewritten.*ashore reconcile/s)]);

  const asked = await repo.ashore('reconcile');
  expect(asked.exitCode).toBe(1);
  expect(asked.stdout).toMatch(/--use-ref ashore\/work.*--use-ref [0-9a-f]{10}.*run --fresh/s);
  expect((await repo.ashore('reconcile', '--use-ref', 'ashore/work')).exitCode).toBe(0);

  const run = await repo.run();
  expect([run.states(), run.task('a').commit]).toEqual([['landed', 'landed'], amended]);
  expect(await repo.git('show', `${run.branch}:a`)).toBe('better');
  expect(repo.tally('ran')).toEqual(['b']);
});

test('a deleted branch is put back as reconcile offers, and after a squashed merge no task is done again', async () => {
  const { repo, tasks, tip } = await landedPair();
  await repo.git('branch', '-D', 'ashore/work');
  const { problem, choices } = (await repo.ashore('reconcile', '--json')).json.open;
  expect(problem).toContain('was deleted');
  await repo.ashore(...choices[0].command.split(' ').slice(1));
  expect([await repo.git('rev-parse', 'ashore/work'), (await repo.status()).state]).toEqual([tip, 'done']);

  await repo.sh('git merge -q --squash ashore/work; git commit -q --amend -m Squashed');

  const adopted = (await repo.ashore('reconcile', '--use-ref', 'main', '--json')).json;
  expect(adopted.warnings).toEqual([expect.stringMatching(/lacks the run's base.*--base/)]);
  expect((await repo.ashore('reconcile', '--base', 'main', '--json')).json).toMatchObject({ open: null, warnings: [] });

  const run = await repo.run({ tasks: [...tasks, touches('c', { needs: 'b' })] });
  expect(run.states()).toEqual(['landed', 'landed', 'landed']);
  expect(await repo.git('log', '--format=%s', run.branch)).toBe('c\nSquashed');
  expect(repo.tally('ran')).toEqual(['a', 'b']);
  expect(await repo.git('for-each-ref', '--points-at', tip, 'refs/ashore/work/before-*')).not.toBe('');
});

test('tasks that a reset took off the branch are no longer called landed, and land again unpaid', async () => {
  const { repo, tip } = await landedPair();
  await onBranch(repo, 'git reset -q --hard main; git commit -q --allow-empty -m Theirs');
  const theirs = await repo.git('rev-parse', 'ashore/work');
  await repo.ashore('reconcile', '--use-ref', theirs);
  expect((await repo.status()).tasks.map(({ reason }) => reason?.kind)).toEqual(['reverted', 'reverted']);

  await repo.ashore('reconcile', '--use-ref', tip);
  expect((await repo.status()).states()).toEqual(['landed', 'landed']);

  await repo.ashore('reconcile', '--use-ref', theirs);
  await repo.ashore('retry', '--all');
  const run = await repo.run();
  expect(await repo.git('log', '--format=%s', run.branch)).toBe('b\na\nTheirs\nStart');
  expect(repo.tally('ran')).toEqual(['a', 'b']);
});

test("next week's plan is not taken for last week's run, which run --fresh archives", async () => {
  const repo = await repoWith();
  const plan = { ...agent('cat > done'), tasks: [{ id: 'a', promptFile: 'a.md' }] };
  repo.write({ 'a.md': 'First week' });
  const first = await repo.run(plan);

  repo.write({ 'a.md': 'Second week' });
  const refused = await repo.run();
  expect([refused.exitCode, refused.error.remedy]).toEqual([2, expect.stringContaining('ashore run --fresh')]);
  expect(await repo.status()).toMatchObject({ state: 'blocked', reason: { kind: 'inputs-changed' } });

  const before = filesBelow(repo.scratch);
  expect(await repo.run(null, '--fresh', '--dry-run')).toMatchObject({
    archives: true,
    actions: [{ action: 'start' }],
  });
  expect(filesBelow(repo.scratch)).toEqual(before);

  const second = await repo.run(null, '--fresh');
  expect(await repo.git('show', `${second.branch}:done`)).toContain('Second week');
  expect(await repo.landedOn()).toEqual(['a']);
  const archived = await repo.git('for-each-ref', '--format=%(objectname)', 'refs/heads/ashore-archive');
  expect(archived).toBe(first.task('a').commit);
});

test("a task that was skipped last week is not skipped in next week's plan, nor in another file's", async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', run: 'false' }] });
  expect((await repo.ashore('reconcile', '--use-ref', 'main')).stderr).toContain('has not started');
  await repo.ashore('skip', 'a');
  expect((await repo.run()).state).toBe('done');
  expect((await repo.run({ tasks: [touches('a')] })).error?.remedy).toContain('--fresh');

  repo.write({ 'other.json': JSON.stringify({ name: 'work', tasks: [{ id: 'a', run: 'false' }] }) });
  expect((await repo.run(null, '-f', 'other.json')).error.message).toContain('belongs to another plan');
});
