import { afterEach, expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches } from '../../driver.js';
import { closeGitHubs, gitHubFor } from './github.js';

afterEach(closeGitHubs);

async function finish(repo, flags = [], env = {}) {
  const { exitCode, stdout } = await repo.start(['finish', '--json', ...flags], { env });
  return { exitCode, ...JSON.parse(stdout) };
}

test('finish --pr makes one pull request however often it is run or killed, and keeps what others add', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const github = await gitHubFor(repo);
  const remark = { severity: 'P3', title: 'Ask @team, fixes #12', detail: '', file: 'a' };
  const plan = {
    verify: `test ! -e poison && ${tallies('trees', '$(git rev-parse HEAD^{tree})')}`,
    agents: { judge: { command: reports({ verdict: 'pass', findings: [remark] }) } },
    tasks: [touches('a', { review: { by: 'judge' } })],
  };
  await repo.run(plan);

  expect((await finish(repo, ['--pr'])).error.message).toMatch(/no remote/);
  const origin = await github.host('shop');
  await repo.sh(
    'mkdir ../bin; ln -s "$(command -v git)" "$(command -v sh)" "$(command -v cat)" "$(command -v env)" ../bin',
  );
  expect((await finish(repo, ['--pr'], { PATH: `${repo.scratch}/bin` })).error.message).toMatch(/need gh/);
  expect((await finish(repo, ['--pr'], { GH_TOKEN: 'expired' })).error.remedy).toMatch(/gh auth login/);
  expect(await origin.branches()).toEqual(['main']);

  for (const when of ['before', 'after']) await github.killAt('PullRequestCreate', when, ['finish', '--pr']);
  const opened = await finish(repo, ['--pr']);
  const [pull] = origin.pulls;
  expect(opened).toMatchObject({ exitCode: 0, state: 'open', arrivals: [{ url: pull.url }] });
  expect(await origin.git('rev-parse', 'ashore/work')).toBe(await repo.git('rev-parse', 'ashore/work'));
  expect(pull.body).toMatch(/# Report on work.*## Known issues.*P3 \| Ask @\u2060team, fixes #\u206012/s);
  expect((await repo.ashore('status')).stdout).toContain(pull.url);
  expect(await finish(repo)).toMatchObject({ exitCode: 3, state: 'waiting' });

  // The run grows, a colleague pushes to the branch and writes in the description, and the base moves.
  await repo.run({ ...plan, tasks: [...plan.tasks, touches('b')] });
  pull.body = `Read this first.\n${pull.body}`;
  await origin.push('main', 'echo x > upstream');
  const poisoned = await origin.push('ashore/work', 'echo x > poison');
  expect(await finish(repo, ['--pr'])).toMatchObject({ exitCode: 1, arrivals: [{ outcome: 'failed' }] });
  expect(await origin.git('rev-parse', 'ashore/work')).toBe(poisoned);
  const theirs = await origin.push('ashore/work', 'git mv poison theirs');
  const [{ checked }] = (await finish(repo, ['--pr'])).arrivals;
  expect(await origin.filesOn('ashore/work')).toEqual(['a', 'b', 'notes', 'theirs', 'upstream']);
  expect(await origin.git('rev-list', 'ashore/work')).toContain(theirs);
  expect(await origin.git('rev-parse', 'ashore/work^{tree}')).toBe(checked.tree);
  expect(repo.tally('trees').at(-1)).toBe(checked.tree);
  expect(pull.body).toMatch(new RegExp(`^Read this first.*2 of 2 tasks.*on tree ${checked.tree}`, 's'));

  pull.state = 'CLOSED';
  expect((await finish(repo, ['--pr'])).arrivals[0].remedy).toContain(`gh pr reopen ${pull.url}`);
  pull.state = 'OPEN';
  await origin.merge(pull);
  await origin.push('main', 'echo changed > a');
  const local = await repo.git('rev-parse', 'main');
  expect(await finish(repo)).toMatchObject({
    state: 'finished',
    arrivals: [{ message: expect.stringMatching(/was merged as \w+, the tree that was checked/) }],
  });
  expect([origin.pulls.length, await repo.git('rev-parse', 'main')]).toEqual([1, local]);

  // Next week's run has the same name, and the remote still has the squashed branch.
  await repo.git('pull', '-q');
  const old = await origin.git('rev-parse', 'ashore/work');
  await repo.run({ ...agent('echo c > c'), tasks: [{ id: 'a', prompt: 'Add c.' }] });
  origin.refusal = 'A review is required.';
  expect(await finish(repo, ['--pr', '--auto-merge'])).toMatchObject({ exitCode: 0, state: 'open' });
  expect(origin.pull('Add c.')).toMatchObject({ state: 'OPEN', autoMerge: 'MERGE' });
  origin.refusal = undefined;
  expect(await finish(repo, ['--pr', '--auto-merge'])).toMatchObject({ exitCode: 0, state: 'finished' });
  expect(await origin.git('log', '--format=%s', 'main^..main')).toBe('Add c. (#2)\nAdd c.');
  expect(await origin.git('rev-parse', 'ashore/work')).toBe(old);
});

test.each([false, true])(
  'a commit that the local base has dropped leaves the pull request; others pushed: %s',
  async (isShared) => {
    const repo = await repoWith({ notes: '' });
    const origin = await (await gitHubFor(repo)).host('shop');
    await repo.commit({ ahead: '', secret: '' });
    await repo.run({ tasks: [touches('a')] });
    expect((await finish(repo, ['--pr'])).state).toBe('open');

    await repo.sh('git rm -q secret; git commit -q --amend -m Ahead');
    if (isShared) await origin.push('ashore/work', 'touch theirs');
    for (const message of [
      /^main was rewritten/,
      ...(isShared ? [/which the base no longer has, and others have/] : []),
    ]) {
      const { error } = await finish(repo, ['--pr']);
      expect(error?.message).toMatch(message);
      await repo.follow(error.remedy);
    }
    expect((await finish(repo, ['--pr'])).state).toBe('open');
    expect(await origin.filesOn('ashore/work')).toEqual(['a', 'ahead', 'notes']);
  },
);

test('a commit that was forced off the remote base is not pushed again', async () => {
  const repo = await repoWith({ notes: '' });
  await repo.commit({ secret: '' });
  const origin = await (await gitHubFor(repo)).host('shop');
  await repo.run({ tasks: [touches('a')] });
  await origin.git('update-ref', 'refs/heads/main', 'main^');

  const { error } = await finish(repo, ['--pr']);
  expect([error?.message, await origin.branches()]).toEqual([
    expect.stringMatching(/^origin\/main was rewritten/),
    ['main'],
  ]);
  await repo.follow(error.remedy);
  expect((await finish(repo, ['--pr'])).state).toBe('open');
  expect(await origin.filesOn('ashore/work')).toEqual(['a', 'notes']);
});
