import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, cli, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';

const claim = async (repo, task) => (await repo.ashore('claim', task, '--json')).json;

test('with a live engine, a person takes over blocked tasks from their kept work, and settles a conflict', async () => {
  const repo = await repoWith({ list: 'bread\n' });
  repo.plan({
    ...agent(`${tallies('agent')}; echo half > cart; echo cart > list`),
    ...{ jobs: 2, attempts: 1 },
    tasks: [
      { id: 'cart', prompt: 'Add a cart.', files: ['cart', 'list'], verify: 'grep -q whole cart' },
      { id: 'tool', run: 'echo begun > tool; exit 1' },
      { id: 'slow', run: `${waitsAt('slow')}; echo slow > list` },
      { id: 'last', needs: 'slow', run: `${waitsAt('last')}; touch last` },
    ],
  });
  const engine = repo.start();
  await repo.reached('slow');
  await until(async () => (await repo.status()).states().join().startsWith('blocked,blocked'));
  expect((await claim(repo, 'slow')).error.remedy).toContain('ashore cancel slow');
  expect((await repo.ashore('submit', 'cart')).stderr).toContain('ashore claim cart');

  const cart = await claim(repo, 'cart');
  expect(readFileSync(join(cart.worktree, 'cart'), 'utf8')).toBe('half\n');
  expect(readFileSync(cart.brief, 'utf8')).toMatch(/Findings against[\s\S]*grep -q whole cart/);
  writeFileSync(join(cart.worktree, 'cart'), 'whole\n');
  repo.open('slow');
  await repo.reached('last');
  expect((await repo.ashore('submit', 'cart', '--json')).json.live).toBe(true);
  await until(async () => (await repo.status()).task('cart').waiting?.message.includes('list conflicts with slow'));

  const script = `grep -q '<<<<<<<' list && echo "$ASHORE_TASK and slow" > list && git commit -qam Settle
    "${process.execPath}" "${cli}" submit cart; exit 7`;
  expect(await repo.start(['open', 'cart'], { stdin: 'pipe', input: script })).toMatchObject({ exitCode: 7 });
  const tool = await claim(repo, 'tool');
  expect(readFileSync(join(tool.worktree, 'tool'), 'utf8')).toBe('begun\n');
  await repo.ashore('submit', 'tool');
  repo.open('last');

  expect((await repo.finish(engine)).exitCode).toBe(0);
  expect(await repo.git('show', 'ashore/work:list')).toBe('cart and slow');
  expect(repo.tally('agent')).toEqual(['cart']);
});

test('a claim survives a kill, clean, cancel and a deleted worktree, and says why it cannot be given', async () => {
  const repo = await repoWith();
  const plan = {
    ...{ agent: 'manual', setup: `${tallies('setup', 'ran')}; ${waitsAt('setup')}; test ! -e "$SCRATCH/broken"` },
    tasks: [
      { id: 'cart', prompt: 'Add a cart.' },
      { id: 'pay', prompt: 'Pay.', needs: 'cart' },
      touches('tool', { needs: 'cart' }),
    ],
  };
  repo.plan(plan);
  expect((await claim(repo, 'pay')).error.message).toBe('pay needs cart first.');
  const first = repo.start(['claim', 'cart']);
  await repo.reached('setup');
  await repo.kill(first);
  repo.open('setup');
  const { worktree } = await claim(repo, 'cart');
  expect(repo.tally('setup')).toEqual(['ran']);

  writeFileSync(join(worktree, 'cart'), 'mine');
  await repo.ashore('cancel', 'cart');
  writeFileSync(join(worktree, 'more'), 'mine');
  expect((await repo.ashore('clean', '--json')).json.kept).toMatchObject([{ path: worktree }]);
  expect((await claim(repo, 'cart')).worktree).toBe(worktree);

  rmSync(worktree, { recursive: true });
  writeFileSync(join(repo.scratch, 'broken'), '');
  expect((await claim(repo, 'cart')).error.message).toMatch(/could not be given a worktree: setup/);
  rmSync(join(repo.scratch, 'broken'));
  const again = await claim(repo, 'cart');
  expect(['cart', 'more'].map((path) => readFileSync(join(again.worktree, path), 'utf8'))).toEqual(['mine', 'mine']);
  await repo.ashore('submit', 'cart');
  expect((await repo.run()).states()).toEqual(['landed', 'executing', 'landed']);

  // Nobody has begun on it, so a new entry does not block it.
  plan.tasks[1] = touches('pay', { needs: 'cart' });
  expect((await repo.run(plan)).exitCode).toBe(0);
});
