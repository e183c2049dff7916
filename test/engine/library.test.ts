import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, touches, waitsAt } from '../driver.js';
import { embed, library } from '../embed.js';

test('a function that outlives its job cannot write into the work of the next task', async () => {
  const repo = await repoWith();
  await embed(
    repo,
    async ({ openRun }, options) => {
      const { writeFileSync } = await import('node:fs');
      let late = () => {};
      const deaf = ({ cwd }) =>
        new Promise(() => {
          late = () => writeFileSync(`${cwd}/late`, '');
        });
      const next = ({ cwd }) => {
        late();
        writeFileSync(`${cwd}/next`, '');
      };
      const tasks = [
        { id: 'deaf', run: deaf, timeout: 0.1 },
        { id: 'next', run: next },
      ];
      const run = await openRun({ ...options, plan: { jobs: 1, tasks } });
      await run.drain();
      await run.close();
      return null;
    },
    { repo: repo.dir },
  );
  expect((await repo.filesOn('ashore/work')).filter((file) => /late|next/.test(file))).toEqual(['next']);
});

test('a reader that resumes behind an event of an archived run misses none of the next, and hears of a gap', async () => {
  const repo = await repoWith();
  const { first, resumed, warnings } = await embed(
    repo,
    async ({ openRun }, options) => {
      const run = await openRun(options);
      const warnings = [];
      run.onWarning((warning) => warnings.push(warning));
      const read = async (after) => {
        const seqs = [];
        for await (const { seq } of run.events({ after })) seqs.push(seq);
        return seqs;
      };
      await run.drain();
      const last = (await read()).at(-1);
      await run.drain({ fresh: true });
      await run.why('a');
      const [first, resumed] = [await read(), await read(last)];
      await run.close();
      return { first, resumed, warnings };
    },
    { repo: repo.dir, plan: { tasks: [touches('a')] } },
  );
  expect([resumed.length > 0, resumed, warnings]).toEqual([true, first, []]);

  await repo.sh('echo spoilt > .git/ashore/work/journal-000001.jsonl.gz');
  for (const command of [['why', 'a'], ['report'], ['events']])
    expect((await repo.ashore(...command)).stderr).toContain('this history has a gap');
});

test('a plan given as an object is drained, heard, decided on and looked at', async () => {
  const repo = await repoWith();
  const plan = { tasks: [touches('a'), { id: 'bad', run: false }, touches('b', { needs: 'bad' })] };
  const seen = await embed(
    repo,
    async ({ openRun }, options) => {
      const run = await openRun(options);
      const [states, paths] = [[], []];
      run.subscribe(({ state }) => states.push(state));
      const events = run.onEvent(({ machine, path }) => path === 'landed' && paths.push(machine));
      const before = await run.status();
      const blocked = await run.drain();
      events.unsubscribe();
      const receipt = await run.send({ type: 'skip', task: 'bad', by: 'a script' });
      const done = await run.drain();
      const { story } = await run.why('bad');
      await run.close();
      return { before, blocked, receipt, done, story, states, paths };
    },
    { repo: repo.dir, plan },
  );
  expect([seen.before.state, seen.blocked.state, seen.done.state]).toEqual(['new', 'blocked', 'done']);
  expect([...new Set(seen.states)]).toEqual(['running', 'blocked', 'done']);
  expect(seen.paths.filter((machine) => machine.startsWith('task/'))).toEqual(['task/a']);
  expect(seen.receipt.released).toEqual(['b']);
  expect(seen.story.at(-1)).toMatchObject({ type: 'decision', decision: 'skip', by: 'a script' });
  expect(await repo.landedOn()).toEqual(['a', 'b']);
});

test('a run has one owner, close and a signal stop it at no cost, and the command line sees the same', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', run: `${waitsAt('a')}; echo > a` }] });
  const seen = await embed(
    repo,
    async ({ openRun, Refusal }, options) => {
      const executing = (run) =>
        new Promise((resolve) => run.onEvent(({ path }) => path === 'executing.implementing' && resolve()));
      const first = await openRun(options);
      const draining = first.drain();
      await executing(first);
      const refused = await (await openRun(options)).drain().catch((error) => error instanceof Refusal && error.kind);
      await first.close();

      const controller = new AbortController();
      const second = await openRun({ ...options, signal: controller.signal });
      executing(second).then(() => controller.abort('the deadline'));
      return { refused, closed: await draining, aborted: await second.drain(), why: second.stoppedBy.why };
    },
    { repo: repo.dir, plan: join(repo.dir, 'ashore.yaml') },
  );
  expect(seen).toMatchObject({ refused: 'busy', why: 'the deadline', closed: { state: 'interrupted' } });
  expect(seen.aborted).toMatchObject({ state: 'interrupted', tasks: [{ attempts: 0 }] });
  expect((await repo.ashore('status', '--json')).json).toEqual(seen.aborted);
});

test('a bad plan is refused with all its problems', async () => {
  const repo = await repoWith();
  const { openRun } = await import(library.pathname);
  await expect(openRun({ repo: repo.dir, plan: { jbos: 2, tasks: [{ id: 'a' }] } })).rejects.toMatchObject({
    kind: 'plan',
    problems: [{ message: expect.stringContaining('"jobs"') }, { message: expect.stringContaining('nothing to do') }],
  });
});

test('functions execute, check and review, and their findings, logs and spend are those of any job', async () => {
  const repo = await repoWith();
  const seen = await embed(
    repo,
    async ({ openRun }, repo, { fs, write }) => {
      const told = [];
      const read = ({ cwd }) => fs.readFileSync(`${cwd}/note`, 'utf8');
      async function agent(job) {
        told.push(job.packet.findings.map(({ title }) => title).join() || job.prompt.includes('Write a note.'));
        job.log('attempt %d', job.packet.attempt);
        write(job, 'note', ['rude', 'curt', 'kind'][job.packet.attempt - 1]);
        return { usage: { usd: 0.5, tokens: 10 } };
      }
      async function isCivil(job) {
        if (read(job) === 'rude') throw new Error('that is rude');
      }
      const review = async (job) =>
        read(job) === 'kind' ? { verdict: 'pass' } : { verdict: 'fail', findings: [{ title: 'Too curt' }] };
      const run = await openRun({
        repo,
        plan: { tasks: [{ id: 'a', prompt: 'Write a note.', agent, verify: isCivil, review }] },
      });
      const status = await run.drain();
      let logs = '';
      for await (const { text } of run.logs('a')) logs += text;
      return { status, told, logs };
    },
    repo.dir,
  );
  expect(seen.status).toMatchObject({ state: 'done', usage: { usd: 1.5, tokens: 30 }, tasks: [{ attempts: 3 }] });
  expect(seen.told).toEqual([true, '`function:a.verify.isCivil` failed (exit 1)', 'Too curt']);
  expect(seen.logs).toMatch(/^attempt 1\nError: that is rude\n.*attempt 3\n$/s);
  expect(await repo.git('show', 'ashore/work:note')).toBe('kind');
});
