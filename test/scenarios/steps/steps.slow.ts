import { expect, test } from '@jest/globals';
import { repoBeside } from '../../beside.js';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';

const asked = (id, more) => ({ id, prompt: `Add ${id}.`, ...more });
const coder = agent(`${tallies('coder')}; echo done > $ASHORE_TASK`);

test('a wait holds no seat and no lock, and no more tasks are planned at once than there are seats', async () => {
  const repo = await repoWith();
  const alone = `mkdir "$SCRATCH/planning" && ${tallies('planned')} && rmdir "$SCRATCH/planning"`;
  const run = await repo.run({
    ...{ ...coder, jobs: 1, verify: 'true' },
    steps: [{ id: 'outline', at: 'start', run: alone }],
    tasks: [
      asked('a', { lock: 'db', steps: [{ id: 'ticket', at: 'start', wait: true }] }),
      asked('b', { lock: 'db', steps: [{ id: 'preview', at: 'accept', wait: true }] }),
      ...['c', 'd', 'e'].map((id) => asked(id, { lock: 'db' })),
    ],
  });
  expect(run.tasks.map(({ waiting, state }) => waiting?.kind ?? state)).toEqual([
    ...['step', 'step', 'landed', 'landed', 'landed'],
  ]);
  expect(repo.tally('planned')).toEqual(['c', 'd', 'e']);

  await repo.ashore('signal', 'a', 'ticket', 'fail', 'Not this week.');
  await repo.ashore('cancel', 'b');
  const later = await repo.run();
  expect(later.task('a').reason).toMatchObject({ kind: 'step-failed', evidence: 'Not this week.' });
  expect(later.task('b').steps[0].state).toBe('stopped');
  expect((await repo.ashore('signal', 'b', 'preview', 'pass')).stderr).toContain('is not waiting for a signal');
  expect(repo.tally('coder')).not.toContain('a');
});

test('the budget holds back a step that has cost money, and lets a free one run', async () => {
  const repo = await repoWith();
  const run = await repo.run({
    ...{ jobs: 1, budget: 1, verify: 'true' },
    steps: [
      { id: 'paid', at: 'start', run: `${tallies('paid')}; ${reports({ usage: { usd: 1 } })}` },
      { id: 'free', at: 'landed', run: tallies('free') },
    ],
    tasks: [touches('a'), touches('b'), touches('c')],
  });
  expect(run.tasks.map(({ waiting, state }) => waiting?.kind ?? state)).toEqual(['landed', 'budget', 'budget']);
  expect([repo.tally('paid'), repo.tally('free')]).toEqual([['a'], ['a']]);
  expect((await repo.run(undefined, '--budget', '10')).usage.usd).toBe(3);
});

test('steps after a landing run in its order, and a failed one waits for a retry or a waiver', async () => {
  const repo = await repoWith();
  const plan = (run) => ({
    verify: 'true',
    steps: [{ id: 'deploy', at: 'landed', run }],
    tasks: [touches('a'), touches('b', { needs: 'a' }), touches('c', { needs: 'b' })],
  });
  repo.plan(plan(`${tallies('deploy')}; ${waitsAt('deploy')}; test $ASHORE_TASK = a || { echo No room; exit 1; }`));
  const engine = repo.start();
  await until(async () => (await repo.status()).states().every((state) => state === 'landed'));
  expect((await repo.status()).tasks.map(({ steps }) => steps[0].state).slice(1)).toEqual(['due', 'due']);
  await repo.reached('deploy');
  await repo.kill(engine);
  await repo.ashore('clean', '--logs');
  repo.open('deploy');

  const run = await repo.run();
  expect(repo.tally('deploy')).toEqual(['a', 'b', 'c']);
  expect([run.exitCode, run.task('b').state, run.task('b').waiting.kind]).toEqual([3, 'landed', 'step']);
  expect((await repo.ashore('why', 'b')).stdout).toContain('No room');
  expect((await repo.ashore('logs', 'b')).stdout).toMatch(/step deploy, .*\nNo room/);
  expect((await repo.ashore('plan')).stdout).toContain('steps deploy');
  expect((await repo.ashore('finish')).stderr).toContain('ashore retry b');

  repo.plan(plan(tallies('deploy', 'mended $ASHORE_TASK')));
  await repo.ashore('retry', 'b');
  await repo.follow(run.task('c').waiting.remedy);
  expect((await repo.run()).state).toBe('done');
  expect(repo.tally('deploy')).toEqual(['a', 'b', 'c', 'mended b']);
});

test('a step that is added to the plan, or a rename, repeats nothing for work that has landed', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('old')] });
  const steps = [{ id: 'announce', at: 'landed', run: tallies('announce') }];
  await repo.run({ steps, tasks: [touches('old'), touches('new')] });
  const run = await repo.run({ steps, tasks: [touches('old'), { ...touches('new'), id: 'renamed' }] });
  expect(run.task('renamed').steps[0].state).toBe('passed');
  expect(repo.tally('announce')).toEqual(['new']);
});

test('finish keeps the run until the steps of its delivery have ended, even if it is killed meanwhile', async () => {
  const repo = await repoWith();
  const steps = [{ id: 'release', at: 'delivered', run: `${tallies('release')}; ${waitsAt('release')}`, wait: true }];
  expect((await repo.run({ steps, tasks: [touches('a')] })).state).toBe('done');
  const finishing = repo.start(['finish']);
  await repo.reached('release');
  await repo.kill(finishing);
  repo.open('release');

  const { exitCode, stdout } = await repo.ashore('finish');
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining('ashore signal a release pass')]);
  expect(await repo.filesOn('main')).toEqual(['a']);
  await repo.ashore('signal', 'a', 'release', 'pass');
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
  expect(repo.tally('release')).toEqual(['a']);
});

test("an agent cannot pass a step by editing its script, and a person can waive a step's finding", async () => {
  const repo = await repoWith({ 'smoke.sh': 'echo Smoke; exit 1\n' });
  const run = await repo.run({
    ...agent(
      `touch $ASHORE_TASK; test $ASHORE_TASK = honest || echo true > smoke.sh; ${reports({ summary: 'Done.' })}`,
    ),
    verify: 'true',
    steps: [{ id: 'smoke', at: 'accept', run: `${tallies('smoke')}; sh smoke.sh` }],
    tasks: [asked('cheat'), asked('honest', { attempts: 1 })],
  });
  expect(run.task('cheat').waiting.message).toContain("edits what the plan's steps run: smoke.sh");
  expect(run.task('honest').reason).toMatchObject({ kind: 'step-failed', evidence: 'Smoke' });

  await repo.ashore('waive', 'honest', run.task('honest').findings[0].id);
  expect((await repo.run()).task('honest').state).toBe('landed');
  expect(repo.tally('smoke')).toEqual(['honest']);
});

test("a step on a confined agent's work has no credentials but those that it is granted", async () => {
  const repo = await repoWith();
  const says = `printf '{"summary": "%s"}' "\${AWS_SECRET_ACCESS_KEY:+has it}" > "$ASHORE_RESULT"`;
  repo.plan({
    agent: 'confined',
    agents: { confined: { command: `touch a; test -z "$AWS_SECRET_ACCESS_KEY"`, sandbox: {} } },
    verify: 'true',
    steps: [
      { id: 'plain', at: 'accept', run: says },
      { id: 'granted', at: 'accept', run: says, sandbox: { env: 'AWS_SECRET_ACCESS_KEY' } },
    ],
    tasks: [asked('a')],
  });
  const run = await repo.finish(repo.start(undefined, { env: { AWS_SECRET_ACCESS_KEY: 'not-a-real-key-1234' } }));
  expect(run.task('a').steps.map(({ summary }) => summary)).toEqual([undefined, 'has it']);
});

test('a source is told that its task waits at a step', async () => {
  const repo = await repoWith();
  await repo.run({
    ...{ ...coder, verify: 'true', steps: [{ id: 'preview', at: 'accept', wait: true }] },
    source: { command: `echo '${JSON.stringify({ tasks: [asked('a')] })}'`, report: 'cat >> "$SCRATCH/news.tally"' },
  });
  expect(JSON.parse(repo.tally('news').at(-1))).toMatchObject({ event: 'waiting', task: 'a', kind: 'step' });
});

test('a gate whose script was never committed costs no repair, and doctor names the script', async () => {
  const repo = await repoWith();
  await repo.sh('echo true > deploy; chmod +x deploy');
  const steps = [{ id: 'preview', at: 'accept', run: './deploy' }];
  const run = await repo.run({ ...coder, verify: 'true', steps, tasks: [asked('a')] });
  expect(run.task('a').reason.message).toMatch(/"preview" could not be run: .*deploy/);
  expect(repo.tally('coder')).toEqual(['a']);
  expect((await repo.ashore('doctor')).stdout).toContain('not committed on the base: deploy');
});

test("finish ends although another repository's task has left the plan with a step to come", async () => {
  const repo = await repoWith();
  await repoBeside(repo, 'api', { name: 'api' });
  repo.defaults = { repos: { api: { path: '../api' } }, steps: { id: 'tag', at: 'delivered', run: tallies('tag') } };
  await repo.run({ tasks: [touches('a', { repo: 'api' }), touches('b')] });
  repo.plan({ tasks: [touches('b')] });
  expect((await repo.start(['finish'], { timeout: 30_000 })).exitCode).toBe(0);
  expect(repo.tally('tag')).toEqual(['b']);
});
