import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { embed, startEmbedded } from '../../embed.js';

/** The machine does three paid parts, and is cut short in the part that `cutIn` names. */
const program = async ({ openRun }, { repo, as, cutIn, how, budget }, { fs, xstate, tally }) => {
  const part = xstate.fromPromise(async ({ input: { job, name } }) => {
    tally('parts', name);
    job.spend({ usd: 1 });
    if (name === cutIn && how === 'kill') process.kill(process.pid, 'SIGKILL');
    if (name === cutIn) {
      if (!budget) run.close();
      await new Promise((_, reject) => job.signal.addEventListener('abort', reject));
    }
    fs.writeFileSync(`${job.cwd}/${name}`, '');
  });
  const state = (name, next) => ({
    invoke: {
      id: name,
      src: 'part',
      input: ({ context }) => ({ job: context, name }),
      onDone: next,
      onError: 'broken',
    },
  });
  const machine = xstate.setup({ actors: { part } }).createMachine({
    context: ({ input }) => input,
    initial: 'one',
    states: {
      ...{ one: state('one', 'two'), two: state('two', 'three'), three: state('three', 'done') },
      ...{ done: { type: 'final' }, broken: { type: 'final' } },
    },
    output: ({ context }) => ({
      summary: fs
        .readdirSync(context.cwd)
        .filter((name) => name !== '.git')
        .join(),
    }),
  });
  const task = {
    agent: { prompt: 'Go.', agent: machine },
    run: { run: machine },
    step: { run: 'touch a', steps: { id: 'deploy', at: 'accept', run: machine } },
    late: { run: 'touch a', steps: { id: 'deploy', at: 'landed', run: machine } },
  }[as];
  const run = await openRun({ repo, plan: { verify: 'true', budget, tasks: [{ id: 'a', ...task }] } });
  return run.drain();
};

test.each(['agent', 'run', 'step'])(
  'a machine as %s keeps its state, files and spend across a kill and a stop',
  async (as) => {
    const repo = await repoWith();
    const given = { repo: repo.dir, as };
    const killed = await startEmbedded(repo, program, { ...given, cutIn: 'two', how: 'kill' }, { reject: false });
    expect([killed.signal, killed.stderr]).toEqual(['SIGKILL', '']);
    expect((await embed(repo, program, { ...given, cutIn: 'three' })).state).toBe('interrupted');

    const { state, usage, tasks } = await embed(repo, program, given);
    expect([state, tasks[0].attempts, usage.usd]).toEqual(['done', 1, 5]);
    expect(repo.tally('parts')).toEqual(['one', 'two', 'two', 'three', 'three']);
    expect(as === 'step' ? tasks[0].steps[0].summary : tasks[0].summary).toMatch(/one,three,two$/);
  },
);

test("a step's machine that the budget has stopped goes on with its files", async () => {
  const repo = await repoWith();
  const given = { repo: repo.dir, as: 'late' };
  expect((await embed(repo, program, { ...given, cutIn: 'two', budget: 1.5 })).tasks[0].waiting.kind).toBe('budget');
  expect((await embed(repo, program, { ...given, budget: 9 })).tasks[0].steps[0].summary).toBe('a,one,three,two');
});

test('what a function has reported counts after a kill, once, and stops it at the budget', async () => {
  const repo = await repoWith();
  const spender = async ({ openRun }, { repo, dies }, { write }) => {
    const tasks = [
      {
        id: 'a',
        prompt: 'Go.',
        agent(job) {
          job.spend({ usd: 1, tokens: 10 });
          job.spend({ usd: 1 });
          if (dies) process.kill(process.pid, 'SIGKILL');
          write(job, 'a');
          return { usage: { usd: 2.5 } };
        },
      },
      {
        ...{ id: 'b', prompt: 'Go on.', needs: 'a' },
        agent: ({ spend, signal }) =>
          new Promise((resolve) => signal.addEventListener('abort', resolve, spend({ usd: 9 }))),
      },
    ];
    return (await openRun({ repo, plan: { budget: 10, verify: 'true', tasks } })).drain();
  };
  await startEmbedded(repo, spender, { repo: repo.dir, dies: true }, { reject: false });
  const { tasks } = await embed(repo, spender, { repo: repo.dir });
  expect(tasks.map(({ usage }) => [usage.usd, usage.tokens])).toEqual([
    [4.5, 20],
    [9, 0],
  ]);
  expect(tasks[1].waiting.kind).toBe('budget');
});

test('a step that `finish` runs can itself deliver, and signal', async () => {
  const repo = await repoWith();
  const states = await embed(
    repo,
    async ({ openRun }, repo) => {
      const release = async () => {
        const { state } = await run.finish({ landed: true });
        await run.send({ type: 'signal', task: 'a', step: 'release', verdict: 'pass' });
        return { summary: state };
      };
      const steps = { id: 'release', at: 'delivered', run: release, wait: true };
      const run = await openRun({ repo, plan: { steps, tasks: [{ id: 'a', run: 'touch a' }] } });
      await run.drain();
      return [(await run.finish()).state, (await run.report()).steps[0].summary];
    },
    repo.dir,
  );
  expect(states).toEqual(['finished', 'delivered']);
});
