import { afterAll, expect, test } from '@jest/globals';
import { until } from '../../driver.js';
import { closeHosts, hosts } from './hosts.js';
import { teamOn } from './team.js';

// A team labels twenty issues on a real Gitea, and then only reviews, pushes and merges. Meanwhile the engine is killed
// ten times, and the forge is restarted.

afterAll(closeHosts);

const gitea = hosts.find(({ kind }) => kind === 'gitea');

/** By issue: the one that blocks it. */
const blockers = { 5: 1, 6: 5, 9: 2, 14: 3, 20: 14 };
/** These add a line to one file, so each conflicts with those before it, and with the teammate's push to the base. */
const sharing = [4, 12];

/** Each kill comes as the forge gets a request of this kind, or has just carried it out. */
const kills = [
  ['POST', /issues\/\d+\/comments/, 'before'],
  ['POST', /issues\/\d+\/comments/, 'after'],
  ['POST', /pulls$/, 'before'],
  ['POST', /pulls$/, 'after'],
  ['PATCH', /issues\/comments/, 'after'],
  // Pull requests come after the issues, so these are replies.
  ['POST', /issues\/[2-9][1-9]\/comments/, 'after'],
  ['POST', /issues\/[2-9][1-9]\/comments/, 'before'],
  ['GET', /pulls\/\d+\/reviews/, 'after'],
  ['PATCH', /pulls\/\d+$/, 'after'],
  ['PATCH', /issues\/comments/, 'before'],
];

gitea.describe('on a real Gitea', () => {
  test('twenty issues become twenty merged pull requests, with no duplicate and no unchecked push', async () => {
    const { repo, host, said, onForge, tipOf } = await teamOn(gitea);
    const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
    for (const number of numbers) {
      const needed = blockers[number] ? `test -e part-${blockers[number]}; ` : '';
      const shared = sharing.includes(number) ? `; echo ${number} >> notes.txt` : '';
      await host.openIssue({
        title: `Add part ${number}`,
        body: `Run: ${needed}echo ${number} > part-${number}${shared}`,
      });
      if (blockers[number]) await host.block(number, blockers[number]);
      await host.label(number);
    }
    repo.write({
      '.git/hooks/pre-push': 'while read -r _ commit _; do echo "$commit" >> "$SCRATCH/pushed.tally"; done',
    });
    await repo.sh('chmod +x .git/hooks/pre-push');
    repo.plan({ source: { label: 'ashore' }, poll: '2s', jobs: 2, budget: { usd: 20, per: 'day' } });

    let engine = repo.start(['run', '--watch']);
    const due = new Set(kills);
    host.onRequest = async (method, path, when) => {
      const kill = [...due].find((each) => each[0] === method && each[1].test(path) && each[2] === when);
      if (!kill || engine.killed) return;
      due.delete(kill);
      await repo.kill(engine);
      engine = repo.start(['run', '--watch']);
      await new Promise(() => {});
    };

    /** What the team does to a pull request, by its issue. Each gives the replies that it then waits for. */
    const requests = (pull, number) =>
      host.review(pull.number, {
        ...{ verdict: 'requestsChanges', body: `Fix: echo reviewed >> part-${number}` },
        remarks: [{ file: `part-${number}`, line: 1, body: `Fix: echo line >> part-${number}` }],
      });
    const fails = async (pull, number) =>
      host.setCheck(await tipOf(pull), {
        name: 'unit',
        result: 'failed',
        summary: `Fix: echo mended >> part-${number}`,
      });
    const heckles = (pull) => host.comment(pull.number, 'Fix: touch smuggled', { by: 'stranger' });
    const pushes = (pull, number) => host.push(pull.branch, `echo by hand > extra-${number}`);
    const pushesToBase = () => host.push('main', 'echo mate >> notes.txt');
    const restarts = () =>
      host.server
        .stop()
        .then(() => until(async () => (await repo.status()).outages))
        .then(() => host.server.start());
    const acts = {
      ...{
        1: [requests],
        2: [heckles],
        3: [fails],
        4: [pushes, pushesToBase],
        6: [heckles, requests],
        7: [pushes, requests],
      },
      ...{ 10: [restarts], 11: [fails], 15: [pushes], 17: [requests], 20: [pushes, fails] },
    };
    const answered = [1, 3, 4, 6, 7, 11, 17, 20];

    const met = new Set();
    await until(
      async () => {
        if (engine.exitCode !== null) throw new Error(`The engine has ended: ${(await engine).stderr}`);
        const pulls = await host.pulls();
        for (const pull of pulls.filter(({ state }) => state === 'open')) {
          const number = Number(/\d+/.exec(pull.title));
          if (!met.has(number)) for (const act of acts[number] ?? []) await act(pull, number);
          met.add(number);
          const isAnswered = answered.includes(number) || repo.tally('paid').includes(`issue-${number}@pr`);
          if (isAnswered && (await said(pull.number)).length === 0) continue;
          await host.merge(pull.number, { method: number % 3 ? 'squash' : 'merge', deletesBranch: number % 4 === 0 });
        }
        return pulls.filter(({ state }) => state === 'merged').length === 20;
      },
      'twenty merges',
      540_000,
    );
    const isToldOf = async (number) => /is merged/.test((await said(number)).join());
    for (const number of numbers) await until(() => isToldOf(number), `the last word on issue ${number}`);
    await until(async () => (await repo.status()).tasks.every(({ delivery }) => delivery?.state === 'merged'));
    engine.kill('SIGTERM');
    expect([(await engine).exitCode, [...due]]).toEqual([130, []]);

    const pulls = await host.pulls();
    expect(pulls.map(({ title }) => title).sort()).toEqual(numbers.map((number) => `Add part ${number}`).sort());
    for (const number of numbers)
      expect([await host.issue(number), (await said(number)).length]).toEqual([{ state: 'closed' }, 1]);
    const paid = repo.tally('paid');
    for (const pull of pulls) {
      const number = Number(/\d+/.exec(pull.title));
      const rounds = Number(answered.includes(number));
      // The later of the two that share a file may be built before the other's conflict is resolved.
      const expected = number === 12 ? paid.filter((task) => task === 'issue-12@pr').length : rounds;
      const jobs = paid.filter((task) => task.replace('@pr', '') === `issue-${number}`).length;
      expect([number, (await said(pull.number)).length, jobs]).toEqual([number, expected, 1 + expected]);
    }

    const pushed = repo.tally('pushed').filter((commit) => /[^0]/.test(commit));
    const trees = (await repo.git('rev-parse', ...pushed.map((commit) => `${commit}^{tree}`))).split('\n');
    expect([pushed.length >= 28, trees.filter((tree) => !repo.tally('passed').includes(tree))]).toEqual([true, []]);
    const files = (await onForge('ls-tree', '--name-only', 'main')).split('\n');
    expect(files.filter((file) => !/^part-/.test(file))).toEqual([
      '.gitignore',
      'extra-15',
      'extra-20',
      'extra-4',
      'extra-7',
      'notes.txt',
    ]);
    expect([await onForge('show', 'main:part-7'), await onForge('show', 'main:part-20')]).toEqual([
      '7\nreviewed\nline',
      '20\nmended',
    ]);
    expect((await onForge('show', 'main:notes.txt')).split('\n').sort()).toEqual([
      '12',
      '4',
      'mate',
      'one',
      'three',
      'two',
    ]);
    const ofBranches = (await repo.status()).warnings.filter((each) => each.startsWith('ashore/'));
    expect([await host.branches(), ofBranches]).toEqual([['main'], []]);
  }, 720_000);
});
