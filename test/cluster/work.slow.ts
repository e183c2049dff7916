import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { reports, repoWith, tallies, touches, until, waitsAt } from '../driver.js';
import { serve } from '../inspector.js';
import { answers, installClaude, runs, succeeds } from '../scenarios/agents/fake-claude.js';
import { clusterFor, isRunning, untilTask } from './cluster.js';

const warningsOf = async (repo) => (await repo.status()).warnings.join('\n');

test('labels, setup, copies, lists of checks, generators and reviews work on workers, and Temporal learns no secret', async () => {
  const repo = await repoWith({ '.gitignore': 'installed\nbuilt\n.env\n', 'deps/base': '', 'deps.lock': 'base\n' });
  repo.write({ '.env': 'hush-file' });
  const files = join(repo.scratch, 'files');
  mkdirSync(files);
  writeFileSync(join(files, '.env'), 'of the worker');
  const cluster = await clusterFor(repo);
  const ready = cluster.worker('one', ['-j', '2', '--files', files, '--label', 'mac'], {
    TEMPORAL_GRPC_META_PASS: 'x',
  });

  const isBuiltHere = 'test "$(cat built)" = $WORKER';
  const adds = 'touch deps/$ASHORE_TASK; ls deps > deps.lock';
  const remark =
    '{\\"verdict\\":\\"pass\\",\\"findings\\":[{\\"severity\\":\\"P3\\",\\"title\\":\\"Hm\\",\\"file\\":\\"$PWD/deps.lock\\"}]}';
  const pathIn = (key) => `$(grep -o '"${key}":"[^"]*"' "$ASHORE_PACKET" | head -1 | cut -d'"' -f4)`;
  const plan = {
    setup: `${tallies('setup', '$WORKER')}; touch installed`,
    copy: '.env',
    generated: { 'deps.lock': `${tallies('generator', '$WORKER')}; ls deps > deps.lock; touch litter` },
    verify: ['test -e installed && echo $WORKER | tee built', `${isBuiltHere} && ls deps | cmp - deps.lock`],
    agents: {
      author: {
        command: `${tallies('author', '$WORKER $(wc -c) $(cat .env) [$HUSH$TEMPORAL_GRPC_META_PASS]')}; echo hush-output; ${waitsAt('author')}; ${adds}`,
      },
      reader: {
        command: `grep -q deps/long ${pathIn('diff')} && test -s ${pathIn('log')} && echo "${remark}" > "$ASHORE_RESULT"`,
      },
    },
    tasks: [
      {
        id: 'long',
        agent: 'author',
        on: 'mac',
        prompt: 'hush-prompt '.repeat(300_000),
        title: 'Long',
        review: { by: 'reader' },
      },
      {
        id: 'trained',
        on: 'gpu',
        run: `${tallies('trained', '$WORKER')}; ${waitsAt('trained')}; ${adds} # hush-command`,
        verify: [
          `${isBuiltHere} && ${tallies('gpu', '$WORKER')}`,
          { run: `${isBuiltHere} && ${tallies('mac', '$WORKER')}`, on: 'mac' },
        ],
      },
    ],
  };
  await ready;
  const engine = cluster.start(plan, { env: { HUSH: 'hush-variable' } });
  await until(async () => /waits for a worker with the label gpu.*--label gpu/.test(await warningsOf(repo)));
  expect((await repo.status()).task('trained').activity).toBe('waiting for a worker with the label gpu');
  await untilTask(repo, 'long', ({ activity }) => activity === 'on one: hush-output');
  const whileRunning = await cluster.workflows();
  await cluster.worker('two', ['--label', 'gpu']);
  await repo.reached('trained');
  await until(async () => !/waits for a worker/.test(await warningsOf(repo)));
  repo.open('trained');
  // The agent lands second, so its lockfile is the one that is made anew.
  await untilTask(repo, 'trained', ({ state }) => state === 'landed');
  repo.open('author');

  const run = await repo.finish(engine);
  expect([run.exitCode, ...run.states()]).toEqual([0, 'landed', 'landed']);
  expect(run.tasks.map(({ attempts }) => attempts)).toEqual([1, 1]);
  expect(run.task('long').knownIssues).toMatchObject([{ title: 'Hm', file: 'deps.lock' }]);
  expect(run.warnings).toEqual([expect.stringContaining('"copy" names .env, which the worker two lacks')]);
  expect(repo.tally('author')).toEqual([expect.stringMatching(/^one 36\d{5} of the worker \[\]$/)]);
  const whoRan = (name) => [...new Set(repo.tally(name))].sort();
  expect(['setup', 'trained', 'gpu', 'mac'].map(whoRan)).toEqual([['one', 'two'], ['two'], ['two'], ['one']]);
  expect(whoRan('generator')).toEqual([expect.stringMatching(/one|two/)]);
  expect(await repo.git('show', 'ashore/work:deps.lock')).toBe('base\nlong\ntrained');
  expect(await repo.filesOn('ashore/work')).toEqual([
    '.gitignore',
    'deps.lock',
    'deps/base',
    'deps/long',
    'deps/trained',
  ]);
  expect((await repo.ashore('logs', 'long')).stdout).toContain('(exit 0, on one)\nhush-output');

  const seen = [...whileRunning, ...(await cluster.workflows())].map(({ text }) => text).join();
  expect(seen).toContain(cluster.remote);
  expect(seen).not.toContain('hush');
  const { seal } = JSON.parse(readFileSync(join(repo.stateOf(), 'cluster.json'), 'utf8'));
  expect(seen).not.toContain(seal);

  await repo.git('push', '--quiet', cluster.remote, 'main', 'main:refs/ashore/@jobs/another/order');
  expect((await repo.ashore('clean', '--dry-run')).stdout).toContain('would remove refs');
  expect((await cluster.refs()).length).toBeGreaterThan(2);
  await repo.ashore('clean');
  expect(await cluster.refs()).toEqual(['refs/ashore/@jobs/another/order', 'refs/heads/main']);

  // A base that has moved is checked on the workers too, and the archived run leaves nothing on the remote.
  const before = repo.tally('gpu').length;
  await repo.commit({ moved: '' });
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect([repo.tally('gpu')[before], await repo.git('show', 'main:deps.lock')]).toEqual(['two', 'base\nlong\ntrained']);
  expect(await cluster.refs()).toHaveLength(2);
});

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

test('a run keeps to its namespace, and one that starts anew shares no workflow with it', async () => {
  const repo = await repoWith();
  const cluster = await clusterFor(repo);
  const env = { TEMPORAL_NAMESPACE: 'other' };
  await cluster.worker('one', [], env);
  const task = touches('a', { run: `${tallies('a', '$WORKER')}; touch a` });
  const broken = await repo.finish(
    cluster.start({ setup: ['true', 'echo No registry; exit 7'], tasks: [task] }, { env }),
  );
  expect(broken.task('a').reason).toMatchObject({
    kind: 'setup-failed',
    message: expect.stringContaining('setup `echo No registry; exit 7` failed (exit 7)'),
    evidence: 'No registry',
  });

  // A person's worktree is on this machine, and is set up here.
  repo.plan({ setup: tallies('setup', 'on [$WORKER]'), tasks: [task] });
  expect((await repo.ashore('claim', 'a')).exitCode).toBe(0);
  expect(repo.tally('setup')).toEqual(['on []']);
  await repo.ashore('cancel', 'a');
  await repo.ashore('retry', 'a');
  expect((await repo.run()).exitCode).toBe(0);

  for (const _ of [1, 2]) expect((await repo.start(['run', '--fresh', ...cluster.flags], { env })).exitCode).toBe(0);
  expect(new Set((await cluster.refs()).map((ref) => ref.split('/')[3])).size).toBe(1);
  expect((await repo.run(null, '--fresh')).exitCode).toBe(0);
  expect([repo.tally('a'), await cluster.refs(), await cluster.workflows()]).toEqual([
    ['one', 'one', 'one', ''],
    [],
    [],
  ]);

  const unknown = await repo.finish(cluster.start(null, { env: { TEMPORAL_NAMESPACE: 'absent' } }));
  expect([unknown.exitCode, unknown.error.message]).toEqual([2, expect.stringContaining('"absent"')]);
  const noRemote = await repo.run(null, '--temporal', cluster.address, '--remote', join(repo.scratch, 'absent.git'));
  expect([noRemote.exitCode, noRemote.error.message]).toEqual([2, expect.stringContaining('cannot be pushed to')]);
});
