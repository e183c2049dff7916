import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';
import { asks } from '../acceptance/scripts.js';

const project = { 'package.json': '{ "scripts": { "test": "test ! -e broken" } }' };

test("a built-in agent's task that nothing would judge is refused, naming the project's own command", async () => {
  const repo = await repoWith(project);
  const run = await repo.run({
    agent: 'claude',
    tasks: [asks('a'), asks('b', { verify: 'true' }), asks('c', { review: 'codex' })],
  });
  expect(run.exitCode).toBe(2);
  expect(run.stderr).toMatch(/agent's work on a\.[\s\S]*verify: npm test[\s\S]*verify: none/);
  expect((await repo.ashore('doctor')).stdout).toContain('verify: none');
});

test('verify: none runs nothing, and the work is marked as unchecked', async () => {
  const repo = await repoWith(project);
  const run = await repo.run({ verify: 'none', tasks: [touches('a'), touches('b', { verify: 'test -e b' })] });
  expect(run.tasks.map(({ state, checked }) => [state, checked])).toEqual([
    ['landed', false],
    ['landed', true],
  ]);
  expect((await repo.ashore('status')).stdout.match(/^. (\w) .*unchecked/gm)).toEqual([expect.stringMatching(/^. a /)]);
  expect((await repo.ashore('report', '--json')).json.landed.map(({ checked }) => checked)).toEqual([false, true]);
});

test('a task list that is run directly gets the commands that init would find', async () => {
  const repo = await repoWith({ ...project, 'TODO.md': '- [ ] Add a cart\n' });
  const { json } = await repo.ashore('plan', '-f', 'TODO.md', '--json');
  expect(json.verify).toEqual(['npm test']);
});

test('doctor names a task whose own checks all pass before its work', async () => {
  const repo = await repoWith(project);
  const checked = (id, ...verify) => touches(id, { verify });
  repo.plan({
    tasks: [
      checked('idle', 'true'),
      checked('real', 'true', 'test -e real'),
      checked('proof', { run: 'true', failsOnBase: true }),
    ],
  });
  const { observations } = (await repo.ashore('doctor', '--json')).json;
  expect(observations.filter(({ level }) => level !== 'ok').map(({ message }) => message)).toEqual([
    expect.stringMatching(/^The own checks of idle all pass/),
  ]);
});
