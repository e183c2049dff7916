import { expect, test } from '@jest/globals';
import { until, waitsAt } from '../../driver.js';
import { outputOf } from '../isolation/machine.js';
import { costs, fakeAcp, handsIn, heard, openRepo } from './fake-acp.js';

test('an ACP agent outlives a killed engine, repairs its work in the same conversation, and may not edit as a reviewer', async () => {
  const repo = await openRepo();
  repo.env.SHOP_TOKEN = 'Zq8rTw2LmX9vKp4s';
  const first = [
    { say: 'My first try, with Zq8rTw2LmX9vKp4s.' },
    { run: waitsAt('alone') },
    { run: waitsAt('adopted') },
    { run: 'echo wrong >> answer' },
    costs(0.25),
  ];
  const review = [{ run: 'true', kind: 'read' }, { run: 'touch "$SCRATCH/wrote.tally"', kind: 'edit' }, costs(1)];
  const acp = fakeAcp(repo, {
    resumes: 'load',
    options: { model: ['small', 'large'], thought_level: ['low', 'high'], mode: ['yolo', 'default'] },
    turns: [
      { when: 'Review the change', steps: review },
      { when: 'That was refused', steps: [handsIn({ verdict: 'pass', findings: [] })] },
      { when: 'Go on with the same task', steps: [{ run: 'echo right >> answer' }, costs(0.4)] },
      { steps: first },
    ],
  });
  repo.plan({
    agents: { fake: { acp, model: 'Large', effort: 'high' } },
    tasks: [{ id: 'sum', prompt: 'Work it out.', verify: 'grep -q right answer', review: { by: 'fake' } }],
  });
  const engine = repo.start();
  await repo.reached('alone');
  await repo.kill(engine);
  repo.open('alone');
  await repo.reached('adopted');

  const successor = repo.start();
  await until(async () => {
    const status = await repo.status();
    return status.state === 'running' && /^running .*adopted/.test(status.task('sum').activity);
  });
  repo.open('adopted');
  const run = await repo.finish(successor);

  expect(run.task('sum')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(await repo.git('show', `${run.branch}:answer`)).toBe('wrong\nright');
  const methods = heard(repo, 'sum', 'new', 'load', 'prompt').map(({ method }) => method);
  expect(methods).toEqual(['new', 'prompt', 'load', 'prompt', 'new', 'prompt', 'prompt']);
  expect(heard(repo, 'sum', 'set').map(({ value }) => value)).toEqual(
    'large high large high default large high'.split(' '),
  );
  expect(heard(repo, 'sum', 'permission').map(({ optionId }) => optionId)).toEqual([
    ...Array(5).fill('allow_once'),
    'reject_once',
  ]);
  // The reviewer's session has the same id as the executor's, and a cost of its own.
  expect(run.usage).toMatchObject({ usd: 1.4, unpriced: 0 });
  const log = await outputOf(repo, 'sum');
  expect(log.match(/My first try.*|running echo \w+ |refused.*: \w+|jsonrpc/g)).toEqual([
    'My first try, with [masked SHOP_TOKEN].',
    'running echo wrong ',
    'running echo right ',
    expect.stringContaining('refused, as this role only reads: editing'),
  ]);
});
