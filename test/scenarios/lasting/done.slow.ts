import { expect, test } from '@jest/globals';
import { repoWith, tallies, until } from '../../driver.js';
import { addOrigin, asks, cloneOf, json, scripted, subjectsOn } from './team.js';

const planOf = (...tasks) => ({ ...scripted(), jobs: 1, verify: 'true', tasks });

test.each([[[]], [['--rebase']], [['--squash']]])(
  'after finish %j no task is paid for again, here or in a fresh clone',
  async (style) => {
    const repo = await repoWith();
    await addOrigin(repo);
    const plan = planOf(asks('a'), asks('b', undefined, { needs: 'a' }));
    await repo.run(plan);
    await repo.commit({ teammate: '' });
    expect(await json(repo, 'finish', ...style)).toMatchObject({ exitCode: 0, state: 'finished' });
    await repo.git('push', '-q');

    const clone = await cloneOf(repo, 'clone');
    clone.plan(plan);
    for (const each of [repo, clone]) {
      const { exitCode, stdout } = await each.ashore('run');
      expect(stdout).toMatch(/nothing to do: the base has the work of a, b.*"repeat: true".*ashore run --fresh/s);
      expect([exitCode, await each.git('branch', '--list', 'ashore/*')]).toEqual([0, '']);
      expect((await each.status()).tasks.map(({ state, delivered }) => [state, delivered])).toEqual(
        Array(2).fill(['landed', true]),
      );
    }

    const run = await clone.run({ ...plan, tasks: [...plan.tasks, asks('c', 'cat b > c', { needs: 'b' })] });
    expect([run.state, repo.tally('paid')]).toEqual(['done', ['a', 'b', 'c']]);
  },
);

test('a squash by hand that loses the trailers still counts, and the next delivery brings them to other clones', async () => {
  const repo = await repoWith();
  const plan = planOf(asks('a'));
  await repo.run(plan);
  await repo.sh('git merge -q --squash ashore/work; git commit -qm "All of it"; echo edited > a; git commit -qam Edit');
  await repo.sh('git revert -n HEAD; git commit -qm Back');
  expect((await repo.status()).task('a').delivered).toBe(true);
  plan.tasks.push(asks('b'));
  await repo.run(plan);
  expect((await json(repo, 'finish')).state).toBe('finished');
  await addOrigin(repo);

  expect((await (await cloneOf(repo, 'clone')).run(plan)).state).toBe('done');
  expect(repo.tally('paid')).toEqual(['a', 'b']);
});

test('another prompt under a delivered id is new work, and repeat and --fresh ask for the same again', async () => {
  const repo = await repoWith();
  const count = asks('count', 'echo x >> count');
  const deliver = async (plan, ...flags) => {
    expect((await repo.run(plan, ...flags)).state).toBe('done');
    expect((await json(repo, 'finish')).state).toBe('finished');
    return repo.tally('paid').join(' ');
  };
  expect(await deliver(planOf(asks('a'), count))).toBe('a count');
  const changed = asks('a', 'echo again > a');
  expect(await deliver(planOf(changed, count))).toBe('a count a');
  expect(await deliver(planOf(changed, { ...count, repeat: true }))).toBe('a count a count');
  expect(await deliver(planOf(count), '--fresh')).toBe('a count a count count');
  expect(await deliver(planOf(changed, count))).toBe('a count a count count');
  expect(await repo.sh('cat a count')).toBe('again\nx\nx\nx');
});

test('a prompt that changes after finish --landed is done anew in the same run', async () => {
  const repo = await repoWith();
  await repo.run(planOf(asks('a')));
  await json(repo, 'finish', '--landed');
  const run = await repo.run(planOf(asks('a', 'echo again > a')));
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 1, delivered: false });
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect([await repo.sh('cat a'), repo.tally('paid')]).toEqual(['again', ['a', 'a']]);
});

test('a trailer with no hash matches by the run and the id, and run says so', async () => {
  const repo = await repoWith();
  await repo.commit({ a: '' }, 'Do a\n\nAshore-Task: a\nAshore-Run: work');
  await repo.commit({ b: '' }, 'Do b\n\nAshore-Task: b\nAshore-Run: other');
  const run = await repo.run(planOf(asks('a'), asks('b')));
  expect(repo.tally('paid')).toEqual(['b']);
  expect(run.warnings).toEqual([expect.stringMatching(/^a counts as done by a trailer with no hash/)]);
});

test('a fetched integration branch is continued', async () => {
  const repo = await repoWith();
  await addOrigin(repo);
  await repo.run(planOf(asks('a'), asks('b')));
  await repo.git('push', '-q', 'origin', 'ashore/work');

  const clone = await cloneOf(repo, 'clone');
  const run = await clone.run(planOf(asks('a'), asks('b'), asks('c', 'cat a b > c', { needs: ['a', 'b'] })));
  expect(run.tasks.map(({ state, delivered }) => [state, delivered])).toEqual(Array(3).fill(['landed', false]));
  expect((await json(clone, 'finish')).state).toBe('finished');
  expect([await clone.filesOn('main'), repo.tally('paid').toSorted()]).toEqual(Array(2).fill(['a', 'b', 'c']));
});

test('a task whose work the base has lost is done again', async () => {
  const repo = await repoWith();
  const plan = planOf(asks('a'));
  await repo.run(plan);
  await json(repo, 'finish');
  await repo.git('reset', '-q', '--hard', 'HEAD^');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', delivered: false });
  expect(repo.tally('paid')).toEqual(['a', 'a']);
});

test('a nightly plan of commands runs each night, and leaves no empty commit on the base', async () => {
  const repo = await repoWith({ version: '1\n' });
  repo.plan({
    verify: 'true',
    tasks: [
      { id: 'format', run: tallies('ran'), allowEmpty: true },
      { id: 'bump', run: `${tallies('ran')}; cp "$SCRATCH/latest" version`, allowEmpty: true, needs: 'format' },
    ],
  });
  for (const latest of [1, 2, 2, 3]) {
    await repo.sh(`echo ${latest} > ../latest`);
    expect((await repo.run()).state).toBe('done');
    expect((await json(repo, 'finish')).state).toBe('finished');
  }
  expect(repo.tally('ran')).toHaveLength(8);
  expect([(await subjectsOn(repo)).length, await repo.sh('cat version')]).toEqual([3, '3']);
});

test('the run after the one that lost the trailers brings them too', async () => {
  const repo = await repoWith();
  await repo.run(planOf(asks('a')));
  await repo.sh('git merge -q --squash ashore/work; git commit -qm "No trailer"');
  await json(repo, 'finish');
  const plan = planOf(asks('a'), asks('b'));
  await repo.run(plan);
  await json(repo, 'finish', '--rebase');
  expect(await subjectsOn(repo)).toEqual(['Start', 'No trailer', 'Do b.', 'Record which tasks are done']);
  await addOrigin(repo);
  expect([(await (await cloneOf(repo, 'clone')).run(plan)).state, repo.tally('paid')]).toEqual(['done', ['a', 'b']]);
});

/** A clone that has only the last commit, which comes after all that `repo` has done. */
async function shallowCloneOf(repo) {
  await repo.commit({ later: '' });
  await addOrigin(repo);
  const clone = new repo.constructor('clone', repo.scratch);
  await clone.git('clone', '--quiet', '--depth=1', `file://${repo.scratch}/origin.git`, '.');
  return clone;
}

async function repoThatDelivered(task) {
  const repo = await repoWith();
  await repo.run(planOf(asks(task)));
  await json(repo, 'finish');
  return repo;
}

test('a shallow clone pays for no delivered task, and stays shallow', async () => {
  const repo = await repoThatDelivered('a');
  const clone = await shallowCloneOf(repo);
  const config = await clone.sh('cat .git/config');

  clone.plan(planOf(asks('a'), asks('b', 'cp a b', { needs: 'a' })));
  await repo.sh('mv ../origin.git ../away.git');
  const refused = await clone.ashore('run');
  expect([refused.exitCode, repo.tally('paid')]).toEqual([2, ['a']]);
  expect(refused.stderr).toMatch(/clone is shallow.*could not be fetched.*repeat: true/s);

  await repo.sh('mv ../away.git ../origin.git');
  const run = await clone.run();
  expect([run.state, run.warnings, repo.tally('paid')]).toEqual(['done', [], ['a', 'b']]);
  expect([await clone.git('rev-list', '--count', 'main'), await clone.sh('cat .git/config')]).toEqual(['1', config]);
  expect((await json(clone, 'finish')).state).toBe('finished');
});

test('a watch in a shallow clone waits for its remote, and starts no task meanwhile', async () => {
  const repo = await repoThatDelivered('a');
  const clone = await shallowCloneOf(repo);
  const refuses = `echo x >> "$SCRATCH/tries.tally"; echo 'Connection refused' >&2; exit 1`;
  const standIn = `test -e "$SCRATCH/online" || { ${refuses}; }; git upload-pack`;
  await clone.git('config', 'remote.origin.uploadpack', standIn);
  clone.plan({ ...planOf(asks('a'), asks('b', 'cp a b', { needs: 'a' })), poll: '0.5s' });

  const stopped = clone.start(['run', '--watch', '--json']);
  await until(async () => /network is down.*clone is shallow/.test((await clone.ashore('status')).stdout));
  stopped.kill('SIGTERM');
  await stopped;
  expect((await clone.status()).tasks.map(({ state }) => state)).toEqual(['pending', 'pending']);

  const tries = repo.tally('tries').length;
  const engine = clone.start(['run', '--watch', '--json']);
  await until(() => repo.tally('tries').length > tries + 1);
  expect(repo.tally('paid')).toEqual(['a']);
  await repo.sh('touch ../online');
  await until(async () => (await clone.status()).tasks.every(({ state }) => state === 'landed'));
  expect([repo.tally('paid'), (await clone.status()).outages ?? []]).toEqual([['a', 'b'], []]);
  engine.kill('SIGTERM');
  await engine;
});

test('a shallow clone that cannot reach its remote runs tasks that may repeat', async () => {
  const repo = await repoWith();
  const clone = await shallowCloneOf(repo);
  await repo.sh('rm -rf ../origin.git');
  clone.plan(planOf(asks('a')));
  expect((await clone.ashore('run')).exitCode).toBe(2);
  expect((await clone.run({ ...planOf(asks('a')), repeat: true })).states()).toEqual(['landed']);
});

test('a prompt that do has delivered under a second id is not paid for again', async () => {
  const repo = await repoWith();
  repo.plan({ ...planOf(), attempts: 1 });
  const prompt = 'Count.\n\nRun: test -e "$SCRATCH/mended"; echo x >> count';
  await repo.ashore('skip', (await json(repo, 'do', prompt)).task);
  await repo.sh('touch ../mended');
  await json(repo, 'do', prompt);
  await repo.run();
  expect((await json(repo, 'finish')).state).toBe('finished');
  expect((await repo.ashore('do', prompt)).stdout).toContain('To have it done again, change its words.');
  expect(repo.tally('paid')).toHaveLength(2);
});
