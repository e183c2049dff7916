import { afterAll, expect, test } from '@jest/globals';
import { asks, json } from '../lasting/team.js';
import { closeHosts, chosenHost as forge } from './hosts.js';
import { teamOn } from './team.js';

afterAll(closeHosts);

const chain = [asks('a'), asks('b', undefined, { needs: 'a' }), asks('c', undefined, { needs: 'b' })];

forge.describe(`stacks on ${forge.kind}`, () => {
  async function stacked(tasks = chain) {
    const team = await teamOn(forge);
    const run = await team.repo.run({ deliver: 'stack', tasks });
    const [a, b, c] = await Promise.all(tasks.map(({ id }) => team.pullOf(`Do ${id}`)));
    const changedBy = ({ branch }, base) => team.onForge('diff', '--name-only', `${base}...${branch}`);
    const subjectsOf = ({ branch }, base) => team.onForge('log', '--format=%s', `${base}..${branch}`);
    return { ...team, run, a, b, c, changedBy, subjectsOf };
  }

  test('a chain is restacked when its parent changes and when that is squashed, and merged branches go', async () => {
    const { repo, host, run, a, b, c, read, isChecked, pullOf, changedBy, subjectsOf } = await stacked();
    expect([run.exitCode, a.base, b.base, c.base]).toEqual([0, 'main', a.branch, b.branch]);

    await host.comment(a.number, 'Fix: echo more >> a');
    expect((await repo.run()).exitCode).toBe(0);
    expect([await read(c, 'a'), await subjectsOf(b, a.branch), await subjectsOf(c, b.branch)]).toEqual([
      'a\nmore',
      'Do b.',
      'Do c.',
    ]);
    expect([await isChecked(b), await isChecked(c)]).toEqual([true, true]);

    await host.merge(a.number);
    expect((await repo.run()).exitCode).toBe(0);
    expect([(await pullOf('Do b')).base, await subjectsOf(b, 'main'), await changedBy(c, b.branch)]).toEqual([
      'main',
      'Do b.',
      'c',
    ]);
    expect([await isChecked(b), await isChecked(c), await host.branches()]).toEqual([
      true,
      true,
      expect.not.arrayContaining([a.branch]),
    ]);

    // Gitea retargets the pull request above a deleted branch. GitHub may close it, and it then gets another.
    await host.merge(b.number, { method: 'merge', deletesBranch: true });
    await repo.run();
    await host.merge((await pullOf('Do c')).number);
    expect((await repo.run()).tasks.map(({ delivered }) => delivered)).toEqual([true, true, true]);
    expect([(await host.pulls()).length, await host.branches()]).toEqual([forge.kind === 'github' ? 4 : 3, ['main']]);
    expect(repo.tally('paid')).toEqual(['a', 'b', 'c', 'a@pr']);
    expect((await json(repo, 'finish')).state).toBe('finished');
  });

  test('a branch that a teammate has pushed to is merged, and never forced', async () => {
    const { repo, host, a, b, tipOf, read, onForge, changedBy, isChecked } = await stacked(chain.slice(0, 2));
    const theirs = await host.push(b.branch, 'echo by hand > extra');
    await host.push(a.branch, 'echo draft > a');
    await host.push(b.branch, `git merge -q --no-edit origin/${a.branch}`);
    await host.push(a.branch, 'echo reviewed > a');
    await host.merge(a.number);
    expect((await repo.run()).exitCode).toBe(0);
    expect(await onForge('merge-base', theirs, await tipOf(b))).toBe(theirs);
    expect([await read(b, 'a'), await changedBy(b, 'main'), await isChecked(b)]).toEqual([
      'reviewed',
      'b\nextra',
      true,
    ]);
    expect(repo.tally('paid')).toEqual(['a', 'b']);
  });

  test("a restack that conflicts goes to the child's agent", async () => {
    const tasks = [asks('a'), asks('b', 'echo b >> a', { needs: 'a' })];
    const { repo, host, a, b, read, subjectsOf, onForge } = await stacked(tasks);
    await host.comment(a.number, 'Fix: echo more >> a');
    expect((await repo.run()).exitCode).toBe(0);
    expect([await read(b, 'a'), await subjectsOf(b, a.branch)]).toEqual(['a\nb\nmore', 'Do b.']);

    await host.merge(a.number);
    await repo.run();
    await host.merge(b.number);
    const run = await repo.run();
    expect([run.exitCode, repo.tally('paid')]).toEqual([0, ['a', 'b', 'a@pr', 'b@pr']]);
    expect(await repo.git('rev-parse', 'ashore/work^{tree}')).toBe(await onForge('rev-parse', 'main^{tree}'));
  });

  test("work that is merged into its parent's branch too late gets a new pull request, with its stack", async () => {
    const { repo, host, a, b, c, pullOf, read, subjectsOf } = await stacked();
    await host.merge(a.number);
    await host.merge(b.number);
    expect((await repo.run()).exitCode).toBe(0);
    const again = await pullOf('Do b');
    expect([again.state, again.base, await subjectsOf(again, 'main')]).toEqual(['open', 'main', 'Do b.']);
    expect([(await pullOf('Do c')).base, await read(c, 'b')]).toEqual([b.branch, 'b']);
  });

  test('a task with two parents lands at once, and gets its pull request when one of them is merged', async () => {
    const tasks = [asks('a'), asks('b'), asks('c', undefined, { needs: ['a', 'b'] })];
    const { repo, host, run, a, b, c, pullOf, read } = await stacked(tasks);
    expect([run.states(), c]).toEqual([['landed', 'landed', 'landed'], undefined]);
    expect(run.task('c').waiting.message).toBe('it needs a, b, and a pull request can be based on only one other');
    await host.merge(a.number);
    await repo.run();
    const opened = await pullOf('Do c');
    expect([opened.base, await read(opened, 'a'), await read(opened, 'b')]).toEqual([b.branch, 'a', 'b']);
  });

  test("a pull request that is merged into its parent's branch is delivered with that", async () => {
    const { repo, host, a, b } = await stacked(chain.slice(0, 2));
    await host.merge(b.number);
    expect((await repo.run()).task('b').delivered).toBe(false);
    await host.merge(a.number);
    const run = await repo.run();
    expect([run.exitCode, run.tasks.map(({ delivered }) => delivered), await host.branches()]).toEqual([
      0,
      [true, true],
      ['main'],
    ]);
  });
});
