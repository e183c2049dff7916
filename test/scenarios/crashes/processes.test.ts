import { readFileSync, statSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { crashAt, executorEnd, executorsOf, isRunning, journalOf, memoryOf, supervisorsOf } from './wreckage.js';

const MB = 1024 * 1024;

/** A plan in which each task has an agent of its own, with one attempt. */
const scripted = (tasks) => ({
  attempts: 1,
  jobs: 8,
  agents: Object.fromEntries(tasks.map(({ id, command }) => [id, { command }])),
  tasks: tasks.map(({ command: _, ...task }) => ({ prompt: 'Work.', agent: task.id, ...task })),
});

test('nothing that an executor or a check starts outlives its step, or holds it up by a pipe', async () => {
  const repo = await repoWith({
    'daemon.js': `const child = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'inherit' });
      console.log(child.pid); require('fs').appendFileSync(process.env.SCRATCH + '/strays.tally', child.pid + '\\n');
      child.unref();`,
  });
  const noted = tallies('strays', '$!');
  const strays = `sleep 600 & ${noted}; env -u ASHORE_JOB sleep 600 & ${noted}; "${process.execPath}" daemon.js`;
  repo.plan({
    tasks: [
      { id: 'server', run: `${strays}; echo up > server`, verify: `sleep 600 & ${noted}` },
      { id: 'next', needs: 'server', run: `${waitsAt('next')}; echo next > next` },
    ],
  });
  const engine = repo.start();
  await repo.reached('next');
  expect(repo.tally('strays')).toHaveLength(4);
  expect(repo.tally('strays').map(Number).filter(isRunning)).toEqual([]);

  const [supervisor] = supervisorsOf(repo);
  repo.open('next');
  expect((await repo.finish(engine)).state).toBe('done');
  await until(() => !isRunning(supervisor), 'the supervisor to end');
  // The engine's shells end when they find their input closed, which is after it has gone.
  await until(() => repo.processes().length === 0, 'every process to end');
});

test('an executor that reads its input, goes silent or ignores SIGTERM ends, and its last words are shown', async () => {
  const repo = await repoWith();
  const run = await repo.run(
    scripted([
      { id: 'reader', command: 'cat > /dev/null; read answer || echo no-answer > reader' },
      { id: 'silent', idle: 2, command: 'echo half > half; echo "step: migrating"; echo "db is slow" >&2; sleep 600' },
      {
        id: 'deaf',
        timeout: 2,
        command: `trap '' TERM; ${tallies('deaf', '$$')}; while :; do echo busy; sleep 1; done`,
      },
      // It runs for longer than it may be idle.
      { id: 'talker', idle: 4, command: 'for i in 1 2 3 4 5 6 7 8 9 10; do echo $i; sleep 0.5; done; echo > talker' },
    ]),
  );
  expect(run.states()).toEqual(['landed', 'blocked', 'blocked', 'landed']);
  expect(run.task('silent').reason).toMatchObject({ kind: 'stalled', message: expect.stringContaining('2s') });
  expect(run.task('silent').reason.evidence).toContain('step: migrating');
  expect(run.task('silent').reason.evidence).toContain('db is slow');
  expect(await repo.filesOn(run.task('silent').work)).toContain('half');
  expect(run.task('deaf').reason).toMatchObject({ kind: 'timeout', evidence: expect.stringContaining('busy') });
  expect(repo.tally('deaf').map(Number).map(isRunning)).toEqual([false]);
});

test('timeout and idle hold while no engine is alive', async () => {
  const repo = await repoWith();
  const orphaned = (id) => `${tallies('starts')}; ${waitsAt(id)}`;
  const shells = await crashAt(
    repo,
    scripted([
      { id: 'slow', timeout: 4, command: orphaned('slow') },
      { id: 'silent', idle: 4, command: orphaned('silent') },
    ]),
    'slow',
    'silent',
  );
  expect((await executorEnd(repo, 'slow')).how).toBe('timeout');
  expect((await executorEnd(repo, 'silent')).how).toBe('idle');
  expect(shells.filter(isRunning)).toEqual([]);
  await until(() => supervisorsOf(repo).length === 0, 'the supervisor to end');

  const run = await repo.run();
  expect(run.tasks.map(({ reason }) => reason.kind)).toEqual(['timeout', 'stalled']);
  expect(repo.tally('starts').sort()).toEqual(['silent', 'slow']);
});

test('an executor whose supervisor is killed is ended and continued, at no cost in attempts', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(`echo part >> parts; ${waitsAt('a')}`), tasks: [{ id: 'a', prompt: 'Work.' }] });
  const engine = repo.start();
  const first = await repo.reached('a');
  process.kill(await until(() => supervisorsOf(repo)[0]), 'SIGKILL');
  await repo.reached('a', 2);
  expect(isRunning(first)).toBe(false);
  repo.open('a');
  expect((await repo.finish(engine)).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.git('show', 'ashore/work:parts')).toBe('part\npart');
});

test('a prompt of 200 KB and 600 MB of output on one line pass in flat memory', async () => {
  const repo = await repoWith();
  const prompt = 'Keep every word. '.repeat(12_500);
  repo.plan(
    scripted([
      { id: 'long', prompt, command: 'cat > prompt' },
      { id: 'unread', prompt, command: 'echo > unread' },
      { id: 'loud', command: `printf first; head -c ${600 * MB} /dev/zero; printf last; echo > loud` },
      { id: 'after', needs: 'loud', command: `${waitsAt('after')}; echo > after` },
    ]),
  );
  const engine = repo.start();
  await repo.reached('after');
  for (const pid of [engine.pid, ...supervisorsOf(repo)]) expect(await memoryOf(repo, pid)).toBeLessThan(200);
  repo.open('after');

  expect((await repo.finish(engine)).state).toBe('done');
  expect((await repo.git('show', 'ashore/work:prompt')).includes(prompt.trim())).toBe(true);
  const log = readFileSync(executorsOf(repo, 'loud')[0].log);
  expect([log.toString('utf8', 0, 5), log.toString('utf8', log.length - 4)]).toEqual(['first', 'last']);
  expect(Math.floor(log.length / MB)).toBe(64);
  expect(log.includes(`${536 * MB + 9} bytes of output left out`)).toBe(true);
  expect(statSync(journalOf(repo)).size).toBeLessThan(prompt.length);
});

test('a command and an environment with any kind of line break reach the job whole', async () => {
  const repo = await repoWith();
  const breaks = 'a\u2028b\u2029c\rd\ne';
  repo.plan({ tasks: [touches('a', { run: `printf '%s|%s' "$BREAKS" '${breaks}' > a`, infraRetries: 0 })] });
  expect((await repo.finish(repo.start(undefined, { env: { BREAKS: breaks } }))).state).toBe('done');
  expect(await repo.git('show', 'ashore/work:a')).toBe(`${breaks}|${breaks}`);
});
