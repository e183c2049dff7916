import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { decode, encode } from '../../dist/persistence/record.js';
import { repoWith, tallies, touches, waitsAt } from '../driver.js';

const planOf = (name) =>
  JSON.stringify({
    verify: 'true',
    tasks: ['a', 'b'].map((id) => ({
      id,
      run: `${tallies('ports', '$ASHORE_PORT')}; ${waitsAt(name)}; echo ${name} > ${id}`,
    })),
  });

test('two plans run in one repository at once, one is killed and taken over, and status --all lists them', async () => {
  const repo = await repoWith({ 'left.json': planOf('left'), 'right.json': planOf('right') });
  const all = async () => (await repo.ashore('status', '--all', '--json')).json.runs;
  const start = (name) => repo.start(['run', '--json', '-f', `${name}.json`]);
  expect(await all()).toEqual([]);

  const [left, right] = [start('left'), start('right')];
  await Promise.all([repo.reached('left', 2), repo.reached('right', 2)]);
  expect(new Set(repo.tally('ports')).size).toBe(4);
  await repo.kill(left);
  expect(await all()).toMatchObject([
    { name: 'left', state: 'interrupted', plan: 'left.json' },
    { name: 'right', state: 'running', tasks: [{ state: 'executing' }, { state: 'executing' }] },
  ]);

  const again = start('left');
  for (const name of ['left', 'right']) repo.open(name);
  const runs = await Promise.all([again, right].map((engine) => repo.finish(engine)));
  expect(runs.map(({ state, warnings }) => [state, warnings])).toEqual([
    ['done', []],
    ['done', []],
  ]);
  expect(await repo.git('show', 'ashore/left:a', 'ashore/left:b', 'ashore/right:a')).toBe('left\nleft\nright');
  expect([repo.tally('ports').length, await repo.git('worktree', 'list')]).toEqual([
    4,
    expect.not.stringContaining('\n'),
  ]);

  await repo.run({ tasks: [touches('fine'), { id: 'stuck', run: 'false' }] });
  rmSync(join(repo.dir, 'ashore.yaml'));
  repo.write({ 'broken.json': planOf('broken') });
  await repo.ashore('skip', 'a', '-f', 'broken.json');
  rmSync(join(repo.dir, 'broken.json'));
  writeFileSync(join(repo.stateOf('broken'), 'plan.json'), 'junk');
  const journal = join(repo.stateOf('right'), 'journal.jsonl');
  const last = decode(Buffer.from(readFileSync(journal, 'utf8').trim().split('\n').at(-1)));
  const seq = last.seq + 1;
  appendFileSync(journal, `${encode({ ...last, seq, batch: [seq, seq], after: last.id, v: 999 })}\n`);
  const { exitCode, stdout } = await repo.ashore('status', '--all');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/broken cannot be read: .*damaged/);
  expect(stdout).toMatch(/left is done: 2 of 2 landed on ashore\/left\n +See it: ashore -f left.json status/);
  expect(stdout).toMatch(/right cannot be read: .*newer ashore/);
  expect(stdout).toMatch(/work is blocked: 1 of 2 .*\n +Needs you: stuck/);
});
