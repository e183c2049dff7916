import { afterEach, describe, expect, test } from '@jest/globals';
import { upstreamOf } from '../../../dist/actors/forge/github/address.js';
import { failureOf } from '../../../dist/actors/forge/github/failure.js';
import { gitHub } from '../../../dist/actors/forge/github/index.js';
import { Git } from '../../../dist/actors/git/git.js';
import { findRepository } from '../../../dist/actors/git/repository.js';
import { repoWith, until } from '../../driver.js';
import { closeGitHubs, Disconnection, GraphqlError, gitHubFor, HttpError, ran, tokens } from '../delivery/github.js';

const ownEnv = process.env;

afterEach(() => {
  closeGitHubs();
  process.env = ownEnv;
});

async function hostedForge({ owner = 'acme' } = {}) {
  const repo = await repoWith({ notes: '' });
  const github = await gitHubFor(repo);
  const origin = await github.host('shop', repo.dir, { owner });
  process.env = { ...repo.env };
  const git = new Git(await findRepository(repo.dir));
  const target = { name: 'origin', url: `${origin.url}.git`, base: 'main', baseRef: 'main', git, isOnlyRepo: true };
  const forgeWith = (more = {}) => gitHub({ ...target, ...more });

  /** The names of the requests that a call makes. */
  async function requestsOf(call) {
    const before = github.requests.length;
    await call();
    return github.requests.slice(before).map(({ name }) => name);
  }

  /** Answers the nth request of this name from now on with an error. */
  function fail(name, error, { when = 'before', nth = 1 } = {}) {
    let count = 0;
    github.onRequest = async (...now) => {
      if (now.join() === `${name},${when}` && ++count === nth) throw error;
    };
  }

  return { github, origin, forge: forgeWith(), forgeWith, requestsOf, fail };
}

const described = (title) => ({ title, body: () => `About ${title}` });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const errorOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail')),
    (error) => error,
  );

async function pullOn(origin, branch = 'topic') {
  await origin.push(branch, `echo 1 > ${branch}`);
  return origin.create({ title: branch, headRefName: branch, by: 'bot' });
}

function labelled(origin, words = {}) {
  const issue = origin.openIssue({ title: 'Title', body: 'Body', by: 'stranger', ...words });
  issue.label();
  return issue;
}

describe('failures', () => {
  test('nothing is asked of GitHub until its rate limit ends', async () => {
    const { github, forge, requestsOf } = await hostedForge();
    github.outage = 'rate-limit';
    const outage = await errorOf(forge.listPulls());
    expect(outage).toMatchObject({ outage: 'rate-limit', message: expect.stringMatching(/rate limit/) });
    expect(outage.until).toBeLessThanOrEqual(Date.now() + 3000);

    github.outage = undefined;
    expect(await requestsOf(() => expect(forge.mayWrite('mate')).rejects.toBe(outage))).toEqual([]);
    await until(() => Date.now() >= outage.until);
    expect(await forge.mayWrite('mate')).toBe(true);
  });

  test('a secondary rate limit lasts a minute, and is not taken for a lack of rights', async () => {
    const { forge, fail } = await hostedForge();
    fail('Permission', new HttpError(403, 'You have exceeded a secondary rate limit.'));
    const began = Date.now();
    const { outage, until } = await errorOf(forge.mayWrite('mate'));
    expect([outage, until >= began + 60_000]).toEqual(['rate-limit', true]);
  });

  test("only what may pass is an outage, and a refusal gives GitHub's reason", async () => {
    const { github, origin, forge, fail } = await hostedForge();
    const pull = await pullOn(origin);
    for (const [error, outage] of [
      [new HttpError(502, 'Server Error'), 'network'],
      [new Disconnection(), 'network'],
      [new HttpError(401, 'Bad credentials'), 'login'],
      [new GraphqlError('FORBIDDEN', 'Resource not accessible by integration'), undefined],
    ]) {
      fail('OpenPulls', error);
      const listing = await errorOf(forge.listPulls());
      fail('PullRequestByNumber', error);
      const closing = await errorOf(forge.closePull(pull));
      expect([listing.name, listing.outage, closing.outage]).toEqual(['Refusal', outage, outage]);
    }
    await expect(forge.retargetPull(1, 'nowhere')).rejects.toThrow(/Validation Failed.*'nowhere' was not found/);

    Object.assign(process.env, { GH_TOKEN: '', GH_ENTERPRISE_TOKEN: '' });
    expect(await errorOf(forge.whoAmI())).toMatchObject({ outage: 'login', remedy: 'Log in: gh auth login' });
    process.env.GH_TOKEN = tokens.bot;
    await new Promise((resolve) => github.server.close(resolve));
    expect((await errorOf(forge.whoAmI())).outage).toBe('network');
    process.env.PATH = '';
    await expect(forge.whoAmI()).rejects.toThrow(/need gh/);
  });

  test.each([
    ['error connecting to api.github.com\ncheck your internet connection or https://githubstatus.com', 'network'],
    ['Post "https://api.github.com/graphql": net/http: TLS handshake timeout', 'network'],
    ['gh: Something went wrong while executing your query. This may be the result of a timeout', 'network'],
    ['non-200 OK status code: 503 Service Unavailable body: ""', 'network'],
    ['gh: HTTP 429', 'rate-limit'],
    ['GraphQL: was submitted too quickly (createPullRequest)', 'rate-limit'],
    ['Get "https://ghe.example.invalid/api/v3/x": x509: certificate signed by unknown authority', undefined],
    ['GraphQL: Required status check "HTTP 500 pages" is expected. (mergePullRequest)', undefined],
  ])('gh saying %j is the outage %s', (stderr, outage) => {
    expect(failureOf({ stderr, stdout: '', exitCode: 1, timedOut: false }).outage).toBe(outage);
  });

  test('a pull request is found although the answer to its creation was lost', async () => {
    const { origin, forge, fail } = await hostedForge();
    await origin.push('topic', 'touch a');
    fail('PullRequestCreate', new Disconnection(), { when: 'after' });
    const url = await forge.describePull('topic', described('@notes {owner}'));
    expect(origin.pulls).toMatchObject([{ url, title: '@notes {owner}' }]);
  });
});

test('lists are whole past a hundred entries, or throw', async () => {
  const { github, origin, forge, fail } = await hostedForge();
  const pull = await pullOn(origin);
  const theirs = await github.fork(origin, { owner: 'stranger' });
  await theirs.push('topic', 'touch theirs');
  times(101, () => origin.create({ title: 'Theirs', headRefName: 'topic', from: theirs }).close());
  times(101, () => labelled(origin));
  times(201, (index) => pull.comment(`${index}`));
  const remarks = times(102, (index) => pull.review({ remarks: [{ file: 'a', line: 1, body: `${index}` }] }).remarks);
  remarks[101][0].isResolved = true;
  times(101, (index) => origin.addRun(pull.headRefOid, ran(`shard ${index}`, 'SUCCESS')));
  origin.issues[0].blockers = origin.issues;

  expect((await forge.commentsOn(1)).map(({ body }) => body)).toEqual(times(201, String));
  expect((await forge.reviewsOf(1)).flatMap(({ remarks }) => remarks.map(({ body }) => body))).toEqual(
    times(101, String),
  );
  expect(await forge.listIssues('ashore')).toHaveLength(101);
  expect(await forge.checksOn(pull.headRefOid)).toHaveLength(101);
  expect((await forge.readIssue(103, 'ashore')).blockers).toHaveLength(101);
  expect(await forge.findPull('topic')).toMatchObject({ number: 1, base: 'main' });
  for (const each of origin.pulls) each.reopen();
  expect((await forge.listPulls()).map(({ branch }) => branch)).toEqual(['topic', ...Array(101).fill(null)]);

  fail('ListComments', new HttpError(500, 'Server Error'), { nth: 2 });
  expect((await errorOf(forge.commentsOn(1))).outage).toBe('network');
  const partial = { repository: { pullRequests: { nodes: [], pageInfo: { hasNextPage: false } } } };
  fail('OpenPulls', new GraphqlError('FORBIDDEN', 'Not all of it', [], partial), { nth: 2 });
  await expect(forge.listPulls()).rejects.toThrow(/Not all of it/);
});

test('reviews come as submitted, without resolved threads, drafts and dismissals', async () => {
  const { origin, forge, requestsOf } = await hostedForge();
  const pull = await pullOn(origin);
  const slow = pull.review({ state: 'PENDING', body: 'Begun first' });
  pull.review({ state: 'APPROVED', by: null });
  expect(await requestsOf(() => forge.reviewsOf(1))).toEqual(['ListReviews', 'ListRemarks']);

  const remarks = [
    { file: 'a', line: 3, body: 'Settled', isResolved: true },
    { file: 'a', line: 7, body: 'Outdated', isOutdated: true },
    { file: 'b', body: 'On the file' },
  ];
  const [settled] = pull.review({ state: 'CHANGES_REQUESTED', by: 'mate', remarks }).remarks;
  pull.review({ by: 'ghost', remarks: [{ file: 'a', line: 3, body: 'Agreed', to: settled }] });
  pull.review({ state: 'DISMISSED', remarks: [{ file: 'a', line: 1, body: 'Dismissed' }] });
  pull.review({ state: 'PENDING', remarks: [{ file: 'a', line: 1, body: 'Draft' }] });
  pull.submit(slow, 'COMMENTED');

  const reviews = await forge.reviewsOf(1);
  expect(reviews).toMatchObject([
    { author: '', verdict: 'approves', remarks: [] },
    { author: 'mate', verdict: 'requestsChanges', remarks: [{ body: 'Outdated', line: 7 }, { file: 'b' }] },
    { author: '', verdict: 'comments', remarks: [] },
    { author: 'owner', body: 'Begun first' },
  ]);
  expect(reviews[1].remarks[1]).not.toHaveProperty('line');
});

test('checks tell what failed, and only a job of Actions has a log, of which the end is read', async () => {
  const { origin, forge, requestsOf } = await hostedForge();
  const commit = origin.tipOf('main');
  expect(await forge.checksOn(commit)).toEqual([]);
  const note = (annotationLevel, message) => ({
    annotationLevel,
    message,
    path: 'a',
    location: { start: { line: 4 } },
  });
  const annotations = [note('WARNING', 'Old'), note('FAILURE', 'Wrong')];
  const log = `${'é'.repeat(1_500_000)}\n\u001b[31mFailed\u001b[0m`;
  const said = { title: '1 failed', summary: 'Of 9', annotations, permalink: 'link' };
  const job = origin.addRun(commit, ran('test', 'TIMED_OUT', { workflow: 'CI', log, ...said }));
  origin.addRun(commit, ran('scan', undefined, { detailsUrl: 'elsewhere' }));
  const status = origin.addRun(commit, {
    context: 'deploy',
    state: 'ERROR',
    description: 'No room',
    targetUrl: 'there',
  });

  const [failed, ...others] = await forge.checksOn(commit);
  expect([failed, ...others]).toMatchObject([
    { name: 'test', workflow: 'CI', result: 'failed', summary: '1 failed\nOf 9\na:4: Wrong', url: 'link' },
    { name: 'scan', result: 'pending', url: 'elsewhere' },
    { name: 'deploy', result: 'failed', summary: 'No room', url: 'there', endedAt: Date.parse(status.createdAt) },
  ]);
  const end = await forge.logOf(failed);
  expect([end[0], end.slice(-8), Math.ceil(Buffer.byteLength(end) / 100)]).toEqual(['é', 'é\nFailed', 10_000]);
  const readOthers = () => expect(Promise.all(others.map(forge.logOf))).resolves.toEqual([undefined, undefined]);
  expect(await requestsOf(readOthers)).toEqual([]);
  job.hasExpired = true;
  expect(await forge.logOf(failed)).toBeUndefined();
});

test('a stacked pull request must be retargeted before its base is deleted, and only main closes issues', async () => {
  const { origin, forge } = await hostedForge();
  const [issue, first] = [labelled(origin), await pullOn(origin, 'first')];
  for (const branch of ['kept', 'lost', 'folded']) {
    await origin.push(branch, `git checkout -q --detach origin/first; touch ${branch}`);
    await forge.describePull(branch, { title: branch, body: () => 'Closes #1' }, { base: 'first' });
  }
  await origin.merge(origin.pull('folded'), 'MERGE');
  await origin.merge(first, 'REBASE');
  await forge.retargetPull(origin.pull('kept').number, 'main');
  await origin.deleteBranch('first');
  expect([
    issue.state,
    ...(await Promise.all(['first', 'kept', 'lost'].map((each) => forge.findPull(each)))),
  ]).toMatchObject([
    'OPEN',
    { state: 'merged', mergeCommit: origin.tipOf('main') },
    { state: 'open', base: 'main' },
    { state: 'closed', base: 'first' },
  ]);

  const kept = await forge.findPull('kept');
  await forge.mergePull(kept, kept.head, { methods: ['squash'], whenReady: false, squashBody: '' });
  expect([issue.state, await origin.filesOn('main')]).toEqual(['CLOSED', ['first', 'folded', 'kept', 'notes']]);
});

describe('issues', () => {
  const original = { title: 'Title', body: 'Body' };

  test('the labelled words are those of the labelling, or null if the history leaves a doubt', async () => {
    const { github, origin, forge } = await hostedForge();
    const rewrite = (issue, count) => times(count, (index) => issue.edit({ title: `T${index}`, body: `B${index}` }));
    const relabel = (issue) => [issue.unlabel(), issue.label()];
    function inOneSecond(change) {
      github.clock.isStopped = true;
      change();
      github.clock.isStopped = false;
    }
    const stories = {
      'edited later': [(issue) => rewrite(issue, 2), original],
      'edited earlier and later': [
        (issue) => [rewrite(issue, 2), relabel(issue), rewrite(issue, 1)],
        { title: 'T1', body: 'B1' },
      ],
      'renamed past a page': [(issue) => times(150, (index) => issue.edit({ title: `${index}` })), original],
      'body in the same second': [(issue) => inOneSecond(() => issue.edit({ body: 'New' })), null],
      'title in the same second': [(issue) => inOneSecond(() => issue.edit({ title: 'New' })), null],
      'its revision deleted': [(issue) => [rewrite(issue, 1), issue.deleteRevision(0)], null],
      'another revision deleted': [(issue) => [rewrite(issue, 2), issue.deleteRevision(1)], original],
      'its revision pushed out': [(issue) => [rewrite(issue, 1), relabel(issue), rewrite(issue, 101)], null],
      'an event is late': [(issue) => [rewrite(issue, 1), relabel(issue), issue.events.pop()], null],
    };
    for (const [story, [happen, words]] of Object.entries(stories)) {
      const issue = labelled(origin);
      happen(issue);
      expect([story, (await forge.readIssue(issue.number, 'ashore')).labelled]).toEqual([story, words]);
    }

    inOneSecond(() => labelled(origin, { body: '' }));
    const openedWithLabel = origin.issues.at(-1);
    openedWithLabel.edit({ body: 'New' });
    expect((await forge.readIssue(openedWithLabel.number, 'ashore')).labelled).toEqual({ title: 'Title', body: '' });
  });

  test('an App cannot pass for the user of its name', async () => {
    const { origin, forge } = await hostedForge();
    const issue = origin.openIssue({ title: 'Title', by: null });
    issue.label('ashore', 'owner[bot]');
    issue.close();
    issue.reopen('mate[bot]');
    const seen = { author: '', labelling: { by: 'owner[bot]' }, reopenedBy: 'mate[bot]' };
    expect([await forge.readIssue(1, 'ASHORE'), await forge.mayWrite('owner[bot]')]).toMatchObject([seen, false]);
  });

  test('a label may have any characters', async () => {
    const { origin, forge } = await hostedForge();
    const names = ['a', 'a, b', 'Für {owner} & :repo/#1'];
    origin.labels = names;
    for (const name of names) origin.openIssue({ title: name }).label(name);
    (await pullOn(origin)).label('a');
    for (const [index, name] of names.entries()) {
      expect(await forge.listIssues(name.toUpperCase())).toMatchObject([{ number: index + 1 }]);
    }
    await expect(forge.requireAccess({ pushes: false, label: names[2] })).resolves.toBeUndefined();
  });

  test('a stamp changes with blockers, and with a second comment in one second', async () => {
    const { github, origin, forge, requestsOf } = await hostedForge();
    const [issue, near] = [labelled(origin), origin.openIssue({ title: 'Near' })];
    const far = (await github.fork(origin, { owner: 'mate' })).openIssue({ title: 'Far' });
    github.clock.isStopped = true;
    const changes = [() => issue.comment('1'), () => issue.comment('2'), () => issue.blockers.push(near, far)];
    const stamps = new Set();
    for (const change of [...changes, () => near.close(), () => {}]) {
      change();
      stamps.add((await forge.listIssues('ashore'))[0].stamp);
    }
    expect(stamps.size).toBe(4);
    expect((await forge.readIssue(1, 'ashore')).blockers).toEqual([
      { number: 2, name: '#2', isOpen: false },
      { name: 'mate/shop#1', isOpen: true },
    ]);
    expect(await requestsOf(() => forge.readIssue(1, 'ashore'))).toEqual(['IssueHistory', 'ListBlockers']);
    origin.hasDependencies = false;
    expect((await forge.readIssue(1, 'ashore')).blockers).toEqual([]);
  });

  test('an issue that is gone is null, and a repository that is gone is refused', async () => {
    const { github, origin, forge } = await hostedForge();
    labelled(origin).gone = 'deleted';
    labelled(origin).gone = 'transferred';
    expect(await Promise.all([1, 2, 3].map((number) => forge.readIssue(number, 'ashore')))).toEqual([null, null, null]);
    github.hosted.clear();
    await expect(forge.readIssue(1, 'ashore')).rejects.toThrow(/Could not resolve to a Repository/);
  });
});

describe('access', () => {
  test("an App's token knows itself as the author of its comments", async () => {
    const { origin, forge } = await hostedForge();
    process.env.GH_TOKEN = tokens['shipper[bot]'];
    labelled(origin);
    await forge.requireAccess({ pushes: true, knowsWriters: true, label: 'ashore' });
    await forge.addComment(1, '@notes {owner}');
    expect(await forge.whoAmI()).toBe('shipper[bot]');
    expect(await forge.commentsOn(1)).toMatchObject([{ author: 'shipper[bot]', body: '@notes {owner}' }]);
  });

  test('roles are asked for once, and without push access only the owner is known', async () => {
    const { origin, forge, forgeWith, requestsOf } = await hostedForge({ owner: 'owner' });
    Object.assign(origin.permissions, { keeper: 'MAINTAIN', sorter: 'TRIAGE' });
    const ask = () => Promise.all(['keeper', 'sorter', 'nobody', ''].map(forge.mayWrite));
    expect([await ask(), await requestsOf(ask)]).toEqual([[true, false, false, false], []]);
    origin.permission = 'READ';
    expect(await Promise.all(['Owner', 'mate'].map(forgeWith().mayWrite))).toEqual([true, undefined]);
  });

  test('a refusal names the right that is missing', async () => {
    const { origin, forge, fail } = await hostedForge();
    const refusalOf = (rights) => errorOf(forge.requireAccess({ pushes: false, ...rights }));
    expect((await refusalOf({ label: 'to do' })).remedy).toMatch(/gh label create --repo \S+acme\/shop -- 'to do'$/);
    fail('IssuesAccess', new GraphqlError('FORBIDDEN', 'Resource not accessible by integration'));
    expect((await refusalOf({ label: 'ashore' })).message).toMatch(/may not read the issues/);
    origin.permission = 'READ';
    expect((await refusalOf({ pushes: true })).message).toMatch(/may not push to/);
    expect((await refusalOf({ knowsWriters: true })).message).toMatch(/takes write \(push\) access/);
    expect((await refusalOf({ label: 'ashore' })).message).toMatch(/may not close issues/);
    origin.hasIssues = false;
    expect((await refusalOf({ label: 'ashore' })).message).toMatch(/turned off/);
    origin.isArchived = true;
    expect((await refusalOf({ pushes: true })).message).toMatch(/archived/);
  });
});

describe('addresses', () => {
  const shop = { host: 'github.com', owner: 'acme', name: 'shop.js' };

  test.each([
    'https://github.com/acme/shop.js',
    'https://www.github.com/acme/shop.js.git/',
    'ssh://git@ssh.github.com:443/acme/shop.js.git',
    'git@github.com:acme/shop.js.git',
  ])('%s is read', (url) => {
    expect(upstreamOf({ url })).toEqual(shop);
  });

  test('a path on disk and an address with a port are refused', () => {
    expect(() => upstreamOf({ name: 'origin', url: '../shop' })).toThrow(/names no repository on GitHub/);
    expect(() => upstreamOf({ url: 'git@work:a/b', address: 'https://ghe.example.invalid:8443' })).toThrow(/no port/);
  });

  test("the plan's address gives the host, and GH_REPO the only repository", async () => {
    const { github, origin, forgeWith } = await hostedForge();
    labelled(origin);
    const enterprise = forgeWith({ url: 'git@work:acme/shop.git', address: 'https://ghe.example.invalid' });
    expect([await enterprise.whoAmI(), await enterprise.commentsOn(1)]).toEqual(['bot', []]);
    expect(github.requests.map(({ host }) => host)).toEqual(Array(2).fill('ghe.example.invalid'));

    process.env.GH_REPO = 'acme/shop';
    expect(await forgeWith({ url: '../shop' }).listIssues('ashore')).toHaveLength(1);
    await expect(forgeWith({ url: '../shop', isOnlyRepo: false }).listPulls()).rejects.toThrow(/names no repository/);
  });

  test('a repository that was renamed is still read and written', async () => {
    const { origin, forge } = await hostedForge();
    labelled(origin).blockers.push(labelled(origin));
    origin.renamedTo = 'store';
    await forge.closeIssue(2);
    expect((await forge.readIssue(1, 'ashore')).blockers).toEqual([{ number: 2, name: '#2', isOpen: false }]);
  });

  test.each(['bot', 'acme'])('pull requests come from a fork of %s, and only those are ours', async (owner) => {
    const { github, origin, forgeWith } = await hostedForge();
    const fork = await github.fork(origin, { owner, name: 'copy' });
    const forge = forgeWith({ fork: { name: 'fork', url: `git@alias:${fork.fullName}.git` } });
    origin.permission = 'READ';
    await forge.requireAccess({ pushes: true });
    await pullOn(origin);
    await fork.push('topic', 'touch ours');
    expect(await forge.findPull('topic')).toBeNull();

    await forge.describePull('topic', described('Ours'));
    expect((await forge.listPulls()).map(({ branch }) => branch)).toEqual([null, 'topic']);
    await origin.merge(origin.pull('Ours'));
    await fork.deleteBranch('topic');
    expect(await forge.findPull('topic')).toMatchObject({ number: 2, state: 'merged' });
    fork.permission = 'READ';
    await expect(forge.requireAccess({ pushes: true })).rejects.toThrow(`${owner}/copy`);
  });
});
