import assert from 'node:assert/strict';
import { reports } from '../../driver.js';
import { gitHubHost } from '../../scenarios/forge/github-host.js';
import { scriptedAgent, writes } from '../scripts.js';

// Two issues become a stack on the stand-in for GitHub. The first is reviewed and answered, and then squashed, so the
// second is restacked twice. A third issue's agent asks a question and gets a reply, and that issue is then closed.

const hosts = new WeakMap();
const asTeam = (act) => (repo) => act(hosts.get(repo));
const pullOf = async (host, title) => (await host.pulls()).find((pull) => pull.title === title).number;

async function opensIssues(host) {
  for (const title of ['Add a cart', 'Add a tax', 'Add a colour']) await host.openIssue({ title, body: 'Please.' });
  await host.block(2, 1);
  for (const number of [1, 2, 3]) await host.label(number);
}

async function reviews(host) {
  await host.review(await pullOf(host, 'Add a cart'), { verdict: 'requestsChanges', body: 'More.' });
  await host.comment(3, 'Blue.');
}

async function mergesFirst(host) {
  await host.merge(await pullOf(host, 'Add a cart'));
  await host.close(3);
}

const mergesSecond = async (host) => host.merge(await pullOf(host, 'Add a tax'));

export default {
  at: /delivery:|issue:|@pr/,
  everyPoint: true,
  files: {},
  prepare: async (repo) => hosts.set(repo, await gitHubHost(repo)),
  plan: {
    ...{ verify: 'test -s notes', jobs: 1, deliver: 'stack', source: { label: 'ashore' }, tasks: [] },
    ...scriptedAgent({
      'issue-1': { first: writes('cart', 'cart') },
      'issue-1@pr': { first: writes('cart', 'cart', 'more') },
      'issue-2': { first: writes('tax', 'tax') },
      'issue-3': {
        first: `if grep -q Blue "$ASHORE_PACKET"; then ${writes('colour', 'blue')}; else ${reports({ question: 'Which?' })}; fi`,
      },
    }),
  },
  attempts: {},
  answered: [],
  after: [
    ...[asTeam(opensIssues), 'run', asTeam(reviews), 'run', asTeam(mergesFirst), 'run'],
    ...[asTeam(mergesSecond), 'skip issue-3', 'run'],
  ],

  async judgeAfter(repo, paid) {
    const host = hosts.get(repo);
    const jobs = [
      'issue-1 implement 1',
      'issue-1@pr remediate 1',
      'issue-2 implement 1',
      'issue-3 implement 1',
      'issue-3 implement 1',
    ];
    assert.deepEqual(paid.toSorted(), jobs);
    const pulls = await host.pulls();
    const states = pulls.map(({ title, state, base }) => `${title} ${state} ${base}`);
    assert.deepEqual(states.toSorted(), [
      'Add a cart merged main',
      'Add a colour closed main',
      'Add a tax merged main',
    ]);
    const countOn = async (number) => (await host.comments(number)).filter(({ author }) => author === 'bot').length;
    const numbers = [1, 2, 3, await pullOf(host, 'Add a cart'), await pullOf(host, 'Add a tax')];
    assert.deepEqual(await Promise.all(numbers.map(countOn)), [1, 1, 1, 1, 0]);
    assert.equal((await host.branches()).length, 2, 'a merged branch is left');
    const onForge = (...args) => repo.git(`--git-dir=${host.bare}`, ...args);
    assert.equal(
      await onForge('rev-list', '--count', `main..${pulls.find(({ title }) => title === 'Add a cart').head}`),
      '2',
    );
    assert.equal(await repo.git('rev-parse', 'ashore/work^{tree}'), await onForge('rev-parse', 'main^{tree}'));
    assert.equal(await onForge('show', 'main:cart', 'main:tax'), 'cart\nmore\ntax');
    return onForge('rev-parse', 'main^{tree}');
  },
};
