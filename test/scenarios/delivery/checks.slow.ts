import { afterEach, expect, test } from '@jest/globals';
import { repoWith, tallies, touches } from '../../driver.js';
import { closeGitHubs, gitHubFor, ran } from './github.js';

afterEach(closeGitHubs);

/** With so short a timeout, a command that has to wait for GitHub ends and says so. */
const plan = { timeout: '1s', tasks: [touches('a', { timeout: '1m' })] };

const ways = {
  async 'deliver: auto'(repo) {
    const run = await repo.run({ ...plan, deliver: 'auto' });
    return [run.exitCode, run.task('a').waiting?.message];
  },
  async 'finish --auto-merge'(repo) {
    const { exitCode, json, stderr } = await repo.ashore('finish', '--pr', '--auto-merge', '--json');
    if (/still checking/.test(json.arrivals[0].message)) expect(stderr.match(/Waiting for the forge/g)).toHaveLength(1);
    return [exitCode, exitCode === 0 ? undefined : json.arrivals[0].message];
  },
};

async function hostedRun(way, files = {}) {
  const repo = await repoWith({ notes: '', ...files });
  const origin = await (await gitHubFor(repo)).host('shop');
  if (way.startsWith('finish')) await repo.run(plan);
  const deliver = async () => [...(await ways[way](repo)), origin.pulls[0].state];
  return { repo, origin, deliver };
}

const waits = (pattern) => [3, expect.stringMatching(pattern), 'OPEN'];
const merged = [0, undefined, 'MERGED'];
const at = (minute) => `2020-01-01T00:0${minute}:00Z`;

test.each(Object.keys(ways))('%s waits for checks to start, and goes by the latest run of each', async (way) => {
  const { origin, deliver } = await hostedRun(way);
  const checked = origin.tipOf('main');
  await origin.push('main', ': > too-new-to-have-checks');
  origin.checksOn = (commit) => (commit === checked ? [ran('last', 'SUCCESS')] : []);
  expect(await deliver()).toEqual(waits(/still checking .* yet to start last$/));

  const hundred = Array.from({ length: 100 }, (_, index) => ran(`shard ${index}`, 'SUCCESS'));
  origin.checksOn = () => [...hundred, ran('last', 'FAILURE')];
  expect(await deliver()).toEqual(waits(/a check on GitHub has failed/));

  origin.checksOn = () => [
    ran('last', 'SUCCESS', { startedAt: at(2), completedAt: at(4) }),
    ran('last', 'CANCELLED', { startedAt: at(1), completedAt: at(3) }),
    ...hundred,
  ];
  expect(await deliver()).toEqual(merged);
});

test('checks are expected from workflows, from the rules and from earlier pull requests', async () => {
  const { origin, deliver } = await hostedRun('deliver: auto', { '.github/workflows/ci.yml': 'on: pull_request\n' });
  expect(await deliver()).toEqual(waits(/still checking \S+$/));

  origin.required = { byProtection: ['build'], byRuleset: ['lint'] };
  origin.earlier = [[ran('quick', 'SUCCESS'), ran('slow', 'SUCCESS')]];
  origin.checksOn = () => [ran('quick', 'SUCCESS')];
  expect(await deliver()).toEqual(waits(/yet to start build, lint.* slow$/));
  origin.checksOn = () => ['build', 'lint', 'quick', 'slow'].map((name) => ran(name, 'SUCCESS'));
  expect(await deliver()).toEqual(merged);
});

test('under slow checks each task is pushed twice at most, and one that fails holds up no other', async () => {
  const { repo, origin } = await hostedRun('deliver: auto');
  repo.write({
    '../shop.git/hooks/post-receive': `#!/bin/sh\nread old new ref; git cat-file -e $new && ${tallies('pushes', '$ref')}\n`,
  });
  await repo.sh('chmod +x ../shop.git/hooks/post-receive');
  const ids = ['fails', 'b', 'c', 'd', 'e', 'f'];
  // Each push starts the check anew, and none ends before every pull request is open.
  const looks = new Map();
  origin.checksOn = (commit, pull) => {
    if (origin.pulls.length === ids.length) looks.set(commit, (looks.get(commit) ?? 0) + 1);
    const conclusion = pull?.title === 'fails' ? 'FAILURE' : 'SUCCESS';
    return [ran('ci', looks.get(commit) > 3 ? conclusion : undefined)];
  };

  const run = await repo.run({ deliver: 'auto', jobs: 1, tasks: ids.map((id) => touches(id)) });
  expect(run.tasks.map(({ delivery }) => delivery.state)).toEqual(['waiting', ...Array(5).fill('merged')]);
  expect(await origin.filesOn('main')).toEqual(['b', 'c', 'd', 'e', 'f', 'notes']);
  const pushesOf = ({ headRefName }) => repo.tally('pushes').filter((ref) => ref.endsWith(headRefName)).length;
  expect(origin.pulls.map(pushesOf)).toEqual([2, 1, 2, 2, 2, 2]);
});

test('a pull request whose checks outlast the timeout lets the next one pass', async () => {
  const { repo, origin } = await hostedRun('deliver: auto');
  origin.checksOn = () => [ran('ci')];
  await repo.run({ ...plan, deliver: 'auto', jobs: 1, tasks: [...plan.tasks, touches('b', { timeout: '1m' })] });
  origin.checksOn = (_, pull) => [ran('ci', pull?.title === 'a' ? undefined : 'SUCCESS')];
  expect((await repo.run()).tasks.map(({ delivery }) => delivery.state)).toEqual(['waiting', 'merged']);
});
