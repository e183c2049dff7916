import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { answers, installClaude, runs, succeeds } from './fake-claude.js';

test('a question holds only its task, and the answer continues the conversation at no cost', async () => {
  const repo = await repoWith();
  const script = `if [ $N = 1 ]; then ${answers({ question: 'With tax?' })}; else touch a; ${answers({ assumptions: ['In euros'] })}; fi`;
  const calls = installClaude(repo, script);
  const tasks = [{ id: 'a', prompt: 'Add prices', files: 'a', verify: 'test -e a' }, touches('b')];
  const asked = await repo.run({ agent: 'claude', context: 'A shop.', notify: 'cat >> "$SCRATCH/told.tally"', tasks });
  expect([asked.exitCode, ...asked.states()]).toEqual([3, 'executing', 'landed']);
  expect(asked.task('a')).toMatchObject({ attempts: 0, waiting: { kind: 'question', message: 'With tax?' } });
  expect(calls('a')[0].prompt).toMatch(
    /^Add prices[\s\S]*A shop\.[\s\S]*only these files: a[\s\S]*test -e a[\s\S]*"question"[\s\S]*"blocked"/,
  );

  await repo.ashore('answer', 'a', 'Yes, with tax.');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 1, assumptions: ['In euros'] });
  expect(calls('a')[1]).toEqual({
    args: expect.stringMatching(/--resume[ =]talk-1/),
    prompt: expect.stringContaining('Yes, with tax.'),
  });
  expect(repo.tally('told').map((line) => JSON.parse(line))).toMatchObject([
    { event: 'waiting', task: 'a', kind: 'question', message: 'With tax?' },
    { event: 'ended', state: 'waiting' },
    { event: 'ended', state: 'done' },
  ]);
});

test('an agent that is to assume is not kept waiting, and one that gives up is not asked again', async () => {
  const repo = await repoWith();
  const agents = {
    curious: { command: `if grep -q 'Decide for yourself'; then touch a; else ${reports({ question: 'Which?' })}; fi` },
    honest: { command: `${tallies('starts')}; ${reports({ blocked: 'There is no such API' })}` },
  };
  const tasks = [
    { id: 'a', prompt: 'Pick', agent: 'curious' },
    { id: 'b', prompt: 'Call it', agent: 'honest' },
  ];
  const run = await repo.run({ agents, questions: 'assume', tasks });
  expect(run.task('a')).toMatchObject({
    state: 'landed',
    attempts: 1,
    assumptions: [expect.stringContaining('Which?')],
  });
  expect(run.task('b').reason).toMatchObject({ kind: 'gave-up', message: expect.stringContaining('no such API') });
  expect(repo.tally('starts')).toEqual(['b']);
});

test('status says what an agent is doing, a long tool call is no stall, and a steer reaches it', async () => {
  const repo = await repoWith();
  const calls = installClaude(
    repo,
    `if [ $N = 1 ]; then touch early; ${runs('npm test')}; ${waitsAt('tool')}; fi; touch late; ${succeeds()}`,
  );
  repo.plan({ agent: 'claude', idle: 3, attempts: 1, tasks: [{ id: 'a', prompt: 'Add prices' }] });
  const engine = repo.start();
  await repo.reached('tool');
  const since = Date.now();
  await until(async () => (await repo.status()).task('a').activity === 'running npm test' && Date.now() > since + 3500);
  expect((await repo.ashore('logs', 'a')).stdout).toMatch(/^running npm test$/m);

  expect((await repo.ashore('steer', 'a', 'Use cents.')).exitCode).toBe(0);
  expect((await repo.finish(engine)).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(calls('a')[1]).toEqual({
    args: expect.stringMatching(/--resume[ =]talk-1/),
    prompt: expect.stringContaining('Use cents.'),
  });
  expect(await repo.filesOn('ashore/work')).toEqual(['early', 'late']);
});

test('a conversation that the program has forgotten starts fresh with the whole brief', async () => {
  const repo = await repoWith();
  const forgets = `case "$*" in *--resume*) echo 'No conversation found with session ID: talk-1' >&2; exit 1;; esac`;
  const calls = installClaude(repo, `${forgets}; echo $N > a; ${succeeds()}`);
  const run = await repo.run({ agent: 'claude', tasks: [{ id: 'a', prompt: 'Add prices', verify: 'grep -q 3 a' }] });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(calls('a').map(({ prompt }) => prompt.includes('Add prices'))).toEqual([true, false, true]);
  expect(calls('a')[2].prompt).toContain('grep -q 3 a` failed');
});

test('wrap puts its prefix around a command, and text stays text on the way through', async () => {
  const repo = await repoWith();
  const { agents } = agent(`echo "$JAIL" 'it'"'"'s $HOME' > a`);
  const plan = {
    agent: 'scripted',
    agents: { scripted: { ...agents.scripted, wrap: 'env JAIL=inside' } },
    tasks: [{ id: 'a', prompt: 'Go' }],
  };
  await repo.run(plan);
  expect(await repo.git('show', 'ashore/work:a')).toBe("inside it's $HOME");
});
