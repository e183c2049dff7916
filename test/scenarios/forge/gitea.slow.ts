import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../../driver.js';
import { asks } from '../lasting/team.js';
import { closeGitea, giteaHost, hasGitea, sharedGitea } from './gitea-host.js';
import { runnerFor } from './gitea-runner.js';
import { botScopes } from './gitea-server.js';
import { nextSecond, opened, saying } from './opened.js';
import { teamOn } from './team.js';

afterAll(closeGitea);

const words = { title: 'Add a cart', body: 'With a total.' };
const everything = { pushes: true, knowsWriters: true, label: 'ashore' };

(hasGitea ? describe : describe.skip)('Gitea, with pages of three entries', () => {
  let server: Awaited<ReturnType<typeof sharedGitea>>;
  beforeAll(async () => {
    server = await sharedGitea({ pageSize: 3 });
  });
  const useScopes = async (scopes: string[]) => {
    process.env.GITEA_TOKEN = await server.tokenFor('bot', scopes);
  };

  test('a merged branch goes despite a stale ref and one refusal, and stays if it was pushed to since', async () => {
    const { repo, host, pullOf, tipOf, onForge } = await teamOn({ hostFor: giteaHost });
    await repo.run({ tasks: [asks('a'), asks('b')] });
    const [a, b] = [await pullOf('Do a'), await pullOf('Do b')];
    const [ref, first] = [`refs/pull/${a.number}/head`, await tipOf(a)];
    const second = await host.push(a.branch, 'echo more >> a');
    await until(async () => (await onForge('rev-parse', ref)) === second);
    for (const { number } of [a, b]) await host.merge(number);
    await onForge('update-ref', ref, first);
    await host.push(b.branch, 'rm b');
    repo.write({ '.git/hooks/pre-push': '! mkdir "$SCRATCH/refused"' });
    await repo.sh('chmod +x .git/hooks/pre-push');
    const warnings = (await repo.run()).warnings.filter((each) => each.startsWith('ashore/'));
    expect([await host.branches(), warnings]).toEqual([[b.branch, 'main'], [expect.stringContaining('is kept')]]);
    await repo.sh('test -d "$SCRATCH/refused"');
  });

  test('a merged branch stays if a later push deletes a file that the base has changed', async () => {
    const { repo, host, pullOf } = await teamOn({ hostFor: giteaHost });
    await repo.run({ tasks: [asks('a')] });
    const { number, branch } = await pullOf('Do a');
    await host.push('main', 'echo four >> notes.txt');
    await host.merge(number);
    await host.push(branch, 'rm notes.txt');
    const { warnings } = await repo.run();
    expect(await host.branches()).toEqual([branch, 'main']);
    expect(warnings).toContainEqual(expect.stringContaining('that branch is kept'));
  });

  test('the server is found under a sub-path, from the plan or from the remote', async () => {
    const { host, forge, reopen } = await opened(giteaHost, { subPath: '/code/git' });
    expect(await forge.mayWrite('Mate')).toBe(true);
    const url = `${host.plan.forge.url}/${host.fullName}.git/`;
    expect(await (await reopen({ address: undefined, url })).mayWrite('mate')).toBe(true);
    const ssh = `git@gitea.invalid:${host.fullName}.git`;
    expect(await (await reopen({ url: ssh })).mayWrite('mate')).toBe(true);
    const refusal = { remedy: expect.stringContaining('forge.url') };
    await expect(reopen({ address: undefined, url: ssh })).rejects.toMatchObject(refusal);

    await host.api('PATCH', '', { name: 'renamed' });
    const direct = await reopen({ address: server.url });
    await direct.requireAccess(everything);
  });

  test('a missing token, scope or feature is named', async () => {
    const { host, reopen } = await opened(giteaHost);
    const refusal = async () => (await reopen()).requireAccess(everything).catch((error) => error);
    for (const scope of botScopes) {
      await useScopes(
        botScopes.map((each) =>
          each === scope ? each.replace('read:user', 'read:misc').replace('write', 'read') : each,
        ),
      );
      expect((await refusal()).message).toBe(`GITEA_TOKEN lacks the scope ${scope}.`);
    }
    process.env.GITEA_TOKEN = 'expired';
    expect((await refusal()).outage).toBe('login');
    process.env.GITEA_TOKEN = 'two\nlines';
    expect((await refusal()).message).not.toContain('lines');
    process.env.GITEA_TOKEN = '';
    const missing = await refusal();
    expect([missing.message, missing.outage]).toEqual(['GITEA_TOKEN is not set.', undefined]);

    await useScopes(botScopes);
    const number = await host.openIssue(words);
    await host.api('PATCH', '', { has_issues: false });
    expect((await refusal()).message).toMatch(/issues turned off/);
    await expect((await reopen()).readIssue(number, 'ashore')).rejects.toThrow(/issues turned off/);
  });

  test('a broken answer is an outage, and a redirect does not take the token elsewhere', async () => {
    const { host, reopen } = await opened(giteaHost);
    const answers = [
      (answer) => answer.writeHead(502).end('Bad gateway'),
      (answer) => answer.end('<html>Sign in</html>'),
      (answer) => answer.writeHead(200, { 'content-length': 99 }).write('{"login"', () => answer.destroy()),
      (answer) => answer.writeHead(307, { location: `${host.plan.forge.url}/api/v1/user` }).end(),
      (answer) => answer.writeHead(400).end(JSON.stringify({ message: `bad ${host.env.GITEA_TOKEN}` })),
    ];
    const broken = createServer((_, answer) => answers.shift()?.(answer)).listen(0, '127.0.0.1');
    await once(broken, 'listening');
    const forge = await reopen({ address: `http://127.0.0.1:${broken.address().port}` });
    const errors = [];
    while (answers.length > 0) errors.push(await forge.whoAmI().catch((error) => error));
    broken.close().closeAllConnections();
    errors.push(await forge.whoAmI().catch((error) => error));
    expect(errors.map(({ outage }) => outage)).toEqual([
      'network',
      'network',
      'network',
      undefined,
      undefined,
      'network',
    ]);
    expect(errors.map(({ message }) => message).join()).not.toContain(host.env.GITEA_TOKEN);
    expect(await host.requests()).toBe(0);
  });

  test("in an organisation's repository, being an assignee does not show that someone may push", async () => {
    await server.api('owner', 'POST', 'orgs', { username: 'acme' });
    const { host, reopen } = await opened(giteaHost, { organisation: 'acme' });
    const join = (team, login) => server.api('owner', 'PUT', `teams/${team.id}/members/${login}`);
    async function teamWith(login, units_map) {
      await server.addUser(login);
      const settings = { name: `${login}s`, permission: 'read', units_map };
      const team = await server.api('owner', 'POST', 'orgs/acme/teams', settings);
      await server.api('owner', 'PUT', `teams/${team.id}/repos/${host.fullName}`);
      await join(team, login);
      return team;
    }
    const whoMayWrite = async (...logins) => Promise.all(logins.map((await reopen()).mayWrite));
    const refusal = async () => (await reopen()).requireAccess(everything).catch((error) => error.message);

    const coders = await teamWith('coder', { 'repo.code': 'write', 'repo.pulls': 'write' });
    expect(await refusal()).toBeUndefined();
    expect(await whoMayWrite('owner', 'coder', 'mate', 'stranger')).toEqual([true, true, true, false]);

    const readers = await teamWith('reader', { 'repo.code': 'read', 'repo.pulls': 'read' });
    const triagers = await teamWith('triager', { 'repo.code': 'read', 'repo.issues': 'write' });
    const assignees = (await host.api('GET', '/assignees')).map(({ login }) => login);
    expect(assignees).toEqual(expect.arrayContaining(['reader', 'triager']));
    expect(await whoMayWrite('coder', 'reader', 'triager')).toEqual([undefined, undefined, undefined]);
    expect(await refusal()).toMatch(/read:organization/);
    await useScopes([...botScopes, 'read:organization']);
    expect(await refusal()).toMatch(/readers, triagers/);

    await join(coders, 'bot');
    expect(await refusal()).toBeUndefined();
    expect(await whoMayWrite('owner', 'coder', 'reader', 'triager', 'mate')).toEqual([
      true,
      true,
      false,
      false,
      undefined,
    ]);
    await join(readers, 'bot');
    await join(triagers, 'bot');
    expect(await whoMayWrite('mate', 'reader')).toEqual([true, false]);

    const { id } = await server.api('owner', 'POST', 'orgs/acme/labels', { name: 'shared', color: '#0055aa' });
    const [number] = [await host.openIssue(words), await host.openIssue(words)];
    await host.api('POST', `/issues/${number}/labels`, { labels: [id] });
    const forge = await reopen();
    await forge.requireAccess({ pushes: false, label: 'shared' });
    expect(await forge.listIssues('shared')).toMatchObject([{ number }]);
    expect((await forge.readIssue(number, 'shared')).labelling.by).toBe('owner');
  });

  test('a private repository has no history of edits, so its words count only while nothing has happened since', async () => {
    const { host, forge, reopen } = await opened(giteaHost, { isPrivate: true });
    const number = await host.openIssue(words);
    await nextSecond();
    await host.label(number);
    expect((await forge.readIssue(number, 'ashore')).labelled).toEqual(words);
    await nextSecond();
    await host.editIssue(number, { body: 'Another body' });
    expect((await forge.readIssue(number, 'ashore')).labelled).toEqual(words);
    expect((await (await reopen()).readIssue(number, 'ashore')).labelled).toBeNull();
  });

  test('an issue that is edited and labelled anew between two requests is read again', async () => {
    const { host, forge } = await opened(giteaHost);
    const number = await host.openIssue({ title: 'Draft', body: 'Draft' });
    await host.label(number);
    let reads = 0;
    host.onRequest = async (_, path, when) => {
      if (when !== 'after' || !path.endsWith(`/issues/${number}`) || ++reads !== 2) return;
      await host.editIssue(number, words);
      await host.unlabel(number);
      await nextSecond();
      await host.label(number, { by: 'mate' });
    };
    expect(await forge.readIssue(number, 'ashore')).toMatchObject({ labelling: { by: 'mate' }, labelled: words });
  });

  test('lists of issues, comments, events and blockers are whole', async () => {
    const { host, forge } = await opened(giteaHost);
    const numbers = [1, 2, 3, 4, 5, 6, 7];
    for (const _ of numbers) await host.label(await host.openIssue(words));
    for (const number of numbers) await host.comment(1, `${number}`);
    for (const number of numbers.slice(1)) await host.block(1, number);
    // The bot may not see these references, so they leave pages of the timeline empty.
    await server.api('owner', 'POST', 'user/repos', { name: 'secret', private: true });
    const reference = { title: 'See', body: `${host.fullName}#1` };
    for (const _ of numbers) await server.api('owner', 'POST', 'repos/owner/secret/issues', reference);
    await host.editIssue(1, { title: 'Another title' });

    expect(await forge.listIssues('ashore')).toHaveLength(7);
    expect((await forge.commentsOn(1)).map(({ body }) => Number(body))).toEqual(numbers);
    const { labelled, blockers } = await forge.readIssue(1, 'ashore');
    expect([labelled, blockers.length]).toEqual([words, 6]);
    await expect(forge.closeIssue(1)).rejects.toThrow(/an open issue blocks it/);
    await host.api('PATCH', '', { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });
    expect((await forge.readIssue(1, 'ashore')).blockers).toEqual([]);

    host.onRequest = async (_, path, when) => {
      if (when === 'before' && path.includes('page=2')) await host.close(7);
    };
    expect((await forge.listIssues('ashore')).map(({ number }) => number).sort()).toEqual(numbers.slice(0, 6));
  });

  test.each([false, true])(
    'an old pull request is found, and so is one whose answer was lost (fork: %s)',
    async (fork) => {
      const { repo, host, forge, propose } = await opened(giteaHost, { fork });
      host.onRequest = async (method, _, when) => {
        if (method === 'POST' && when === 'after') throw new Error('The answer is lost');
      };
      const old = await propose('ashore/old');
      host.onRequest = undefined;
      await host.merge(old.number, { deletesBranch: true });
      await nextSecond();
      const branches = ['a', 'b', 'c', 'd'];
      await repo.commit({ more: 'new\n' });
      await repo.git('push', '--quiet', fork ? 'fork' : 'origin', ...branches.map((name) => `HEAD:refs/heads/${name}`));
      for (const branch of branches) await forge.describePull(branch, saying(branch));
      const open = await forge.listPulls();
      expect(open.map(({ branch }) => branch).sort()).toEqual(branches);
      for (const { number } of open) await host.close(number);
      expect(await forge.findPull('ashore/old')).toMatchObject({ number: old.number, state: 'merged', head: old.head });
    },
  );

  test('a pull request that opened as the forge went away is not pushed to again, though the base has moved', async () => {
    const { repo, host, pullOf, tipOf } = await teamOn({ kind: 'gitea', hostFor: giteaHost });
    host.onRequest = async (method, _, when) => {
      if (method !== 'POST' || when !== 'after') return;
      await host.outage('network');
      throw new Error('The answer is lost');
    };
    expect((await repo.run({ tasks: [asks('cart', 'echo cart > cart')] })).task('cart').delivery.state).toBe('waiting');
    host.onRequest = undefined;
    await host.outage(null);
    const first = await tipOf(await pullOf('Do cart'));
    await host.push('main', 'echo mate > other');
    const { delivery } = (await repo.run()).task('cart');
    expect([delivery.state, await tipOf(await pullOf('Do cart'))]).toEqual(['open', first]);
  });

  test('pending, dismissed and requested reviews are left out, and so are resolved comments', async () => {
    const { host, forge, propose } = await opened(giteaHost);
    const { number } = await propose('ashore/a', { files: { notes: '1\n2\n' } });
    const path = `/pulls/${number}/reviews`;
    const draft = await host.api('POST', path, { event: 'PENDING', body: 'Draft' }, 'stranger');
    await host.api('POST', path, { event: 'PENDING', body: 'Draft' }, 'bot');
    const dismissed = await host.api('POST', path, { event: 'REQUEST_CHANGES', body: 'No' }, 'mate');
    await host.api('POST', `${path}/${dismissed.id}/dismissals`, { message: 'Outdated' });
    for (const body of ['1', '2', '3']) await host.review(number, { body });
    await host.api('POST', `/pulls/${number}/requested_reviewers`, { reviewers: ['mate'] });
    const bodies = async () => (await forge.reviewsOf(number)).map(({ body }) => body);
    expect(await bodies()).toEqual(['1', '2', '3']);
    await host.api('POST', `${path}/${draft.id}`, { event: 'COMMENT', body: '4' }, 'stranger');
    expect(await bodies()).toEqual(['1', '2', '3', '4']);

    const remarks = ['Settled', 'Open'].map((body, index) => ({ file: 'notes', line: index + 1, body }));
    await host.review(number, { body: '5', remarks });
    const lastRemarks = async () => (await forge.reviewsOf(number)).at(-1).remarks;
    const form = { origin: 'timeline', action: 'Resolve', comment_id: (await lastRemarks())[0].id };
    await server.submit('owner', `${host.fullName}/issues/resolve_conversation`, form);
    expect(await lastRemarks()).toMatchObject([{ body: 'Open' }]);
  });

  test('required checks are globs, and a merge takes the first method that is allowed', async () => {
    const { repo, host, forge, propose } = await opened(giteaHost);
    const pull = await propose('ashore/a');
    const status_check_contexts = ['CI* (pull_request)', 'lint'];
    await host.api('POST', '/branch_protections', {
      rule_name: 'ma*',
      enable_status_check: true,
      status_check_contexts,
    });
    await host.api('PATCH', '', { has_pull_requests: true, allow_squash_merge: false });
    for (const name of ['a', 'b', 'c', 'CI / test (pull_request)'])
      for (const result of ['pending', 'passed']) await host.setCheck(pull.head, { name, result });
    expect(await until(async () => (await forge.withChecks(pull, 0)).awaited)).toEqual(['lint']);
    const how = { methods: ['squash', 'merge'], whenReady: true, squashBody: '' };
    await expect(forge.mergePull(pull, pull.head, how)).rejects.toThrow(/status check/);

    await host.setCheck(pull.head, { name: 'lint', result: 'passed' });
    expect(await forge.withChecks(pull, 0)).toMatchObject({ checks: 'passed' });
    await forge.mergePull(pull, pull.head, how);
    await repo.git('fetch', '--quiet', 'origin');
    expect(await repo.git('rev-parse', 'origin/main^2')).toBe(pull.head);
  });

  test('a job of Gitea Actions has a log, and a status that only links to one has none', async () => {
    const workflow =
      'name: CI\non: pull_request\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: npm test\n';
    const { host, forge, propose } = await opened(giteaHost, { files: { '.gitea/workflows/ci.yaml': workflow } });
    const runner = await runnerFor(host);
    const pull = await propose('ashore/a');
    await runner.failsJob(['cart.test.ts:41', 'expected 3 lines, got 2']);
    const run = await until(async () => (await forge.checksOn(pull.head)).find(({ result }) => result === 'failed'));
    expect(run).toMatchObject({ name: 'CI / test (pull_request)', url: expect.stringMatching(/^http/) });
    expect(await forge.logOf(run)).toContain('expected 3 lines, got 2');

    await host.api('POST', `/statuses/${pull.head}`, { context: 'other', state: 'failure', target_url: run.url });
    const other = (await forge.checksOn(pull.head)).find(({ name }) => name === 'other');
    expect(await forge.logOf(other)).toBeUndefined();

    await host.api('PATCH', '', { private: true });
    expect(await forge.logOf(run)).toBeUndefined();
    process.env.GITEA_TOKEN = server.tokens.owner;
    expect(await forge.logOf(run)).toContain('expected 3 lines, got 2');
  });
});
