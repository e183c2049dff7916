import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';

test('a manual task is claimed, turned down by the gates, repaired and landed, and no edit is lost', async () => {
  const repo = await repoWith({ '.gitignore': 'installed\n.env\n' });
  repo.write({ '.env': 'secret' });
  repo.plan({
    ...{ jobs: 1, setup: 'touch installed', copy: '.env' },
    tasks: [
      { id: 'cart', agent: 'manual', prompt: 'Add a cart.', verify: 'grep -q good cart' },
      touches('other'),
      touches('after', { needs: 'cart' }),
    ],
  });
  const { worktree, packet } = (await repo.ashore('claim', 'cart', '--json')).json;
  const read = (path) => readFileSync(join(worktree, path), 'utf8');
  expect([read('.env'), existsSync(join(worktree, 'installed'))]).toEqual(['secret', true]);
  expect(await repo.landedOn()).toEqual([]);
  writeFileSync(join(worktree, 'cart'), 'bad');

  const waiting = await repo.run();
  expect([waiting.exitCode, waiting.states()]).toEqual([3, ['executing', 'landed', 'pending']]);
  expect(waiting.task('cart').waiting).toMatchObject({ kind: 'manual', remedy: 'ashore submit cart' });
  // The plan file is not committed, so the worktree has no copy of it.
  expect((await repo.start(['submit', 'cart'], { cwd: worktree })).stdout).toContain('ashore run');
  writeFileSync(join(worktree, 'late'), 'typed after submit');

  const turnedDown = await repo.run();
  expect(turnedDown.exitCode).toBe(3);
  expect(turnedDown.task('cart')).toMatchObject({ attempts: 1, waiting: { remedy: 'ashore claim cart' } });
  expect((await repo.ashore('claim', 'cart', '--json')).json.worktree).toBe(worktree);
  expect(['cart', 'late', 'other'].map(read)).toEqual(['bad', 'typed after submit', 'other\n']);
  expect(JSON.parse(readFileSync(packet, 'utf8'))).toMatchObject({
    ...{ task: { id: 'cart', prompt: 'Add a cart.' }, attempt: 2 },
    findings: [{ source: 'check' }],
  });

  writeFileSync(join(worktree, 'cart'), 'good');
  await repo.ashore('submit', 'cart');
  writeFileSync(join(worktree, 'later'), 'never submitted');
  const done = await repo.run();
  expect([done.exitCode, await repo.landedOn()]).toEqual([0, ['other', 'cart', 'after']]);
  expect(await repo.filesOn(done.branch)).toEqual(['.gitignore', 'after', 'cart', 'late', 'other']);
  expect(await repo.sh(/git diff .*/.exec(done.warnings.join())[0])).toContain('+never submitted');
});
