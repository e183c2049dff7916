import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, waitsAt } from '../../driver.js';

const notes = (name) => tallies(name, '$ASHORE_TASK $ASHORE_COMMIT');

test('a task is planned, previewed, repaired, signalled, announced and delivered, and each step runs once', async () => {
  const repo = await repoWith();
  const outline = reports({ summary: 'Put it in cart.txt.', usage: { usd: 0.5 } });
  let run = await repo.run({
    agent: 'coder',
    agents: {
      coder: { command: 'cat >> "$SCRATCH/briefs.tally"; echo $ASHORE_ATTEMPT > cart.txt' },
      planner: { command: `touch litter; ${tallies('outline')}; ${outline}` },
    },
    verify: 'true',
    steps: [
      { id: 'outline', at: 'start', prompt: 'Outline the change.', agent: 'planner' },
      { id: 'preview', at: 'accept', run: `${notes('preview')}; ${reports({ summary: 'At :8080' })}`, wait: true },
      { id: 'announce', at: 'landed', run: notes('announce') },
      { id: 'release', at: 'delivered', run: notes('release') },
    ],
    tasks: [{ id: 'cart', prompt: 'Add a cart.' }],
  });
  const first = run.task('cart').work;
  expect(run.exitCode).toBe(3);
  expect(run.task('cart').waiting).toMatchObject({ kind: 'step', message: expect.stringContaining('At :8080') });
  expect(run.task('cart').steps.map(({ state }) => state)).toEqual(['passed', 'waiting', 'pending', 'pending']);
  expect(repo.tally('briefs')).toContain('Put it in cart.txt.');

  expect((await repo.ashore('signal', 'cart', 'previw', 'pass')).stderr).toContain('preview');
  expect((await repo.ashore('signal', 'cart', 'preview', 'fail', 'The page is blank.')).exitCode).toBe(0);
  run = await repo.run();
  const second = run.task('cart').work;
  expect(repo.tally('briefs')).toContain('The page is blank.');
  expect(repo.tally('preview')).toEqual([`cart ${first}`, `cart ${second}`]);

  const [unnamed, stale] = [[], ['--commit', first]].map((flags) => ['signal', 'cart', 'preview', 'pass', ...flags]);
  expect((await repo.ashore(...unnamed)).stderr).toContain('must name its commit');
  expect((await repo.ashore(...stale)).stderr).toContain(`a signal for ${first} is refused`);
  await repo.follow(`Type: ${run.task('cart').waiting.remedy.split('    ')[0]}`);
  run = await repo.run();
  expect([run.state, run.usage.usd]).toEqual(['done', 0.5]);
  expect(repo.tally('announce')).toEqual([`cart ${run.task('cart').commit}`]);
  expect(await repo.filesOn('ashore/work')).toEqual(['cart.txt']);
  expect((await repo.ashore('why', 'cart')).stdout).toMatch(
    /"outline" \(at start\) passed.*signal by .*preview fail.*"preview" \(at accept\) passed.*"announce"/s,
  );

  expect(repo.tally('release')).toEqual([]);
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
  expect(repo.tally('release')).toEqual([`cart ${await repo.git('rev-parse', 'main')}`]);
  const { steps, spend } = (await repo.ashore('report', '--json')).json;
  expect(steps.map(({ step, outcome }) => `${step} ${outcome}`)).toEqual([
    ...['outline passed', 'preview failed', 'preview passed', 'announce passed', 'release passed'],
  ]);
  expect(spend).toContainEqual(expect.objectContaining({ role: 'step:outline', usd: 0.5 }));
  expect(repo.tally('outline')).toEqual(['cart']);
});

test('a step outlives a killed engine, and takes a signal that comes while it still runs', async () => {
  const repo = await repoWith();
  const steps = [{ id: 'preview', at: 'accept', run: `${tallies('preview')}; ${waitsAt('deploy')}`, wait: true }];
  repo.plan({ ...agent('touch a'), verify: 'true', steps, tasks: [touches('a')] });
  const engine = repo.start();
  await repo.reached('deploy');
  await repo.kill(engine);
  expect((await repo.ashore('signal', 'a', 'preview', 'pass')).exitCode).toBe(0);
  expect((await repo.ashore('signal', 'a', 'preview', 'fail')).stderr).toContain('has its signal already');
  repo.open('deploy');
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(repo.tally('preview')).toEqual(['a']);
});
