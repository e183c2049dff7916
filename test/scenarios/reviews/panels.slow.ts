import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { reports, repoWith, touches, until, waitsAt } from '../../driver.js';
import { author, cyclesOf, finding, finds, idOf, passes, reader } from './cast.js';

test('a panel reads at once, a crash repeats no reviewer, and the record shows where they differ', async () => {
  const repo = await repoWith();
  const agents = {
    author,
    quick: reader('quick', `${waitsAt('quick')}; ${finds(finding('P3', 'The total is not rounded'))}`, passes),
    slow: reader(
      'slow',
      `${waitsAt('slow')}; ${finds(finding('P1', 'Total is not rounded', { line: 2 }), finding('P2', 'No test'))}`,
      passes,
    ),
  };
  repo.plan({
    agent: 'author',
    agents,
    jobs: 1,
    review: { by: ['quick', 'slow'] },
    tasks: [{ id: 'a', prompt: 'Write a' }],
  });
  const engine = repo.start();
  await Promise.all([repo.reached('quick'), repo.reached('slow')]);
  repo.open('quick');
  await until(async () => /"kind":"reading".*"path":"answered"/.test((await repo.ashore('events', '--json')).stdout));
  expect((await repo.status()).task('a').path).toBe('accepting.reviewing');
  await repo.kill(engine);
  repo.open('slow');

  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 2 });
  expect([repo.tally('quick-a').length, repo.tally('slow-a').length]).toEqual([2, 2]);
  const [first] = await cyclesOf(repo, 'a');
  expect(first).toMatchObject({
    isCrossChecked: true,
    findings: [
      { severity: 'P1', by: ['quick', 'slow'], notBy: [], isBlocking: true },
      { title: 'No test', by: ['slow'], notBy: ['quick'] },
    ],
  });
});

test('a refutation needs evidence, and every gap of the critic is accounted for', async () => {
  const repo = await repoWith();
  const refutes = (pairs) =>
    `echo "{\\"refutations\\":[${pairs.map(([title, evidence]) => `{\\"id\\":\\"${idOf(title)}\\",\\"evidence\\":\\"${evidence}\\"}`)}]}" > "$ASHORE_RESULT"`;
  const gaps = [
    finding('P2', 'Leaks'),
    finding('P1', 'Races'),
    finding('P1', 'Overflows'),
    finding('P1', 'Ghost', { file: 'nowhere' }),
    { severity: 'P1', title: 'Feels off' },
  ];
  const agents = {
    author,
    judge: reader('judge', finds(finding('P1', 'Leaks'), finding('P1', 'Crashes'))),
    critic: reader('critic', reports({ findings: gaps })),
    skeptic: reader(
      'skeptic',
      refutes([
        ['Leaks', 'Line 1 closes it'],
        ['Overflows', 'It is a bigint'],
        ['Crashes', ''],
      ]),
    ),
    mute: reader('mute', 'true'),
  };
  const tasks = [
    { id: 'a', prompt: 'Write a', review: { skeptic: 'skeptic', critic: 'critic' } },
    { id: 'b', prompt: 'Write b', review: { skeptic: 'mute', critic: 'mute' } },
  ];
  const run = await repo.run({ agent: 'author', agents, attempts: 1, review: { by: 'judge' }, tasks });
  expect(run.task('a').findings.map(({ title }) => title)).toEqual(['Crashes', 'Races']);
  expect(run.task('a').unverified).toEqual(['Feels off']);
  const [cycle] = await cyclesOf(repo, 'a');
  expect(Object.fromEntries(cycle.gaps.map(({ title, is }) => [title, is]))).toEqual({
    ...{ Leaks: 'duplicate', Races: 'merged', Overflows: 'rejected', Ghost: 'rejected', 'Feels off': 'unverified' },
  });
  expect((await repo.ashore('why', 'a')).stdout).toContain(
    'the critic proposed 5: 1 merged, 1 duplicate, 2 rejected, 1 unverified',
  );
  expect(run.task('b').findings.map(({ title }) => title)).toEqual(['Leaks', 'Crashes']);
  expect(repo.tally('mute-b')).toEqual(['critic ', 'skeptic ']);
});

test('lenses are named, or picked from the risk of the diff with the reason recorded', async () => {
  const repo = await repoWith();
  const tasks = [
    { id: 'tiny', run: 'seq 3 > tiny.js; seq 900 > README.md' },
    { id: 'middling', run: 'seq 60 > middling.js' },
    { id: 'risky', run: 'seq 3 > userAuth.js' },
    { id: 'own', run: 'touch own', review: { lenses: ['tests', 'accessibility'] } },
  ];
  await repo.run({ agents: { judge: reader('judge', passes) }, review: { by: 'judge', lenses: 'auto' }, tasks });
  expect(
    tasks.map(({ id }) =>
      repo
        .tally(`judge-${id}`)
        .map((line) => line.slice(7))
        .sort(),
    ),
  ).toEqual([[''], ['correctness'], ['correctness', 'design', 'security', 'tests'], ['accessibility', 'tests']]);
  expect((await cyclesOf(repo, 'risky'))[0].lenses.why).toBe('it touches userAuth.js');
});

test('cancelling a task ends its reviewers, and what they spent is counted', async () => {
  const repo = await repoWith();
  const judge = reader('judge', `${reports({ usage: { usd: 0.5 } })}; ${waitsAt('never')}`);
  repo.plan({ agents: { judge }, review: 'judge', tasks: [{ id: 'a', run: 'touch a' }] });
  const engine = repo.start();
  const pid = await repo.reached('never');
  await repo.kill(engine);
  expect((await repo.ashore('cancel', 'a')).exitCode).toBe(0);
  expect(repo.processes().map((each) => each.pid)).not.toContain(pid);
  expect((await repo.status()).task('a')).toMatchObject({ reason: { kind: 'cancelled' }, usage: { usd: 0.5 } });
});

test('a task that is cancelled in mid-review and retried asks only the reviewers that had not finished', async () => {
  const repo = await repoWith();
  const agents = {
    quick: reader('quick', `${waitsAt('quick')}; ${passes}`),
    slow: reader('slow', `${waitsAt('slow')}; ${passes}`),
  };
  repo.plan({ agents, tasks: [touches('a', { review: { by: ['quick', 'slow'] } })] });
  const engine = repo.start();
  await Promise.all([repo.reached('quick'), repo.reached('slow')]);
  await repo.kill(engine);
  repo.open('quick');
  const jobs = join(repo.stateOf(), 'jobs');
  await until(() => readdirSync(jobs, { recursive: true }).some((path) => /-1\.\d+\/end\.json$/.test(path)));

  await repo.ashore('cancel', 'a');
  await repo.ashore('retry', 'a');
  repo.open('slow');
  expect((await repo.run()).states()).toEqual(['landed']);
  expect([repo.tally('quick-a').length, repo.tally('slow-a').length]).toEqual([1, 2]);
});
