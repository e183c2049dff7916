import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { failsWith, hitsLimit, installClaude, says, succeeds } from './fake-claude.js';

const asks = (id, more = {}) => ({ id, prompt: `Add ${id}`, ...more });
const writes = 'echo done > "$ASHORE_TASK"';

test('a usage limit is waited out at no cost, with or without a stated reset', async () => {
  const repo = await repoWith();
  const calls = installClaude(
    repo,
    `case $N in 1) ${hitsLimit(2)};; 2) ${failsWith(429, 'Too many')};; esac; ${writes}; ${succeeds()}`,
  );
  const run = await repo.run({ agent: 'claude', attempts: 1, infraRetries: 0, tasks: [asks('a')] });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(calls('a')).toHaveLength(3);
  expect(run.usage).toEqual({ usd: 0.25, tokens: 1000, unpriced: 0 });
});

test('a limit holds every task on that agent, across a restart, while other work goes on', async () => {
  const repo = await repoWith();
  const calls = installClaude(repo, hitsLimit(3600));
  repo.plan({ agent: 'claude', jobs: 1, tasks: [asks('a'), asks('b'), touches('c')] });
  const engine = repo.start();
  await until(async () => (await repo.status()).task('c').state === 'landed');
  await repo.kill(engine);

  const soon = new Date(Date.now() + 600_000).toISOString();
  const run = await repo.run(undefined, '--stop-at', soon);
  expect([run.exitCode, run.state]).toEqual([3, 'waiting']);
  for (const id of ['a', 'b']) expect(run.task(id)).toMatchObject({ attempts: 0, waiting: { kind: 'limit' } });
  expect([calls('a').length, calls('b').length]).toEqual([1, 0]);
});

test('a wait that is resumed gives the reason that holds now', async () => {
  const repo = await repoWith();
  installClaude(repo, hitsLimit(3600));
  repo.plan({ agent: 'claude', tasks: [asks('a')] });
  const reasonWith = async (stopAt) => (await repo.run(undefined, '--stop-at', stopAt)).task('a').waiting.message;
  const soon = new Date(Date.now() + 600_000).toISOString();
  expect(await reasonWith(soon)).toMatch(/it goes again at/);
  expect(await reasonWith('2020-01-01T07:00')).toMatch(/--stop-at has passed/);
  expect(await reasonWith(soon)).toMatch(/it goes again at/);
});

test('a limited agent hands over to its fallback, and the record says why', async () => {
  const repo = await repoWith();
  const calls = installClaude(repo, hitsLimit(3600));
  const agents = { main: { use: 'claude', fallback: 'spare' }, spare: { command: writes } };
  const run = await repo.run({ agent: 'main', agents, jobs: 1, tasks: [asks('a'), asks('b')] });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(run.task('b')).toMatchObject({ attempts: 1, agent: 'spare', agentBy: 'the fallback of main' });
  expect(calls('b')).toEqual([]);
});

test('what the model says about rate limits is not a rate limit', async () => {
  const repo = await repoWith();
  const words = 'Error 429: rate limit exceeded. 401 invalid API key';
  const calls = installClaude(repo, `${says(words)}; ${writes}; ${succeeds(words)}`);
  const run = await repo.run({ agent: 'claude', tasks: [asks('a')] });
  expect(run.states()).toEqual(['landed']);
  expect(calls('a')).toHaveLength(1);
});

test('a fault of the service is tried a bounded number of times, and costs no attempt', async () => {
  const repo = await repoWith();
  const calls = installClaude(repo, failsWith(500, 'Overloaded'));
  const run = await repo.run({ agent: 'claude', infraRetries: 1, tasks: [asks('a')] });
  expect(run.task('a')).toMatchObject({ attempts: 0, reason: { kind: 'infrastructure' } });
  expect(calls('a')).toHaveLength(2);
});

test('an expired login is one message, no retry and no attempt, and the next run goes on', async () => {
  const repo = await repoWith();
  const calls = installClaude(
    repo,
    `[ -e "$SCRATCH/login.open" ] || { ${failsWith(401, 'Invalid API key')}; }; ${writes}; ${succeeds()}`,
  );
  repo.plan({ agent: 'claude', jobs: 1, tasks: [asks('a'), asks('b')] });
  const { exitCode, stderr } = await repo.ashore('run');
  expect(exitCode).toBe(2);
  expect(stderr.match(/not logged in/g)).toHaveLength(1);
  expect(stderr).toMatch(/Log in \(.*claude.*\)/);
  expect([calls('a').length, calls('b').length]).toEqual([1, 0]);

  repo.open('login');
  const run = await repo.run();
  expect(run.tasks.map(({ state, attempts }) => [state, attempts])).toEqual([
    ['landed', 1],
    ['landed', 1],
  ]);
});

test('an edit of the plan has a live run try an expired login again', async () => {
  const repo = await repoWith();
  installClaude(
    repo,
    `[ -e "$SCRATCH/login.open" ] || { ${failsWith(401, 'Invalid API key')}; }; ${writes}; ${succeeds()}`,
  );
  const tasks = [{ id: 'slow', run: `${waitsAt('slow')}; touch slow` }, asks('a')];
  repo.plan({ agent: 'claude', jobs: 2, tasks });
  const engine = repo.start();
  await until(async () => (await repo.status()).task('a').path === 'executing.waiting.login');

  repo.open('login');
  repo.plan({ agent: 'claude', jobs: 2, tasks: [...tasks, asks('b')] });
  await until(async () => (await repo.status()).task('a').state === 'landed', 'a to land', 30_000);
  repo.open('slow');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed', 'landed']);
});

test('no agent starts after --stop-at, and commands still do', async () => {
  const repo = await repoWith();
  const plan = { agent: 'x', agents: { x: { command: tallies('starts') } }, tasks: [asks('a'), touches('b')] };
  const run = await repo.run(plan, '--stop-at', '2020-01-01T07:00');
  expect([run.exitCode, ...run.states()]).toEqual([3, 'executing', 'landed']);
  expect(repo.tally('starts')).toEqual([]);
});

test('a missing program is found before any work, even if only the ladder names it', async () => {
  const repo = await repoWith();
  const bin = join(repo.scratch, 'only-git');
  mkdirSync(bin);
  symlinkSync(await repo.sh('command -v git'), join(bin, 'git'));
  repo.plan({ agent: 'x', agents: { x: { command: 'true' } }, escalate: { to: 'codex' }, tasks: [asks('a')] });
  const { exitCode, stderr } = await repo.start(['run'], { env: { PATH: bin } });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/needs the program codex.*\n.*install it/);
  expect(await repo.git('branch', '--list', 'ashore/*')).toBe('');
});
