import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { embed, startEmbedded } from '../../embed.js';

test('a kill repeats only the function under way, ends its children, and the command line will not stand in', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, { repo, dieIn }, { fs, child, write, tally }) => {
    const passing = (name) => {
      tally('calls', name);
      if (name === dieIn) process.kill(process.pid, 'SIGKILL');
    };
    const agent = async (job) => {
      const isContinued = fs.existsSync(`${job.cwd}/half`);
      write(job, isContinued ? 'whole' : 'half');
      if (!isContinued) child.spawn('sleep', ['600'], { env: job.env, stdio: 'ignore' });
      passing('agent');
    };
    const tasks = [{ id: 'a', prompt: 'Go.', agent, verify: async () => passing('check') }];
    return (await openRun({ repo, plan: { tasks } })).drain();
  };
  const die = (dieIn) => startEmbedded(repo, program, { repo: repo.dir, dieIn }, { reject: false });
  expect((await die('agent')).signal).toBe('SIGKILL');
  const sleepers = () => repo.processes().filter(({ program }) => program === 'sleep');
  expect(sleepers()).toHaveLength(1);

  expect((await repo.status()).state).toBe('interrupted');
  const refused = await repo.ashore('run');
  expect(refused.exitCode).toBe(2);
  expect(refused.stderr).toMatch(/does not have: function:a.agent.*function:a.verify.*the program that started it/s);

  expect((await die('check')).signal).toBe('SIGKILL');
  expect(sleepers()).toEqual([]);
  expect(await embed(repo, program, { repo: repo.dir })).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
  expect(repo.tally('calls')).toEqual(['agent', 'agent', 'check', 'check']);
  expect(await repo.filesOn('ashore/work')).toEqual(['half', 'whole']);
});

test('a function is timed out, cancelled, given up or tried later, and an odd answer fails a check', async () => {
  const repo = await repoWith();
  const { tasks, reasons } = await embed(
    repo,
    async ({ openRun }, repo, { write }) => {
      const reasons = [];
      const heed = ({ signal }) =>
        new Promise((resolve) =>
          signal.addEventListener('abort', () => resolve(void reasons.push(signal.reason.message))),
        );
      let tries = 0;
      const tasks = [
        { id: 'slow', timeout: 0.2, run: heed },
        { id: 'deaf', timeout: 0.2, run: () => new Promise(() => {}) },
        { id: 'cancelled', run: (job) => heed(job, run.send({ type: 'cancel', task: 'cancelled', why: 'enough' })) },
        { id: 'later', run: async (job) => (tries++ === 0 ? { retryAfter: 0.1 } : write(job, 'later')) },
        { id: 'odd', run: (job) => write(job, 'odd'), verify: async () => ({ ok: false }) },
        { id: 'no', run: (job) => write(job, 'no'), verify: { run: ({ log }) => log('hi'), contains: 'bye' } },
        { id: 'quits', run: async () => ({ blocked: 'It cannot be done.' }) },
      ];
      const run = await openRun({ repo, plan: { jobs: 7, tasks } });
      return { ...(await run.drain()), reasons };
    },
    repo.dir,
  );
  expect(tasks.map(({ reason, state }) => reason?.kind ?? state)).toEqual([
    'timeout',
    'timeout',
    'cancelled',
    'landed',
    'verify-failed',
    'verify-failed',
    'gave-up',
  ]);
  expect(tasks[3].attempts).toBe(1);
  expect(tasks[4].reason.evidence).toContain('must give true, false or nothing');
  expect(reasons.sort()).toEqual(['stopped: enough', 'the time limit was reached']);
});

test('actors play the roles of a plan file, which then does not go on without them', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', prompt: 'Go.' }] });
  const status = await embed(
    repo,
    async ({ openRun }, repo, { xstate, write, tally }) => {
      const actors = {
        executor: xstate.fromPromise(async ({ input }) => write(input, input.packet.task.id)),
        verifier: async () => tally('roles', 'verifier'),
        reviewer: async () => ({ verdict: 'pass', usage: { usd: 2 } }),
      };
      return (await openRun({ repo, actors })).drain();
    },
    repo.dir,
  );
  expect(status).toMatchObject({ state: 'done', usage: { usd: 2 } });
  expect(repo.tally('roles')).toContain('verifier');
  expect((await repo.ashore('status', '--json')).json).toEqual(status);

  repo.plan({ tasks: [{ id: 'b', run: 'touch b' }] });
  const { exitCode, stderr } = await repo.ashore('run');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('function:actors.verifier')]);
  expect((await repo.run(undefined, '--fresh')).states()).toEqual(['landed']);
});
