import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { author, finding, finds, kept, passes, reader } from './cast.js';

const fixer = {
  command: `cat > "$SCRATCH/brief-$ASHORE_TASK"; cp "$ASHORE_PACKET" "$SCRATCH/packet-$ASHORE_TASK"; echo $ASHORE_TASK >> $(sed -n 's/^Where: \\(.\\).*/\\1/p' "$SCRATCH/brief-$ASHORE_TASK" | head -1)`,
};
const inWaveOne = (script) => `if [ $ASHORE_TASK = wave-1 ]; then ${script}; else ${passes}; fi`;

test('blocking findings of a wave become fix tasks by file, and the next wave waits for the pass', async () => {
  const repo = await repoWith();
  const first = finds(
    finding('P1', 'Wrong sum'),
    finding('P2', 'No bounds'),
    finding('P1', 'Leaks', { file: 'b' }),
    finding('P3', 'Odd name'),
  );
  const judge = reader('judge', inWaveOne(first), finds(finding('P1', 'Wrong sum')), passes);
  const tasks = [
    touches('a', { wave: 1, files: 'a', verify: 'test -s a' }),
    touches('b', { wave: 1, files: 'b' }),
    touches('c', { wave: 2 }),
    { id: 'free', run: `${tallies('free')}; ${waitsAt('free')}; touch free` },
  ];
  repo.plan({
    agent: 'fixer',
    agents: { fixer, judge },
    waveReview: { by: 'judge' },
    tasks: [...tasks, { id: 'last', wave: 3, run: 'touch last "$SCRATCH/free.open"' }],
  });
  const run = await repo.run();
  expect([run.exitCode, run.state]).toEqual([0, 'done']);
  const landed = await repo.landedOn();
  expect(landed.slice(2, 4).sort()).toEqual(['wave1-fix1', 'wave1-fix2']);
  expect(landed.slice(4, 6)).toEqual(['wave1-fix3', 'c']);
  expect(repo.tally('free')).toHaveLength(1);

  expect(kept(repo, 'judge-wave-1-1.md')).toMatch(/\+a\n[\s\S]*\+b\n/);
  expect(kept(repo, 'brief-wave1-fix1')).toMatch(/Wrong sum[\s\S]*No bounds/);
  expect(JSON.parse(kept(repo, 'packet-wave1-fix1'))).toMatchObject({
    task: { files: ['a'] },
    checks: [{ run: 'test -s a' }],
  });
  expect(kept(repo, 'brief-wave1-fix3')).toContain('An earlier repair (wave1-fix1) did not settle this');
  expect(run.waves[0]).toMatchObject({ id: 'wave-1', path: 'passed', cycles: 3, knownIssues: [{ title: 'Odd name' }] });
});

test('after its cycles a wave blocks the run with its open findings, and can be retried or approved', async () => {
  const repo = await repoWith();
  const judge = reader('judge', inWaveOne(finds(finding('P1', 'Wrong sum'))));
  const tasks = [touches('a', { wave: 1 }), touches('c', { wave: 2 })];
  const blocked = await repo.run({
    agent: 'fixer',
    agents: { fixer, judge },
    waveReview: { by: 'judge', cycles: 1 },
    tasks,
  });
  expect([blocked.exitCode, blocked.state]).toEqual([1, 'blocked']);
  expect(blocked.reason).toMatchObject({ kind: 'review-failed', evidence: expect.stringContaining('Wrong sum') });
  expect(blocked.task('c').waiting).toMatchObject({
    message: 'needs wave-1',
    remedy: expect.stringContaining('ashore approve wave-1'),
  });

  await repo.ashore('retry', 'wave-1');
  expect((await repo.run()).task('wave1-fix1').state).toBe('landed');
  expect(repo.tally('judge-wave-1')).toHaveLength(2);

  await repo.ashore('approve', 'wave-1');
  const done = await repo.run();
  expect([done.state, done.waves[0].knownIssues[0].title]).toEqual(['done', 'Wrong sum']);
  expect((await repo.ashore('why', 'wave-1')).stdout).toMatch(
    /review cycle 1[\s\S]*retry by[\s\S]*wave1-fix1[\s\S]*review cycle 2[\s\S]*approve by/,
  );
});

test('a wave is a barrier with no review too, and a barrier counts when cycles are sought', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a', { wave: 1, needs: 'b' }), touches('b', { wave: 2 })] });
  expect(await repo.ashore('plan')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('a → b → wave-1 → a'),
  });

  const run = await repo.run({ tasks: [{ id: 'b', wave: 5, run: 'cp a b' }, touches('a', { wave: 1 })] });
  expect([run.state, await repo.landedOn()]).toEqual(['done', ['a', 'b']]);
});

const reviewedBy = (judge, tasks, more) => ({ agents: { judge, ...more }, waveReview: { by: 'judge' }, tasks });

test('a task that joins a wave during its review is reviewed too, before the next wave starts', async () => {
  const repo = await repoWith();
  const judge = reader('judge', inWaveOne(`${waitsAt('review')}; ${passes}`), `test ! -e c && ${passes}`);
  const tasks = [touches('a', { wave: 1 }), touches('c', { wave: 2 })];
  repo.plan(reviewedBy(judge, tasks));
  const engine = repo.start();
  await repo.reached('review');
  repo.plan(reviewedBy(judge, [...tasks, touches('late', { wave: 1 })]));
  await until(async () => (await repo.status()).task('late')?.state === 'landed');
  repo.open('review');

  expect((await repo.finish(engine)).waves).toMatchObject([
    { path: 'passed', cycles: 2 },
    { path: 'passed', cycles: 1 },
  ]);
  expect(kept(repo, 'judge-wave-1-2.md')).toContain('+late');
});

test('a wave that has passed holds later ones again for a new task, and only it is reviewed again', async () => {
  const repo = await repoWith();
  const judge = reader('judge', passes);
  const tasks = [touches('a', { wave: 1 }), touches('b', { wave: 2 })];
  await repo.run(reviewedBy(judge, tasks));

  tasks.push({ id: 'late', wave: 1, run: 'test -e "$SCRATCH/go.open" && touch late' }, touches('c', { wave: 3 }));
  const held = await repo.run(reviewedBy(judge, tasks));
  expect([held.task('late').state, held.task('c').waiting]).toMatchObject(['blocked', { kind: 'dependency' }]);

  repo.open('go');
  await repo.ashore('retry', 'late');
  expect((await repo.run()).state).toBe('done');
  expect([1, 2, 3].map((wave) => repo.tally(`judge-wave-${wave}`).length)).toEqual([2, 1, 1]);
});

test('a revert holds the next wave, and the same work landed again is not reviewed twice', async () => {
  const repo = await repoWith();
  const judge = reader('judge', passes);
  await repo.run(reviewedBy(judge, [touches('a', { wave: 1 }), touches('b', { wave: 2 })]), '--until', 'a');
  await repo.ashore('cancel', 'b');
  await repo.run();
  await repo.ashore('revert', 'a');
  await repo.ashore('retry', 'b');
  expect((await repo.run()).states()).toEqual(['blocked', 'pending']);

  await repo.ashore('retry', 'a', '--recheck');
  expect((await repo.run()).state).toBe('done');
  expect(repo.tally('judge-wave-1')).toHaveLength(1);
});

test('a fix does not inherit the checks of a skipped task, and keeps none of a reverted one', async () => {
  const repo = await repoWith();
  const judge = reader('judge', finds(finding('P1', 'No changelog', { file: undefined })), passes);
  const tasks = [touches('a', { verify: 'test -e a' }), touches('b', { verify: 'test -e b' })];
  repo.plan({ agent: 'author', ...reviewedBy(judge, tasks, { author }) });
  await repo.ashore('skip', 'b');
  expect((await repo.run()).task('wave1-fix1')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(kept(repo, 'brief-wave1-fix1').match(/test -e ./g)).toEqual(['test -e a']);

  await repo.ashore('revert', 'a');
  expect((await repo.run()).task('a').reason.kind).toBe('reverted');
});

test('a wave that a person let pass with no verdict is not said to have been reviewed', async () => {
  const repo = await repoWith();
  await repo.run(reviewedBy(reader('judge', 'true'), [touches('a', { verify: 'true' })]));
  await repo.ashore('approve', 'wave-1');
  expect((await repo.ashore('run')).stdout).toMatch(/wave-1 +let pass by /);
  expect((await repo.ashore('report', '--json')).json.notChecked).toMatchObject([{ task: 'wave-1', kind: 'approved' }]);
});
