import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { addOrigin, asks, cloneOf, json, keepsBoth, scripted, subjectsOn } from './team.js';

// The local base and its upstream have gone different ways.

const planOf = (...tasks) => ({ ...scripted(keepsBoth), verify: 'true', tasks });

async function withTeammate(files = {}) {
  const repo = await repoWith(files);
  await addOrigin(repo);
  const clone = await cloneOf(repo, 'clone');
  const theyPush = (script, flag = '') =>
    clone.sh(`git pull -q; ${script}; git add .; git commit -qm Theirs; git push -q ${flag}`);
  return { repo, theyPush };
}

test.each(['--fresh', 'a revert'])(
  'work that is done again after %s outlasts a rebase of its first delivery',
  async (how) => {
    const { repo, theyPush } = await withTeammate();
    await repo.run(planOf(asks('a', 'echo a >> log')));
    await json(repo, 'finish', '--landed');
    const steps = how === '--fresh' ? ['finish', 'run --fresh'] : ['revert a', 'run', 'skip a', 'run', 'finish', 'run'];
    for (const step of steps) await repo.ashore(...step.split(' '));
    const log = await repo.git('show', 'ashore/work:log');

    await theyPush('touch theirs');
    await repo.git('pull', '-q', '--rebase');
    expect((await json(repo, 'sync')).state).toBe('synced');
    expect((await json(repo, 'finish')).state).toBe('finished');
    expect([await repo.sh('cat log'), repo.tally('paid')]).toEqual([log, ['a', 'a']]);
  },
);

test('a commit that was forced off the upstream is not made pushable again', async () => {
  const { repo, theyPush } = await withTeammate({ notes: '' });
  await theyPush('touch leak');
  await repo.git('pull', '-q');
  const leak = await repo.git('rev-parse', 'main');
  await repo.run(planOf(asks('a')));
  await theyPush('git reset -q --hard HEAD^; touch mended', '--force');

  await json(repo, 'sync');
  const { error } = await json(repo, 'finish', '--landed');
  expect(error.message).toContain(`no longer has ${leak.slice(0, 10)}, which main still has`);
  await repo.follow(error.remedy);
  expect((await json(repo, 'finish', '--landed')).state).toBe('delivered');
  await repo.git('push', '-q');
  expect(await repo.filesOn('origin/main')).toEqual(['a', 'mended', 'notes']);
  expect(await repo.git('rev-list', 'origin/main')).not.toContain(leak);
});

test('--rebase makes no merge commit of the two, and its remedies keep the flags', async () => {
  const { repo, theyPush } = await withTeammate();
  await repo.run(planOf(asks('a')));
  await repo.commit({ mine: '' }, 'Mine');
  await theyPush('touch theirs');
  await json(repo, 'sync');
  const deliver = () => json(repo, 'finish', '--landed', '--rebase');
  await repo.follow((await deliver()).error.remedy);

  repo.write({ mine: 'edited' });
  expect((await deliver()).error.remedy).toMatch(/: ashore finish --landed --rebase$/);
  await repo.git('checkout', '-q', 'mine');
  expect((await deliver()).state).toBe('delivered');
  expect(await subjectsOn(repo)).toEqual(['Start', 'Theirs', 'Mine', 'Do a.']);
});

test('a conflict in a protected file goes to a person, and no agent is paid for it', async () => {
  const { repo, theyPush } = await withTeammate({ rules: '' });
  await repo.run({ ...planOf(asks('a')), protect: 'rules' });
  await repo.commit({ rules: 'mine\n' });
  await theyPush('echo theirs > rules');
  expect(await json(repo, 'sync')).toMatchObject({ exitCode: 3, intakes: [{ remedy: 'ashore claim @sync' }] });

  const { worktree } = await json(repo, 'claim', '@sync');
  writeFileSync(join(worktree, 'rules'), 'both\n');
  await repo.ashore('submit', '@sync');
  expect((await json(repo, 'sync')).state).toBe('synced');
  expect((await repo.ashore('diff', '@sync')).stdout).toMatch(/^-<<<<<<<.*^\+both/ms);
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect([readFileSync(join(repo.dir, 'rules'), 'utf8'), repo.tally('paid')]).toEqual(['both\n', ['a']]);
});

test('under follow, a failed repair is not paid for again at each push, and ends with its conflict', async () => {
  const { repo, theyPush } = await withTeammate({ notes: '' });
  await repo.run({ ...planOf(asks('a', 'echo ours > notes')), ...scripted(), follow: true, attempts: 1 });
  await theyPush('echo theirs > notes');
  expect((await repo.run()).state).toBe('blocked');
  const paid = repo.tally('paid');
  await theyPush('touch other');
  expect((await repo.run()).state).toBe('blocked');
  await theyPush(': > notes');
  expect([(await repo.run()).state, repo.tally('paid')]).toEqual(['done', paid]);
  expect((await json(repo, 'run', '--dry-run')).actions).toEqual([]);
});
