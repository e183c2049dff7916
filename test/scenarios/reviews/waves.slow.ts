import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { finding, finds, kept, passes, reader } from './cast.js';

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
