import { expect, test } from '@jest/globals';
import { reports, repoWith, until, waitsAt } from '../driver.js';
import { serve } from '../inspector.js';
import { costs, fakeAcp, heard, openRepo } from '../scenarios/agents/fake-acp.js';
import { answers, installClaude, runs, succeeds } from '../scenarios/agents/fake-claude.js';
import { clusterFor, isRunning, untilTask } from './cluster.js';

test('a conversation goes on where it is and starts afresh elsewhere, and a person and a budget reach a remote job', async () => {
  const repo = await repoWith();
  const cluster = await clusterFor(repo);
  const script = `case $N in 1) touch wrong; ${succeeds()};; 2) ${runs('npm test')}; ${waitsAt('tool')}; ${answers({ question: 'Which?' })};; *) touch right; cat $(sed -n 's/^The whole output is in //p' "$SCRATCH/prompt-talks-$N") > "$SCRATCH/read.tally"; ${succeeds()};; esac`;
  const { PATH } = repo.env;
  const calls = installClaude(repo, script);
  const login = { PATH: repo.env.PATH, ANTHROPIC_API_KEY: 'fake' };
  // The coordinator has neither the program nor a key.
  Object.assign(repo.env, { PATH, ANTHROPIC_API_KEY: undefined });
  await cluster.worker('one', ['-j', '3'], login);

  const tasks = [
    { id: 'talks', agent: 'claude', prompt: 'Add the right file', verify: 'echo It is missing; test -e right' },
    { id: 'hangs', run: `touch half; echo early; ${waitsAt('hangs')}`, attempts: 2 },
    { id: 'slow', run: 'sleep 1000', timeout: 1 },
    { id: 'nests', run: 'git init -q inner; touch inner/file outer' },
  ];
  const engine = cluster.start({ tasks });
  await untilTask(repo, 'talks', ({ activity }) => activity === 'on one: running npm test');
  repo.open('tool');
  const shell = await repo.reached('hangs');
  let followed = '';
  const follower = repo.start(['logs', 'hangs', '--follow']);
  follower.stdout.on('data', (chunk) => {
    followed += chunk;
  });
  await until(() => /running, on one\)\nearly/.test(followed));
  const inspector = await serve(repo);
  const shown = new URL(inspector.url);
  shown.pathname = '/api/logs';
  shown.searchParams.set('task', 'hangs');
  expect(await (await fetch(shown)).json()).toMatchObject([{ ending: 'running, on one', text: 'early' }]);
  await repo.kill(inspector.server);
  await repo.ashore('cancel', 'hangs');
  const first = await repo.finish(engine);
  expect(first.tasks.map(({ reason, waiting }) => (reason ?? waiting).kind)).toEqual([
    'question',
    'cancelled',
    'timeout',
    'executor-failed',
  ]);
  expect(first.task('nests').reason.message).toContain('the changes in inner are in a repository of their own');
  expect([isRunning(shell), (await follower).stdout.match(/^early$/gm)]).toEqual([false, ['early']]);
  expect((await repo.ashore('diff', 'hangs')).stdout).toContain('half');
  expect(first.task('talks').usage).toEqual({ usd: 0.25, tokens: 2000, unpriced: 0 });
  expect(calls('talks')[1].args).toMatch(/--resume[ =]talk-1/);
  expect(calls('talks')[1].prompt).toMatch(/^Go on with the same task/);

  await Promise.all([cluster.kill('one'), cluster.worker('two', [], login), repo.ashore('answer', 'talks', 'That')]);
  const spends = `${reports({ usage: { usd: 50 } })}; ${waitsAt('spends')}`;
  const more = { id: 'spends', agent: 'spender', prompt: 'Spend', needs: 'talks' };
  const second = await repo.run({ budget: 10, agents: { spender: { command: spends } }, tasks: [...tasks, more] });
  expect(second.task('talks')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(calls('talks')[2].args).not.toContain('--resume');
  expect(calls('talks')[2].prompt).toMatch(/^Add the right file[\s\S]*machines\/two[\s\S]*The answer: That/);
  expect(repo.tally('read')).toEqual(['It is missing']);
  expect(second.task('spends')).toMatchObject({ waiting: { kind: 'budget' }, usage: { usd: 50 } });
  expect(isRunning(await repo.reached('spends'))).toBe(false);
});

test("a worker holds the connection to an ACP agent, and resumes the agent's conversation for a repair", async () => {
  const repo = await openRepo();
  const cluster = await clusterFor(repo);
  await cluster.worker('one');
  const turns = [
    { when: 'Go on with the same task', steps: [{ run: 'touch right' }, costs(3)] },
    { steps: [{ run: `touch wrong; ${waitsAt('turn')}` }, costs(1)] },
  ];
  const agents = { fake: { acp: fakeAcp(repo, { resumes: 'resume', turns }) } };
  const engine = cluster.start({ agents, tasks: [{ id: 'talks', prompt: 'Add it.', verify: 'test -e right' }] });
  await untilTask(repo, 'talks', ({ activity }) => activity?.startsWith('on one: running touch wrong'));
  await repo.kill(engine);
  repo.open('turn');

  expect((await repo.run()).task('talks')).toMatchObject({ state: 'landed', attempts: 2, usage: { usd: 3 } });
  const methods = heard(repo, 'talks', 'new', 'resume', 'prompt').map(({ method }) => method);
  expect(methods).toEqual(['new', 'prompt', 'resume', 'prompt']);
});
