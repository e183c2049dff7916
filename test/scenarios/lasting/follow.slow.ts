import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { reports, repoWith, tallies, until, waitsAt } from '../../driver.js';
import { addOrigin, asks, cloneOf, json, keepsBoth, notesTree, scripted, subjectsOn, treeOf } from './team.js';

const verify = notesTree('checked', 'test ! -e poison');

/** A run that has added a line to `notes`, where a teammate has since added another. */
async function conflicting(plan) {
  const repo = await repoWith({ notes: 'start\n' });
  await repo.run({ verify, tasks: [asks('a', 'echo ours >> notes')], ...plan });
  await repo.commit({ notes: 'start\ntheirs\n' }, 'Note what the team decided');
  return repo;
}

test("sync takes the base's commits and its upstream's, checked, and pays nobody", async () => {
  const repo = await repoWith();
  await addOrigin(repo);
  await repo.run({ ...scripted(), verify, tasks: [asks('a')] });
  await (await cloneOf(repo, 'clone')).sh('touch pushed; git add .; git commit -qm Pushed; git push -q');
  await repo.commit({ local: '' });
  const local = await repo.git('rev-parse', 'main');

  const { exitCode, intakes } = await json(repo, 'sync');
  expect([exitCode, intakes[0].taken.map(({ line }) => line)]).toEqual([0, ['main', 'origin/main']]);
  expect(await repo.filesOn('ashore/work')).toEqual(['a', 'local', 'pushed']);
  expect(repo.tally('checked')).toContain(await treeOf(repo, 'ashore/work'));
  expect((await repo.ashore('sync')).stdout).toMatch(/has all of main and origin\/main/);
  expect(await repo.status()).toMatchObject({ state: 'done', tasks: [{ id: 'a' }] });
  expect([repo.tally('paid'), await repo.git('rev-parse', 'main')]).toEqual([['a'], local]);
});

test('a conflict goes to an agent, with the intent of both sides', async () => {
  const repo = await conflicting(scripted(keepsBoth));
  expect((await json(repo, 'finish')).arrivals[0].remedy).toContain('ashore sync');
  expect(await json(repo, 'sync')).toMatchObject({ state: 'synced', intakes: [{ taken: [{ attempts: 1 }] }] });
  const prompt = readFileSync(join(repo.scratch, 'sync.prompt'), 'utf8');
  for (const words of ['Note what the team decided', 'Do a.', 'notes']) expect(prompt).toContain(words);
  expect((await repo.ashore('why', '@sync')).stdout).toMatch(/conflict/);
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect((await repo.sh('cat notes')).split('\n').toSorted()).toEqual(['ours', 'start', 'theirs']);
});

test('a repair that leaves the markers in does not land', async () => {
  const repo = await conflicting({ ...scripted('touch other'), attempts: 1 });
  const tip = await repo.git('rev-parse', 'ashore/work');
  expect(await json(repo, 'sync')).toMatchObject({ exitCode: 1, intakes: [{ outcome: 'blocked' }] });
  expect(await repo.git('rev-parse', 'ashore/work')).toBe(tip);
});

test('a check that fails only on the merge goes to an agent, once the budget allows', async () => {
  const repo = await repoWith({ old: '' });
  const { agents } = scripted('echo new > uses');
  await repo.run({
    agent: 'priced',
    agents: { priced: { command: `${reports({ usage: { usd: 1 } })}; ${agents.scripted.command}` } },
    budget: 1,
    verify: 'test ! -e uses || test -e "$(cat uses)"',
    tasks: [asks('a', 'echo old > uses')],
  });
  await repo.sh('git mv old new; git commit -qm Rename');
  const waiting = await json(repo, 'sync');
  expect([waiting.exitCode, waiting.intakes[0].remedy]).toEqual([3, expect.stringContaining('budget')]);
  await repo.ashore('set', 'budget=5');
  expect((await json(repo, 'sync')).state).toBe('synced');
  expect([await repo.git('show', 'ashore/work:uses'), repo.tally('paid')]).toEqual(['new', ['a', '@sync']]);
});

test('with no agent, claim hands the conflict to the user', async () => {
  const repo = await conflicting({ tasks: [{ id: 'a', run: 'echo ours >> notes' }] });
  const waiting = await json(repo, 'sync');
  expect([waiting.exitCode, waiting.intakes[0].remedy]).toEqual([3, expect.stringContaining('ashore claim @sync')]);
  const { worktree } = await json(repo, 'claim', '@sync');
  expect(readFileSync(join(worktree, 'notes'), 'utf8')).toMatch(/<<<<<<<.*=======.*>>>>>>>/s);
  writeFileSync(join(worktree, 'notes'), 'start\nboth\n');
  await repo.ashore('submit', '@sync');
  expect((await json(repo, 'sync')).state).toBe('synced');
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect(await repo.sh('cat notes')).toBe('start\nboth');
});

test.each(['sync', 'finish'])('%s makes a generated file anew, and pays nobody', async (command) => {
  const repo = await repoWith({ 'deps/one': '', lock: 'one\n' });
  const lock = 'ls deps > lock';
  const tasks = [asks('a', `touch deps/ours; ${lock}`)];
  await repo.run({ ...scripted(), verify: 'ls deps | cmp - lock', generated: { lock }, tasks });
  await repo.sh(`touch deps/theirs; ${lock}; git add deps lock; git commit -qm Bump`);
  for (const each of new Set([command, 'finish'])) expect((await json(repo, each)).exitCode).toBe(0);
  expect([await repo.sh('cat lock'), repo.tally('paid')]).toEqual(['one\nours\ntheirs', ['a']]);
});

test('a base that is itself broken is not taken, and is named', async () => {
  const repo = await repoWith();
  const plan = { ...scripted('rm poison'), verify, tasks: [asks('a')] };
  await repo.run(plan);
  await repo.commit({ poison: '' });
  const broken = (await repo.git('rev-parse', 'main')).slice(0, 10);
  const message = expect.stringMatching(new RegExp(`^main is broken, and was not taken: .* ${broken}`));
  expect(await json(repo, 'sync')).toMatchObject({ exitCode: 1, intakes: [{ outcome: 'broken', message }] });
  const run = await repo.run({ ...plan, follow: true, tasks: [asks('a'), asks('b')] });
  expect(run).toMatchObject({ state: 'done', warnings: [message] });

  await repo.sh('git mv poison cured; git commit -qm Cure');
  expect(await repo.run()).toMatchObject({ state: 'done', warnings: [] });
  expect([await repo.filesOn('ashore/work'), repo.tally('paid')]).toEqual([
    ['a', 'b', 'cured'],
    ['a', 'b'],
  ]);
});

test('what a rewritten base has dropped does not come back', async () => {
  const repo = await repoWith({ notes: '' });
  await repo.commit({ secret: '', kept: '' }, 'Oops');
  await repo.run({ ...scripted(), verify, tasks: [asks('a')] });
  const dropped = await repo.git('rev-parse', 'main');
  await repo.sh('git rm -q secret; git commit -q --amend -m Kept');
  await repo.follow((await json(repo, 'finish')).error.remedy);
  expect(await repo.filesOn('ashore/work')).toEqual(['a', 'kept', 'notes']);
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect(await subjectsOn(repo)).toEqual(['Start', 'Kept', 'Do a.']);
  expect(await repo.git('rev-list', 'main')).not.toContain(dropped);
});

test('part of the work, squashed in by hand and then edited, is no conflict', async () => {
  const repo = await repoWith({ log: '' });
  const tasks = [
    asks('a', 'echo a >> log'),
    asks('b', 'echo b >> log', { needs: 'a' }),
    asks('c', undefined, { needs: 'b' }),
  ];
  await repo.run({ ...scripted(), verify, tasks });
  await repo.sh('git merge -q --squash ashore/work^; git commit -qm "The first two"');
  await repo.commit({ log: 'A\nB\n' }, 'Capitals');
  expect((await json(repo, 'sync')).state).toBe('synced');
  expect((await repo.status()).tasks.map(({ delivered }) => delivered)).toEqual([true, true, false]);
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect([await repo.sh('cat log c'), repo.tally('paid')]).toEqual(['A\nB\nc', ['a', 'b', 'c']]);
});

test('under follow, a live engine takes the commits as they come', async () => {
  const repo = await repoWith();
  await addOrigin(repo);
  const tasks = [asks('a', `${waitsAt('a')}; touch a`), asks('b', 'cp pushed b', { needs: 'a' })];
  repo.plan({ ...scripted(), verify, follow: true, poll: '1s', tasks });
  const engine = repo.start();
  await repo.reached('a');
  await (await cloneOf(repo, 'clone')).sh('touch pushed; git add .; git commit -qm Pushed; git push -q');
  await until(async () => (await repo.filesOn('ashore/work')).includes('pushed'));
  await repo.commit({ local: '' });
  expect((await json(repo, 'sync')).state).toBe('synced');
  repo.open('a');
  expect((await repo.finish(engine)).state).toBe('done');
  expect(await repo.filesOn('ashore/work')).toEqual(['a', 'b', 'local', 'pushed']);
});

test('a sync that is killed in its repair is not paid for twice', async () => {
  const repo = await conflicting(scripted(`${waitsAt('repair')}; ${keepsBoth}; ${tallies('repaired')}`));
  const syncing = repo.start(['sync']);
  await repo.reached('repair');
  await repo.kill(syncing);
  repo.open('repair');
  expect((await json(repo, 'sync')).state).toBe('synced');
  expect([repo.tally('paid'), repo.tally('repaired')]).toEqual([['a', '@sync'], ['@sync']]);
});

test('a revert of squashed work is delivered, though an older commit of the base lacks that work too', async () => {
  const repo = await repoWith({ log: '1\n2\n3\n4\n5\n' });
  await repo.run({ ...scripted(), verify, tasks: [asks('a', 'echo a >> log')] });
  await repo.sh('sed -i s/1/one/ log; git commit -qam Spell');
  await json(repo, 'finish', '--landed', '--squash');
  await repo.ashore('revert', 'a');
  await repo.run();
  expect((await json(repo, 'finish', '--landed', '--squash')).state).toBe('delivered');
  expect(await repo.sh('cat log')).toBe('one\n2\n3\n4\n5');
});
