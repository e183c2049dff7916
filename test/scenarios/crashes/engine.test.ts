import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { identify } from '../../../dist/actors/jobs/processes.js';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { worktreesOf } from '../repository/fixtures.js';
import { crashAt, cutPower, executorEnd, isRunning, jobFolders } from './wreckage.js';

test('the next engine adopts a running executor, and uses the results of those that ended meanwhile', async () => {
  const repo = await repoWith();
  const script = `${tallies('starts')}; ${waitsAt('$ASHORE_TASK')}; echo made > $ASHORE_TASK
    ${reports({ usage: { usd: 0.5, tokens: 10 } })}; test $ASHORE_TASK != failed`;
  const tasks = ['adopted', 'ended', 'failed'].map((id) => ({ id, prompt: 'Make it.', attempts: 1 }));
  const [adopted] = await crashAt(repo, { ...agent(script), tasks }, 'adopted', 'ended', 'failed');

  const crashed = await repo.status();
  expect(crashed.state).toBe('interrupted');
  expect(crashed.states()).toEqual(['executing', 'executing', 'executing']);

  repo.open('ended');
  repo.open('failed');
  await Promise.all([executorEnd(repo, 'ended'), executorEnd(repo, 'failed')]);
  const engine = repo.start();
  await until(async () => (await repo.landedOn()).includes('ended'));
  expect((await repo.status()).state).toBe('running');
  expect(isRunning(adopted)).toBe(true);
  repo.open('adopted');

  const run = await repo.finish(engine);
  expect(run.states()).toEqual(['landed', 'landed', 'blocked']);
  expect(run.task('failed').reason.kind).toBe('executor-failed');
  expect(run.tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  expect(run.usage).toMatchObject({ usd: 1.5, tokens: 30 });
  expect(repo.tally('starts').sort()).toEqual(['adopted', 'ended', 'failed']);
});

test('a setup and a check that outlive their engines are adopted too', async () => {
  const repo = await repoWith();
  const verify = `${tallies('checks', 'check')}; ${waitsAt('check')}`;
  const setup = `${tallies('setups', '$PWD')}; ${waitsAt('setup')}`;
  await crashAt(repo, { setup, tasks: [touches('a', { verify })] }, 'setup');
  const second = repo.start();
  repo.open('setup');
  await repo.reached('check');
  await repo.kill(second);
  repo.open('check');

  expect((await repo.run()).states()).toEqual(['landed']);
  expect(repo.tally('checks')).toEqual(['check']);
  expect(repo.tally('setups')).toEqual([...new Set(repo.tally('setups'))]);
});

test('a task lands once although the engine dies between moving the branch and recording it', async () => {
  const repo = await repoWith();
  const bin = join(repo.scratch, 'bin');
  mkdirSync(bin);
  const slowGit = `#!/bin/sh
    "${await repo.sh('command -v git')}" "$@" || exit
    case "$*" in *'ashore: land'*) ${waitsAt('moved')};; esac`;
  writeFileSync(join(bin, 'git'), slowGit, { mode: 0o755 });
  repo.plan({ tasks: [{ id: 'a', run: `${tallies('starts')}; echo a >> a` }, touches('b', { needs: 'a' })] });
  const engine = repo.start(['run'], { env: { PATH: `${bin}:${process.env.PATH}` } });
  await repo.reached('moved');
  await repo.kill(engine);
  repo.open('moved');
  const tip = await repo.git('rev-parse', 'ashore/work');
  expect(await repo.landedOn()).toEqual(['a']);
  expect((await repo.status()).task('a').state).toBe('accepting');

  const run = await repo.run();
  expect(run.task('a')).toMatchObject({ state: 'landed', commit: tip, attempts: 1 });
  expect(await repo.landedOn()).toEqual(['a', 'b']);
  expect(repo.tally('starts')).toEqual(['a']);
});

test('after a reboot the partial work goes on, and a stranger with the old process id is left alone', async () => {
  const repo = await repoWith();
  const script = `${tallies('starts', '$ASHORE_TASK $ASHORE_ATTEMPT')}; echo first >> notes; ${waitsAt('agent')}`;
  const tasks = [
    { id: 'agent', prompt: 'Write notes.' },
    { id: 'command', run: `echo line >> lines; ${waitsAt('command')}` },
  ];
  await crashAt(repo, { ...agent(script), tasks }, 'agent', 'command');
  await cutPower(repo);

  const stranger = spawn('sleep', ['600'], { detached: true, stdio: 'ignore', env: repo.env });
  const now = identify(stranger.pid);
  // One job knew the id in an earlier boot, down to the same start time. The other knew it earlier in this boot.
  const namesakes = [
    { ...now, boot: 'an earlier boot' },
    { ...now, start: '1' },
  ];
  for (const [index, folder] of jobFolders(repo).entries()) {
    const [claim, about] = [join(folder, 'claim'), join(folder, 'job.json')];
    const claimed = { ...JSON.parse(readlinkSync(claim)), ...namesakes[index] };
    rmSync(claim);
    symlinkSync(JSON.stringify(claimed), claim);
    writeFileSync(about, JSON.stringify({ ...JSON.parse(readFileSync(about, 'utf8')), leader: namesakes[index] }));
  }
  const git = join(repo.dir, '.git');
  const locks = [
    join(git, 'refs/heads/ashore/work.lock'),
    ...jobFolders(repo).map((folder) => join(git, 'refs/ashore/work', folder.split('/').at(-2), '4.lock')),
    ...(await worktreesOf(repo)).flatMap((path) => [`${path}.own/index.lock`, `${path}/.git/index.lock`]),
  ];
  const usersLock = join(git, 'refs/heads/main.lock');
  for (const lock of [...locks, usersLock]) {
    mkdirSync(dirname(lock), { recursive: true });
    writeFileSync(lock, '');
  }
  repo.open('agent');
  repo.open('command');

  const run = await repo.run();
  expect(run.tasks.map(({ state, attempts }) => `${state} ${attempts}`)).toEqual(['landed 1', 'landed 1']);
  expect(repo.tally('starts')).toEqual(['agent 1', 'agent 1']);
  expect(await repo.git('show', 'ashore/work:notes')).toBe('first\nfirst');
  expect(await repo.git('show', 'ashore/work:lines')).toBe('line');
  expect(identify(stranger.pid)).toEqual(now);
  expect([...locks, usersLock].filter((lock) => existsSync(lock))).toEqual([usersLock]);
});

test('of two runs that start at once one runs and the other exits 4, also just after a crash', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', run: `${tallies('starts')}; ${waitsAt('a')}; echo a > a` }] });
  async function race() {
    const engines = [repo.start(), repo.start()];
    const loser = await Promise.race(engines.map((engine, index) => engine.then(() => index)));
    expect(await repo.finish(engines[loser])).toMatchObject({ exitCode: 4, error: { kind: 'busy' } });
    return { winner: engines[1 - loser] };
  }

  const first = await race();
  await repo.reached('a');
  await repo.kill(first.winner);
  const second = await race();
  repo.open('a');
  expect(await repo.finish(second.winner)).toMatchObject({ exitCode: 0, state: 'done' });
  expect(repo.tally('starts')).toEqual(['a']);
});

test('a detached run outlives its command, refuses a second one, and ends by itself', async () => {
  const repo = await repoWith();
  const started = await repo.run({ tasks: [{ id: 'a', run: `${waitsAt('a')}; echo a > a` }] }, '--detach');
  expect(started).toMatchObject({ exitCode: 0, state: 'running' });
  await repo.reached('a');
  expect(isRunning(started.pid)).toBe(true);

  const second = await repo.run(undefined, '--detach');
  expect(second).toMatchObject({
    exitCode: 4,
    error: { kind: 'busy', remedy: expect.stringContaining('ashore stop') },
  });

  repo.open('a');
  await until(() => !isRunning(started.pid), 'the engine to end');
  expect(await repo.landedOn()).toEqual(['a']);
  expect(readFileSync(started.log, 'utf8')).toContain('work is done');
});
