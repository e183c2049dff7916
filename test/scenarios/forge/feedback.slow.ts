import { afterAll, expect, test } from '@jest/globals';
import { reports, waitsAt } from '../../driver.js';
import { asks, json } from '../lasting/team.js';
import { closeHosts, chosenHost as forge } from './hosts.js';
import { teamOn } from './team.js';

afterAll(closeHosts);

forge.describe(`feedback on ${forge.kind}`, () => {
  /** A team whose task `cart` has an open pull request. */
  async function withPull(plan = {}, script = 'echo cart > cart', options = {}) {
    const team = await teamOn(forge, options);
    expect((await team.repo.run({ tasks: [asks('cart', script)], ...plan })).exitCode).toBe(0);
    return { ...team, pull: await team.pullOf('Do cart') };
  }

  test('a review is answered in one further commit and one reply, and a stranger is not heard', async () => {
    const { repo, host, pull, said, tipOf, read, isChecked, onForge } = await withPull();
    const first = await tipOf(pull);
    const remarks = [{ file: 'cart', line: 1, body: 'Fix: echo line >> cart' }];
    await host.review(pull.number, { verdict: 'requestsChanges', body: 'Fix: echo review >> cart', remarks });
    await host.comment(pull.number, 'Fix: echo stranger >> cart', { by: 'stranger' });
    await host.review(pull.number, { by: 'stranger', body: 'Fix: echo stranger >> cart', remarks: [] });
    await host.review(pull.number, { by: 'mate', verdict: 'approves', body: 'Fix: echo approval >> cart' });

    const run = await repo.run();
    expect([run.exitCode, run.states(), run.task('cart').delivery.state]).toEqual([0, ['landed'], 'open']);
    expect(await read(pull, 'cart')).toBe('cart\nreview\nline');
    expect([await onForge('rev-parse', `${await tipOf(pull)}^`), await isChecked(pull)]).toEqual([first, true]);
    const [reply, ...more] = await said(pull.number);
    expect([reply, more]).toEqual([expect.stringContaining(`Pushed ${await tipOf(pull)}`), []]);
    expect(reply).toContain('Done as asked');
    expect(reply).not.toMatch(/@everyone|#1/);
    expect(await repo.sh('cat "$SCRATCH/cart@pr.prompt"')).toMatch(/Where: cart:1/);

    // The reply itself says what it answers, so a run that has no record of it does not answer again.
    await repo.run();
    expect([repo.tally('paid'), (await said(pull.number)).length]).toEqual([['cart', 'cart@pr'], 1]);

    await host.merge(pull.number);
    const merged = await repo.run();
    expect([merged.task('cart').delivered, await host.branches()]).toEqual([true, ['main']]);
    expect(await repo.git('show', 'ashore/work:cart')).toBe('cart\nreview\nline');
  });

  test('a comment that is edited after its answer is answered again, once', async () => {
    const { repo, host, pull, read } = await withPull();
    await host.comment(pull.number, 'Fix: echo red >> cart');
    await repo.run();
    await host.editComment(pull.number, (await host.comments(pull.number))[0].id, 'Fix: echo blue >> cart');
    await repo.run();
    await repo.run();
    expect([await read(pull, 'cart'), repo.tally('paid').length]).toEqual(['cart\nred\nblue', 3]);
  });

  test('a failed check is answered with its log, unless the base fails it too', async () => {
    const { repo, host, pull, said, tipOf, read, onForge } = await withPull();
    const failed = { result: 'failed', summary: 'Fix: echo mended >> cart', log: 'step 1\nError: the cause\n' };
    await host.setCheck(await onForge('rev-parse', 'main'), { ...failed, name: 'lint' });
    await host.setCheck(await tipOf(pull), { ...failed, name: 'lint' });
    await repo.run();
    expect([repo.tally('paid'), await said(pull.number)]).toEqual([['cart'], []]);

    // Once the base has repaired it, the pull request takes the base, and nobody is paid.
    const repaired = await host.push('main', 'echo fine > lint');
    await host.setCheck(repaired, { name: 'lint', result: 'passed' });
    await repo.run();
    expect([repo.tally('paid'), await read(pull, 'lint')]).toEqual([['cart'], 'fine']);

    await host.setCheck(await tipOf(pull), { ...failed, name: 'unit' });
    await repo.run();
    expect([repo.tally('paid'), await read(pull, 'cart')]).toEqual([['cart', 'cart@pr'], 'cart\nmended']);
    if (forge.kind === 'github') expect(await repo.sh('cat "$SCRATCH/cart@pr.prompt"')).toContain('Error: the cause');
  });

  test('a conflict with the base is resolved in a merge, on top of what a teammate pushed', async () => {
    const { repo, host, pull, said, tipOf, read, isChecked, onForge } = await withPull({}, 'echo cart >> notes.txt');
    const theirs = await host.push(pull.branch, 'echo by hand > extra');
    const base = await host.push('main', 'echo base >> notes.txt; echo test > other.test.js');
    expect((await repo.run()).exitCode).toBe(0);
    expect(await read(pull, 'notes.txt')).toBe('one\ntwo\nthree\ncart\nbase');
    expect(await onForge('log', '-1', '--format=%P', await tipOf(pull))).toBe(`${theirs} ${base}`);
    expect([await isChecked(pull), (await said(pull.number)).length]).toEqual([true, 1]);

    await host.merge(pull.number);
    expect((await repo.run()).task('cart').delivery.state).toBe('merged');
    expect(repo.tally('paid')).toEqual(['cart', 'cart@pr']);
  });

  test('a run that follows its base pays for a conflict once, on the pull request', async () => {
    const { repo, host, watch } = await withPull({ poll: '0.5s' }, 'echo cart >> notes.txt');
    await host.push('main', 'echo base >> notes.txt');
    const engine = watch();
    await engine.until(async () => (await repo.git('show', 'ashore/work:notes.txt')).includes('base'));
    await engine.stop();
    expect(await repo.git('show', 'ashore/work:notes.txt')).toBe('one\ntwo\nthree\ncart\nbase');
    expect(repo.tally('paid')).toEqual(['cart', 'cart@pr']);
  });

  test("the branch keeps a task's edit to a file that the base has edited and moved", async () => {
    const { repo, host, watch } = await withPull({ poll: '0.5s' }, 'echo cart >> notes.txt');
    await host.push('main', 'git mv notes.txt moved.txt; echo base >> moved.txt');
    const engine = watch();
    await engine.until(async () => (await repo.filesOn('ashore/work')).includes('moved.txt'));
    await engine.stop();
    expect(await repo.git('show', 'ashore/work:moved.txt')).toBe('one\ntwo\nthree\ncart\nbase');
    expect(repo.tally('paid')).toEqual(['cart', 'cart@pr']);
  });

  test('a push that comes while the agent works is kept, and the two are checked together', async () => {
    const { repo, host, pull, read, isChecked, said } = await withPull();
    await host.comment(pull.number, `Fix: ${waitsAt('agent')}; echo more >> cart`);
    const engine = repo.start();
    await repo.reached('agent');
    await host.push(pull.branch, 'echo by hand > extra');
    repo.open('agent');
    expect((await repo.finish(engine)).exitCode).toBe(0);
    expect([await read(pull, 'cart'), await read(pull, 'extra')]).toEqual(['cart\nmore', 'by hand']);
    expect([await isChecked(pull), (await said(pull.number)).length]).toEqual([true, 1]);
  });

  test('an answer that fails a gate is not pushed, and after its rounds a person is called', async () => {
    const { repo, host, pull, said, tipOf, read } = await withPull({ attempts: 1 });
    const first = await tipOf(pull);
    await host.comment(pull.number, 'Fix: touch broken');
    const failed = await repo.run();
    expect([failed.exitCode, failed.task('cart@pr').reason.kind]).toEqual([1, 'verify-failed']);
    expect([await tipOf(pull), await said(pull.number)]).toEqual([first, [expect.stringContaining('needs a person')]]);
    await repo.ashore('skip', 'cart@pr');

    await host.comment(pull.number, 'Why this name?');
    expect((await repo.run()).exitCode).toBe(0);
    expect((await said(pull.number)).at(-1)).toMatch(/^Nothing was changed/);

    await host.comment(pull.number, 'Fix: echo again >> cart');
    const spent = await repo.run();
    expect(spent.task('cart@pr').reason.message).toMatch(/has had its 1 round, and there is more: owner commented/);
    await repo.run();
    expect([repo.tally('paid').length, (await said(pull.number)).length]).toEqual([3, 3]);
    await repo.ashore('retry', 'cart@pr');
    expect([(await repo.run()).exitCode, await read(pull, 'cart')]).toEqual([0, 'cart\nagain']);
  });

  test("an agent's question is asked on the pull request, and its answers count against the task's budget", async () => {
    const { repo, host, pull, said, read } = await withPull({ budget: { task: 2 } });
    const asking = reports({ question: 'Which one?', usage: { usd: 1 } });
    const spending = reports({ usage: { usd: 1 } });
    const script = `if grep -q '^The answer: blue' "$SCRATCH/cart@pr.prompt"; then echo blue >> cart; ${spending}; else ${asking}; fi`;
    await host.comment(pull.number, `Fix: ${script}`);
    expect((await repo.run()).task('cart@pr').waiting.kind).toBe('question');
    expect(await said(pull.number)).toEqual([expect.stringContaining('Which one?')]);
    await host.comment(pull.number, 'red', { by: 'stranger' });
    expect((await repo.run()).exitCode).toBe(3);
    await host.comment(pull.number, 'blue', { by: 'mate' });
    const run = await repo.run();
    expect([run.exitCode, run.task('cart').usage.usd, await read(pull, 'cart')]).toEqual([0, 2, 'cart\nblue']);

    await host.comment(pull.number, 'Fix: echo dear >> cart');
    expect((await repo.run()).task('cart@pr').waiting.kind).toBe('budget');
    await host.merge(pull.number);
    const merged = await repo.run();
    expect([merged.exitCode, merged.states(), repo.tally('paid').length]).toEqual([0, ['landed'], 3]);
  });

  test('what a teammate forces off the branch or the base meanwhile does not come back', async () => {
    const team = await teamOn(forge);
    const { repo, host, onForge, pullOf, read } = team;
    const clean = await onForge('rev-parse', 'main');
    await host.push('main', 'echo leak > leaked');
    await repo.run({ tasks: [asks('cart')] });
    const pull = await pullOf('Do cart');
    const forces = (branch, commit) =>
      repo.git('push', '--quiet', '--force', 'origin', `${commit}:refs/heads/${branch}`);
    const own = await team.tipOf(pull);
    await host.push(pull.branch, 'echo leak > also-leaked');
    await host.comment(pull.number, `Fix: ${waitsAt('agent')}; echo more >> cart`);
    const engine = repo.start();
    await repo.reached('agent');
    await forces(pull.branch, own);
    await forces('main', clean);
    repo.open('agent');
    await repo.finish(engine);
    expect([await onForge('diff', '--name-only', `main...${pull.branch}`), await read(pull, 'cart')]).toEqual([
      'cart',
      'cart\nmore',
    ]);
    expect([await team.isChecked(pull), repo.tally('paid')]).toEqual([true, ['cart', 'cart@pr']]);
  });

  test('nobody is paid for a broken base that a teammate has merged in, or for a generated file', async () => {
    const generated = { lock: 'cat input-* > lock' };
    const { repo, host, pull, read } = await withPull({ generated }, 'echo cart > input-cart; cat input-* > lock');
    await host.push('main', 'touch broken');
    await host.push(pull.branch, 'git merge -q --no-edit origin/main');
    await host.comment(pull.number, 'Fix: echo more > more');
    expect((await repo.run()).task('cart').waiting.message).toMatch(/on origin\/main alone/);
    expect(repo.tally('paid')).toEqual(['cart']);

    await host.push('main', 'rm broken');
    await repo.run();
    await host.push('main', 'echo base > input-base; cat input-* > lock');
    expect((await repo.run()).exitCode).toBe(0);
    expect([await read(pull, 'more'), await read(pull, 'lock'), repo.tally('paid')]).toEqual([
      'more',
      'base\ncart',
      ['cart', 'cart@pr'],
    ]);
  });

  test('a blocked round keeps up with its pull request, and its retry hears what was said since', async () => {
    const { repo, host, pull, said, read, tipOf } = await withPull();
    const givesUp = reports({ blocked: 'Which colour?' });
    await host.setCheck(await tipOf(pull), { name: 'unit', result: 'failed', summary: `Fix: ${givesUp}` });
    const red = await repo.run();
    expect([red.exitCode, red.task('cart').delivery.failing]).toEqual([1, ['unit']]);
    await host.setCheck(await tipOf(pull), { name: 'unit', result: 'passed' });
    expect((await repo.run()).exitCode).toBe(0);

    await host.comment(pull.number, `Fix: grep -qx blue "$SCRATCH/cart@pr.prompt" && echo blue >> cart || ${givesUp}`);
    await repo.run();
    await host.push(pull.branch, 'echo by hand > extra');
    await host.comment(pull.number, 'blue');
    expect([(await repo.run()).exitCode, repo.tally('paid').length, (await said(pull.number)).length]).toEqual([
      1, 3, 2,
    ]);
    await repo.ashore('retry', 'cart@pr');
    expect([(await repo.run()).exitCode, await read(pull, 'cart')]).toEqual([0, 'cart\nblue']);
  });

  test('a pull request from a fork is answered there', async () => {
    const { repo, host, pull, said } = await withPull({}, undefined, { fork: true });
    await host.comment(pull.number, 'Fix: echo more >> cart');
    await repo.run();
    expect([await said(pull.number), await host.branches()]).toEqual([
      [expect.stringMatching(/^Pushed/)],
      expect.arrayContaining([pull.branch]),
    ]);
    await host.merge(pull.number);
    expect((await repo.run()).task('cart').delivered).toBe(true);
    expect([await repo.git('show', 'ashore/work:cart'), await host.branches()]).toEqual([
      'cart\nmore',
      expect.not.arrayContaining([pull.branch]),
    ]);
  });

  test('auto does not merge over a request for changes', async () => {
    const { repo, host, pull, onForge } = await withPull();
    await host.review(pull.number, { verdict: 'requestsChanges', body: 'Fix: echo more >> cart' });
    const held = await repo.run({ deliver: 'auto', tasks: [asks('cart')] });
    expect([held.exitCode, held.task('cart').waiting.message]).toEqual([
      3,
      expect.stringContaining('owner requested changes'),
    ]);
    await host.setCheck(held.task('cart').delivery.checked.commit, { name: 'unit', result: 'passed' });
    await host.review(pull.number, { verdict: 'approves', body: 'Good.' });
    expect((await repo.run()).task('cart').delivery.state).toBe('merged');
    expect(await onForge('show', 'main:cart')).toBe('cart\nmore');
  });

  test('auto does not merge into a branch that somebody has put in place of the base', async () => {
    const { repo, host, pull, tipOf, onForge } = await withPull();
    await repo.git('push', '--quiet', 'origin', 'main:release');
    await host.retarget(pull.number, 'release');
    await host.setCheck(await tipOf(pull), { name: 'unit', result: 'passed' });
    const held = await repo.run({ deliver: 'auto', tasks: [asks('cart')] });
    expect(await onForge('rev-parse', 'release')).toBe(await onForge('rev-parse', 'main'));
    expect(held.task('cart').waiting.message).toContain('now goes into release');
  });

  test('the pull request of finish --pr is seen through too', async () => {
    const { repo, host, said, read, isChecked } = await teamOn(forge);
    await repo.run({ deliver: 'branch', tasks: [asks('cart', 'echo cart >> notes.txt'), asks('tax')] });
    expect((await json(repo, 'finish', '--pr')).state).toBe('open');
    const [pull] = await host.pulls();
    await host.comment(pull.number, 'Fix: echo more >> tax');
    await host.push('main', 'echo base >> notes.txt');

    const run = await repo.run();
    expect([run.exitCode, run.states()]).toEqual([0, ['landed', 'landed']]);
    expect([await read(pull, 'tax'), await read(pull, 'notes.txt')]).toEqual([
      'tax\nmore',
      'one\ntwo\nthree\ncart\nbase',
    ]);
    expect([await isChecked(pull), (await said(pull.number)).length, repo.tally('paid').at(-1)]).toEqual([
      true,
      1,
      '@pr',
    ]);
    expect([(await json(repo, 'finish', '--pr')).state, await read(pull, 'tax')]).toEqual(['open', 'tax\nmore']);

    await host.merge(pull.number, { method: 'merge' });
    expect((await json(repo, 'finish')).state).toBe('finished');
  });
});
