import { expect, test } from '@jest/globals';
import { repoWith, tallies, waitsAt } from '../../driver.js';
import { asks, awaitsLanding, briefOf, meets, outcomesOf, packetOf, scripted, told } from './scripts.js';

const settlementsOf = async (repo, task) => (await told(repo, task, 'settled')).map(({ settlement }) => settlement);

test('every kind of finding goes back to the agent, with the useful output and what was tried', async () => {
  const repo = await repoWith({ 'a.test.js': "test('a', () => { expect(a()).toBe(1); });\n", other: '' });
  const verify = 'test -e fixed || { echo "Error: expected 3 lines"; seq 20000; echo 1 of 9 passed; exit 1; }';
  const run = await repo.run({
    ...scripted({
      a: [
        'touch work; echo 1 > other; echo I changed the other file.',
        ': > other; rm a.test.js',
        'git checkout -q "$ASHORE_BASE" -- a.test.js',
        'touch fixed',
      ],
    }),
    tasks: [asks('a', { files: ['work', 'fixed', '*.js'], attempts: 4, verify })],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 4, findings: [] });
  expect(repo.tally('a')).toEqual(['implement 1', 'remediate 2', 'remediate 3', 'remediate 4']);
  expect(await repo.filesOn(run.branch)).toEqual(['a.test.js', 'fixed', 'other', 'work']);
  expect(await repo.landedOn()).toEqual(['a']);

  const packets = [2, 3, 4].map((turn) => packetOf(repo, 'a', turn));
  expect(packets.map(({ findings }) => findings.map(({ source }) => source))).toEqual([
    ['scope'],
    ['tests'],
    ['check'],
  ]);
  for (const { findings, candidate } of packets) expect(findings[0].commit).toBe(candidate);
  const brief = briefOf(repo, 'a', 4);
  expect(brief).toMatch(/^Do the work of a\.\n/);
  expect(brief).toMatch(/^Error: expected 3 lines$[\s\S]*^1 of 9 passed$/m);
  expect(brief).toMatch(/Attempt 1 .*other is outside the task's files[\s\S]*I changed the other file/);
  expect(brief.length).toBeLessThan(8000);

  expect(await settlementsOf(repo, 'a')).toEqual(['not-fixed', 'not-fixed', 'fixed']);
  expect((await repo.ashore('why', 'a')).stdout).toMatch(
    /Attempt 1[\s\S]*scope-\w+ {2}other is outside[\s\S]*Attempt 2, a remediation[\s\S]*tests-\w+[\s\S]*Attempt 3[\s\S]*exit 1[\s\S]*1 of 9 passed\n +log: [\s\S]*Attempt 4[\s\S]*landed as/,
  );
});

test('an agent whose change breaks the set-up is given the chance to repair it', async () => {
  const repo = await repoWith({ 'package.json': 'good\n' });
  const run = await repo.run({
    ...scripted({ a: ['echo bad > package.json; echo 1 > package-lock.json', 'echo very good > package.json'] }),
    setup: 'grep good package.json',
    verify: 'true',
    tasks: [asks('a')],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(briefOf(repo, 'a', 2)).toContain('setup `grep good package.json` failed');
});

test('the loop ends early on an attempt that changes nothing, or on the same findings a third time', async () => {
  const repo = await repoWith();
  const run = await repo.run({
    ...scripted({
      stands: ['touch stands'],
      circles: ['echo $turn > circles'],
      advances: ['echo x$turn | tr 1-9 g-o > step'],
    }),
    attempts: 9,
    tasks: [
      asks('stands', { verify: 'false' }),
      asks('circles', { verify: 'echo "failed in $$ ms"; false' }),
      asks('advances', { verify: 'cat step; false', attempts: 4 }),
    ],
  });
  expect(run.tasks.map(({ attempts, reason }) => [attempts, reason.kind, reason.message])).toEqual([
    [2, 'verify-failed', expect.stringMatching(/changed nothing; consider splitting the task/)],
    [3, 'verify-failed', expect.stringMatching(/a third time; consider splitting the task/)],
    [4, 'verify-failed', '`cat step; false` failed (exit 1)'],
  ]);
});

test('a remediation that is cancelled settles as interrupted, and costs no attempt', async () => {
  const repo = await repoWith();
  repo.plan({
    ...scripted({ a: ['touch a', `touch half; ${waitsAt('repair')}`, 'test -e half && touch fixed'] }),
    tasks: [asks('a', { verify: 'test -e fixed' })],
  });
  const engine = repo.start();
  await repo.reached('repair');
  await repo.ashore('cancel', 'a');
  await engine;
  await repo.ashore('retry', 'a');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(await settlementsOf(repo, 'a')).toEqual(['interrupted', 'fixed']);
});

const clashes = (count, file, text) => `${meets(count)}; echo ${text} > ${file}; ${awaitsLanding('first')}`;

test("a conflict goes to the agent with its markers and the other task's intent, at no cost in attempts", async () => {
  const repo = await repoWith({ greeting: 'hello\n', list: '' });
  const run = await repo.run({
    ...scripted({
      first: [`${meets(3)}; echo bonjour > greeting; echo first > list`],
      second: [clashes(3, 'greeting', 'HELLO'), 'cp greeting "$SCRATCH/saw.tally"; echo BONJOUR > greeting'],
    }),
    attempts: 1,
    tasks: [
      asks('first', { prompt: 'Greet in French.' }),
      asks('second'),
      { id: 'command', run: `${tallies('command')}; ${meets(3)}; echo command >> list; ${awaitsLanding('first')}` },
    ],
  });
  expect(run.tasks).toMatchObject(run.tasks.map(() => ({ state: 'landed', attempts: 1 })));
  expect(repo.tally('saw').map((line) => line.split(' ')[0])).toEqual([
    '<<<<<<<',
    'bonjour',
    '=======',
    'HELLO',
    '>>>>>>>',
  ]);
  expect(briefOf(repo, 'second', 2)).toMatch(/greeting conflicts with first[\s\S]*Greet in French\./);
  expect(await repo.git('show', 'ashore/work:greeting', 'ashore/work:list')).toBe('BONJOUR\nfirst\ncommand');
  expect(repo.tally('command')).toHaveLength(2);
});

test('markers that are left in never land, and a conflict gets three tries at most', async () => {
  const repo = await repoWith({ f: '', g: '', h: '', wide: '', '.gitattributes': 'wide conflict-marker-size=12\n' });
  const run = await repo.run({
    ...scripted({
      fiddles: [clashes(5, 'f', 'mine'), 'echo $turn >> f'],
      ignores: [clashes(5, 'g', 'mine'), 'true'],
      halves: [clashes(5, 'h', 'mine'), "grep -v '^[<=]' h > t; mv t h"],
      widens: [clashes(5, 'wide', 'mine'), 'echo more > more'],
    }),
    jobs: 5,
    tasks: [
      { id: 'first', run: `${meets(5)}; echo first | tee f g h > wide` },
      ...['fiddles', 'ignores', 'halves', 'widens'].map((id) => asks(id)),
    ],
  });
  const blocked = { fiddles: 'conflict', ignores: 'conflict', halves: 'conflict', widens: 'conflict' };
  expect(outcomesOf(run)).toEqual({ first: 'landed', ...blocked });
  expect(repo.tally('fiddles')).toEqual(['implement 1', 'remediate 1', 'remediate 1', 'remediate 1']);
  expect(briefOf(repo, 'fiddles', 4)).toMatch(/f still has conflict markers[\s\S]*The task "first"/);

  await repo.ashore('retry', '--all', '--recheck');
  expect(outcomesOf(await repo.run())).toEqual({ first: 'landed', ...blocked });
  expect([repo.tally('fiddles').length, repo.tally('ignores').length]).toEqual([4, 2]);
});
