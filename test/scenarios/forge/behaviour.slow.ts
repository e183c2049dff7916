import { afterAll, describe, expect, test } from '@jest/globals';
import { until } from '../../driver.js';
import { closeHosts, hosts } from './hosts.js';
import { nextSecond, opened, saying } from './opened.js';

afterAll(closeHosts);

const longAgo = 0;
const numbersIn = (list) => list.map(({ number }) => number).sort((a, b) => a - b);

/** A list's stamps, once two looks agree. */
const steadyStamps = (list) =>
  until(async () => {
    const [first, second] = [JSON.stringify(await list()), JSON.stringify(await list())];
    return first === second && first;
  }, 'the stamps to stay the same');

describe.each(hosts)('$kind', ({ hostFor, describe }) => {
  describe('access', () => {
    test('a write collaborator has every right, and can tell who else may write', async () => {
      const { forge } = await opened(hostFor);
      await forge.requireAccess({ pushes: true, knowsWriters: true, label: 'ashore' });
      expect(await forge.whoAmI()).toBe('bot');
      const logins = ['owner', 'mate', 'bot', 'stranger', 'nobody-at-all', ''];
      const answers = await Promise.all(logins.map((login) => forge.mayWrite(login)));
      expect(answers).toEqual([true, true, true, false, false, false]);
      await expect(forge.requireAccess({ pushes: false, label: 'absent' })).rejects.toThrow(/absent/);
    });

    test('with a fork, reading upstream is enough to open a pull request, and only those from the fork are ours', async () => {
      const { host, forge, reopen, propose } = await opened(hostFor, { fork: true });
      await forge.requireAccess({ pushes: true });
      const direct = await reopen({ fork: undefined });
      await expect(direct.requireAccess({ pushes: true })).rejects.toThrow(/may not push/);
      await expect(forge.requireAccess({ pushes: true, label: 'ashore' })).rejects.toThrow(/issues/);

      const pull = await propose('ashore/a');
      expect(await forge.listPulls()).toMatchObject([{ number: pull.number, branch: 'ashore/a' }]);
      expect(await direct.listPulls()).toMatchObject([{ number: pull.number, branch: null }]);
      expect(await direct.findPull('ashore/a')).toBeNull();
      await host.merge(pull.number, { deletesBranch: true });
      expect(await forge.findPull('ashore/a')).toMatchObject({ number: pull.number, state: 'merged', head: pull.head });
    });

    test('each outage has its kind, and the forge works again after it', async () => {
      const { host, forge } = await opened(hostFor);
      for (const outage of ['network', 'login', 'rate-limit']) {
        await host.outage(outage);
        await expect(forge.listPulls()).rejects.toMatchObject({ name: 'Refusal', outage });
      }
      await host.outage(null);
      const requests = await host.requests();
      const limit = await forge.listIssues('ashore').catch((error) => error);
      expect(limit.until).toBeGreaterThan(Date.now());
      expect(await host.requests()).toBe(requests);
      await until(() => Date.now() > limit.until, 'the limit to end');
      expect(await forge.listPulls()).toEqual([]);
    });
  });

  describe('pull requests', () => {
    test('a branch gets one pull request, which is described anew, retargeted and closed', async () => {
      const { repo, host, forge, propose } = await opened(hostFor);
      expect(await forge.findPull('ashore/a')).toBeNull();
      const a = await propose('ashore/a');
      const head = await repo.git('rev-parse', 'HEAD');
      expect(a).toMatchObject({ state: 'open', base: 'main', head, mergeCommit: null });
      expect(await forge.describePull('ashore/a', saying('Add ashore/a', 'Second thoughts'))).toBe(a.url);
      const b = await propose('ashore/b', { base: 'ashore/a' });
      expect(await host.pulls()).toMatchObject([
        { title: 'Add ashore/a', branch: 'ashore/a', body: expect.stringContaining('Second thoughts') },
        { branch: 'ashore/b', base: 'ashore/a' },
      ]);

      await forge.retargetPull(b.number, 'main');
      await forge.closePull(a);
      expect(await forge.listPulls()).toMatchObject([{ number: b.number, branch: 'ashore/b', base: 'main' }]);
      expect(await forge.findPull('ashore/a')).toMatchObject({ number: a.number, state: 'closed' });
    });

    test('a merged pull request keeps its head when its branch is deleted, and when the name is used again', async () => {
      const { repo, host, forge, propose } = await opened(hostFor);
      const first = await propose('ashore/a');
      await host.merge(first.number, { deletesBranch: true });
      await repo.git('fetch', '--quiet', 'origin');
      const merged = { ...first, state: 'merged', mergeCommit: await repo.git('rev-parse', 'origin/main') };
      expect(await forge.findPull('ashore/a')).toEqual(merged);
      await host.push('ashore/a', 'echo later > later');
      expect(await forge.findPull('ashore/a', { number: first.number })).toEqual(merged);
      expect(await forge.findPull('ashore/a', { after: first.number })).toBeNull();

      const second = await propose('ashore/a', { files: { other: 'new\n' }, after: first.number });
      expect(second.number).toBeGreaterThan(first.number);
      expect(await forge.findPull('ashore/a', { number: first.number })).toEqual(second);
    });

    test('a merge takes the approved commit or none, and a squash has the given message', async () => {
      const { repo, host, forge, propose } = await opened(hostFor);
      const pull = await propose('ashore/a');
      const head = await host.push('ashore/a', 'echo more > more');
      const how = { methods: ['squash', 'merge'], whenReady: false, squashBody: 'Ashore-Task: a' };
      await expect(forge.mergePull(pull, pull.head, how)).rejects.toMatchObject({ name: 'Refusal' });
      // A busy Gitea may not have looked at the push yet, and then a delivery asks again at its next poll.
      const isEarly = (error) => expect(error.message).toMatch('still working out');
      await until(() => forge.mergePull(pull, head, how).then(() => true, isEarly), 'the merge');
      await repo.git('fetch', '--quiet', 'origin');
      expect(await repo.landedOn('origin/main')).toEqual(['a']);
      expect(await repo.filesOn('origin/main')).toEqual(['ashore-a', 'more', 'notes']);
      expect(await repo.git('rev-list', '--count', 'origin/main')).toBe('2');
    });

    test('a pull request with a conflict is not merged', async () => {
      const { repo, host, forge, propose } = await opened(hostFor);
      await host.push('main', 'echo theirs > notes');
      const pull = await propose('ashore/a', { files: { notes: 'ours\n' } });
      await repo.git('fetch', '--quiet', 'origin');
      const how = { methods: ['merge'], whenReady: false, squashBody: '' };
      const refusal = await forge.mergePull(pull, pull.head, how).catch((error) => error);
      expect([refusal.name, refusal.outage]).toEqual(['Refusal', undefined]);
      await expect(host.merge(pull.number)).rejects.toThrow();
    });

    test('checks are summed up, and one that an earlier pull request had is awaited', async () => {
      const { repo, host, forge, reopen, propose } = await opened(hostFor);
      const a = await propose('ashore/a');
      const reaches = (checks) => until(async () => (await forge.withChecks(a, longAgo)).checks === checks, checks);
      await reaches('passed');
      await host.setCheck(a.head, { name: 'test', result: 'failed', summary: '2 failed', log: 'expected 3' });
      await reaches('failed');
      const runs = await forge.checksOn(a.head);
      expect(runs).toMatchObject([{ name: 'test', result: 'failed', summary: expect.stringContaining('2 failed') }]);
      expect((await forge.logOf(runs[0])) ?? 'expected 3').toContain('expected 3');
      await host.setCheck(a.head, { name: 'test', result: 'passed' });
      await reaches('passed');
      await host.merge(a.number);

      const b = await propose('ashore/b');
      await repo.git('fetch', '--quiet', 'origin');
      const later = await reopen();
      expect(await until(async () => (await later.withChecks(b, Date.now())).awaited)).toEqual(['test']);
      await host.setCheck(b.head, { name: 'test', result: 'pending' });
      expect(await later.withChecks(b, longAgo)).toMatchObject({ checks: 'pending' });
    });

    test('reviews and comments are read oldest first, and each changes the stamp', async () => {
      const { host, forge, propose } = await opened(hostFor);
      const { number } = await propose('ashore/a', { files: { notes: 'one\n2\nthree\n' } });
      const stamps = [await steadyStamps(() => forge.listPulls())];
      const remarks = [{ file: 'notes', line: 2, body: 'Spell it out' }];
      for (const change of [
        () => host.review(number, { by: 'mate', verdict: 'requestsChanges', body: 'Not yet', remarks }),
        () => host.review(number, { by: 'stranger', verdict: 'comments', body: 'Hm' }),
        () => host.review(number, { verdict: 'approves', body: '' }),
        () => host.comment(number, 'Why?', { by: 'mate' }),
        () => forge.addComment(number, 'Working'),
        () => host.push('ashore/a', 'echo more > more'),
      ]) {
        await change();
        stamps.push(JSON.stringify(await forge.listPulls()));
      }
      expect(new Set(stamps).size).toBe(stamps.length);

      const remark = { ...remarks[0], author: 'mate', hunk: expect.any(String) };
      expect(await forge.reviewsOf(number)).toMatchObject([
        { author: 'mate', verdict: 'requestsChanges', body: 'Not yet', remarks: [remark] },
        { author: 'stranger', verdict: 'comments', body: 'Hm', remarks: [] },
        { author: 'owner', verdict: 'approves', body: '', remarks: [] },
      ]);
      await forge.editComment((await forge.commentsOn(number))[1].id, 'Done');
      expect(await forge.commentsOn(number)).toMatchObject([
        { author: 'mate', body: 'Why?', url: expect.stringMatching(/^http/) },
        { author: 'bot', body: 'Done' },
      ]);
    });
  });

  describe('issues', () => {
    const words = { title: 'Add a cart', body: 'With a total.' };

    test('only open issues with the label are listed, and a stamp changes with its issue', async () => {
      const { host, forge, propose } = await opened(hostFor);
      const [wanted, closed, other] = [
        await host.openIssue(words),
        await host.openIssue(words),
        await host.openIssue(words),
      ];
      for (const number of [wanted, closed, (await propose('ashore/a')).number]) await host.label(number);
      await host.label(other, { name: 'big, slow' });
      await host.close(closed);
      expect(numbersIn(await forge.listIssues('ashore'))).toEqual([wanted]);
      expect(numbersIn(await forge.listIssues('big, slow'))).toEqual([other]);
      expect(await forge.listIssues('absent')).toEqual([]);

      const stamps = [await steadyStamps(() => forge.listIssues('ashore'))];
      for (const change of [
        () => host.comment(wanted, 'Soon?'),
        () => host.editIssue(wanted, { body: 'With tax.' }),
        () => host.unlabel(wanted).then(() => host.label(wanted)),
      ]) {
        await change();
        stamps.push(JSON.stringify(await forge.listIssues('ashore')));
      }
      expect(new Set(stamps).size).toBe(stamps.length);
    });

    test('an issue says who labelled it last, and who reopened it since', async () => {
      const { host, forge } = await opened(hostFor);
      const number = await host.openIssue({ ...words, by: 'stranger' });
      const read = () => forge.readIssue(number, 'ashore');
      expect(await read()).toMatchObject({ number, isOpen: true, author: 'stranger', labelling: null, current: words });
      await host.label(number);
      const first = await read();
      expect(first).toMatchObject({ labelling: { by: 'owner' }, labelled: words, blockers: [] });
      await host.close(number);
      await host.reopen(number, { by: 'stranger' });
      expect(await read()).toMatchObject({ labelling: first.labelling, reopenedBy: 'stranger' });

      await host.unlabel(number);
      expect((await read()).labelling).toBeNull();
      await host.label(number, { by: 'mate' });
      const second = await read();
      expect([second.labelling.by, second.reopenedBy]).toEqual(['mate', undefined]);
      expect(second.labelling.id).not.toBe(first.labelling.id);
      expect(await forge.readIssue(999, 'ashore')).toBeNull();
    });

    test('what was written after the labelling is never given as labelled', async () => {
      const { host, forge, reopen } = await opened(hostFor);
      const number = await host.openIssue({ title: 'Draft', body: 'Draft', by: 'stranger' });
      await host.editIssue(number, { ...words, by: 'stranger' });
      await nextSecond();
      await host.label(number);
      await nextSecond();
      await forge.addComment(number, 'Started');
      await host.editIssue(number, { title: 'Another title', by: 'stranger' });
      expect((await forge.readIssue(number, 'ashore')).labelled).toEqual(words);

      await host.editIssue(number, { body: 'Another body', by: 'stranger' });
      const edited = await (await reopen()).readIssue(number, 'ashore');
      expect(edited.current).toEqual({ title: 'Another title', body: 'Another body' });
      expect([words, null]).toContainEqual(edited.labelled);

      const hasty = await host.openIssue({ ...words, by: 'stranger' });
      await host.label(hasty);
      await host.editIssue(hasty, { body: 'Another body', by: 'stranger' });
      expect([words, null]).toContainEqual((await forge.readIssue(hasty, 'ashore')).labelled);
    });

    test('an issue names its blockers, and can be closed twice', async () => {
      const { host, forge } = await opened(hostFor);
      const [blocker, blocked] = [await host.openIssue(words), await host.openIssue(words)];
      await host.block(blocked, blocker);
      expect((await forge.readIssue(blocked, 'ashore')).blockers).toMatchObject([{ number: blocker, isOpen: true }]);
      await forge.closeIssue(blocker);
      await forge.closeIssue(blocker);
      expect(await host.issue(blocker)).toEqual({ state: 'closed' });
      expect((await forge.readIssue(blocked, 'ashore')).blockers).toMatchObject([{ number: blocker, isOpen: false }]);
    });
  });
});
