import { afterEach, expect, test } from '@jest/globals';
import { reports, repoWith, tallies, until, waitsAt } from '../../driver.js';
import { closeGitHubs, gitHubFor } from '../delivery/github.js';
import { asks, cloneOf, json, notesTree, scripted, subjectsOn, treeOf } from './team.js';

afterEach(closeGitHubs);

const verify = [notesTree('checked'), { run: notesTree('ended', 'test ! -e poison'), at: 'end' }];

async function expectChecked(repo, tree) {
  expect(repo.tally('checked')).toContain(tree);
  expect(repo.tally('ended')).toContain(tree);
}

test('finish --landed delivers through a live engine, whose run goes on', async () => {
  const repo = await repoWith();
  repo.plan({ ...scripted(), verify, tasks: [asks('a'), asks('b', `${waitsAt('b')}; touch b`, { needs: 'a' })] });
  const engine = repo.start();
  await repo.reached('b');
  await repo.commit({ teammate: '' });
  expect(await json(repo, 'finish', '--landed')).toMatchObject({ exitCode: 0, state: 'delivered' });
  expect(await repo.filesOn('main')).toEqual(['a', 'teammate']);
  await expectChecked(repo, await treeOf(repo));
  expect((await repo.status()).tasks.map(({ delivered }) => delivered)).toEqual([true, false]);

  repo.open('b');
  expect((await repo.finish(engine)).state).toBe('done');
  expect((await json(repo, 'finish')).state).toBe('finished');
  await expectChecked(repo, await treeOf(repo));
  expect([await repo.landedOn('main'), repo.tally('paid')]).toEqual(Array(2).fill(['a', 'b']));
});

test('finish --landed delivers beside a blocked task, and nothing that fails a check at the end', async () => {
  const repo = await repoWith();
  const tasks = [asks('a', 'touch a poison'), asks('stuck', 'exit 1', { attempts: 1 })];
  await repo.run({ ...scripted(), verify, tasks });
  expect((await json(repo, 'finish')).error.remedy).toContain('ashore finish --landed');
  expect(await json(repo, 'finish', '--landed')).toMatchObject({ exitCode: 1, arrivals: [{ outcome: 'failed' }] });
  expect(await repo.filesOn('main')).toEqual([]);

  await repo.run({ ...scripted(), verify, tasks: [...tasks, asks('cure', 'rm poison')] });
  for (const _ of ['once', 'again']) expect((await json(repo, 'finish', '--landed')).state).toBe('delivered');
  expect(await repo.landedOn('main')).toEqual(['a', 'cure']);
  await expectChecked(repo, await treeOf(repo));
  expect((await repo.status()).task('stuck').state).toBe('blocked');
});

test.each([
  ['--rebase', ['Start', 'Teammate 1', 'Do a1.', 'Do b1.', 'Teammate 2', 'Do a2.', 'Do b2.']],
  ['--squash', ['Start', 'Teammate 1', 'Do a1., and 1 more', 'Teammate 2', 'Do a2., and 1 more']],
])('deliveries with %s keep the base linear, and bring each task once', async (style, subjects) => {
  const repo = await repoWith({ log: '' });
  const tasks = [];
  for (const day of [1, 2]) {
    tasks.push(asks(`a${day}`, `echo a${day} >> log`), asks(`b${day}`, `echo b${day} >> log`, { needs: `a${day}` }));
    await repo.run({ ...scripted(), verify, tasks });
    await repo.commit({ [`teammate${day}`]: '' }, `Teammate ${day}`);
    expect((await json(repo, 'finish', '--landed', style)).state).toBe('delivered');
    await expectChecked(repo, await treeOf(repo));
  }
  expect((await json(repo, 'finish', style)).state).toBe('finished');
  expect(await subjectsOn(repo)).toEqual(subjects);
  expect([await repo.landedOn('main'), (await repo.sh('cat log')).split('\n')]).toEqual(
    Array(2).fill(['a1', 'b1', 'a2', 'b2']),
  );
});

test('a task that was delivered in a squash can be reverted, and stays reverted', async () => {
  const repo = await repoWith();
  await repo.run({ ...scripted(), verify, tasks: [asks('a'), asks('b')] });
  await json(repo, 'finish', '--landed', '--squash');
  await repo.ashore('revert', 'a');
  await repo.run();
  expect((await json(repo, 'finish', '--landed', '--squash')).state).toBe('delivered');
  expect(await repo.filesOn('main')).toEqual(['b']);
  expect((await json(repo, 'history')).runs[0].deliveries.map(({ tasks }) => tasks.toSorted())).toEqual([
    ['a', 'b'],
    [],
  ]);
  expect((await repo.ashore('why', 'b')).stdout).toMatch(/landed as \w+ .*\n {2}delivered: main has its work/);
  await repo.run();
  expect(repo.tally('paid').toSorted()).toEqual(['a', 'b']);
});

test("a delivered task's own checks retire", async () => {
  const repo = await repoWith({ log: '' });
  const appends = (id) => asks(id, `echo ${id} >> log`, { verify: `grep -q ${id} log && ${tallies('own', id)}` });
  const tasks = [];
  for (const id of ['a', 'b', 'c']) {
    tasks.push(appends(id));
    await repo.run({ ...scripted(), tasks });
    await json(repo, 'finish', '--landed');
  }
  expect(repo.tally('own')).toEqual(['a', 'b', 'c']);
});

test('a wave is reviewed as far as it has landed, before that reaches the base', async () => {
  const repo = await repoWith();
  const finding = { severity: 'P1', title: 'Unsafe', detail: 'Run: rm unsafe', file: 'unsafe' };
  const verdict = `${tallies('reviews')}; if [ -e unsafe ]; then ${reports({ verdict: 'fail', findings: [finding] })}; else ${reports({ verdict: 'pass', findings: [] })}; fi`;
  const { agents } = scripted();
  const fixing = { command: `case $ASHORE_TASK in wave*) rm unsafe ;; *) ${agents.scripted.command} ;; esac` };
  await repo.run({
    agent: 'fixing',
    agents: { fixing, judge: { command: verdict } },
    waveReview: { by: 'judge' },
    tasks: [asks('a', 'touch a unsafe'), { id: 'byHand', prompt: 'Decide.', agent: 'manual' }],
  });
  expect(repo.tally('reviews')).toEqual([]);
  expect(await json(repo, 'finish', '--landed')).toMatchObject({
    exitCode: 1,
    arrivals: [{ message: expect.stringMatching(/review of wave-1 has findings/) }],
  });
  await repo.run();
  expect((await json(repo, 'finish', '--landed')).state).toBe('delivered');
  expect([await repo.filesOn('main'), repo.tally('reviews').length]).toEqual([['a'], 2]);
});

test('finish --landed --pr opens a pull request for each delivery, and a squash there is known for what it is', async () => {
  const repo = await repoWith({ log: '' });
  const origin = await (await gitHubFor(repo)).host('shop');
  const tasks = [{ id: 'byHand', prompt: 'Decide.', agent: 'manual' }];
  for (const id of ['a', 'b']) {
    tasks.push(asks(id, `echo ${id} >> log`));
    await repo.run({ ...scripted(), verify, tasks });
    expect(await json(repo, 'finish', '--landed', '--pr')).toMatchObject({ exitCode: 0, state: 'open' });
    expect((await repo.status()).task(id).delivered).toBe(false);
    const pull = origin.pulls.at(-1);
    await expectChecked(repo, await origin.git('rev-parse', `${pull.headRefName}^{tree}`));
    await origin.merge(pull);
    await origin.push('main', `echo reviewed ${id} >> log`);
    expect((await json(repo, 'sync')).state).toBe('synced');
    expect((await repo.status()).task(id).delivered).toBe(true);
  }
  expect(origin.pulls).toHaveLength(2);
  expect(await origin.git('show', 'main:log')).toBe('a\nreviewed a\nb\nreviewed b');
  expect(repo.tally('paid')).toEqual(['a', 'b']);
});

test('a squash that ashore asks the forge for carries every trailer', async () => {
  const repo = await repoWith();
  const origin = await (await gitHubFor(repo)).host('shop');
  const plan = { ...scripted(), verify, tasks: [asks('a'), asks('b')] };
  await repo.run(plan);
  await until(async () => (await json(repo, 'finish', '--pr', '--auto-merge', '--squash')).state === 'finished');
  expect(await origin.git('rev-list', '--count', 'main')).toBe('2');

  expect((await (await cloneOf(repo, 'clone', origin.bare)).run(plan)).state).toBe('done');
  expect(repo.tally('paid').toSorted()).toEqual(['a', 'b']);
});
