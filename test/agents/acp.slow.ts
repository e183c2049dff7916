import { describe, expect, test } from '@jest/globals';
import { until } from '../driver.js';
import { untilPaced } from '../paced.js';
import { dollarsPerReply, models } from './homes.js';
import { tokensPerReply } from './server/model.js';
import { gate, handsIn, inTurn, patience, stage } from './stage.js';

const commands = { opencode: 'opencode acp', gemini: 'gemini --acp' };

const lingering = (repo) => repo.processes().filter((each) => each.carries(`LINGERS=${repo.scratch}`));

describe.each(Object.entries(commands))('%s over ACP', (program, acp) => {
  const mine = { acp, model: models[program], effort: 'low' };

  test('outlives a killed engine, is steered in a command, repairs in the same conversation, and is charged once', async () => {
    const first = gate();
    const { repo, requests } = await stage(
      async (request) => {
        if (request.prompt.includes('It is wrong')) return inTurn({ write: 'right', content: 'yes' })(request);
        if (request.prompt.includes('Turn left')) return inTurn({ say: 'My first try.' })(request);
        await first.passed;
        return inTurn({ run: 'echo once >> made' }, { run: 'sh linger.sh' })(request);
      },
      { 'linger.sh': 'LINGERS=$SCRATCH exec sleep 600\n' },
    );
    const verify = 'test -e right || { echo "It is" wrong; exit 1; }';
    repo.plan({ agent: 'mine', agents: { mine }, tasks: [{ id: 'drive', prompt: 'Drive on.', verify }] });
    const engine = repo.start();
    await until(() => requests.length === 1, 'the first request', patience);
    await repo.kill(engine);
    first.open();
    await untilPaced(() => lingering(repo).length > 0, 'the agent to go on with no engine', patience);

    const successor = repo.start();
    await untilPaced(async () => {
      const status = await repo.status();
      return status.state === 'running' && status.task('drive').activity === 'running sh linger.sh';
    });
    await repo.ashore('steer', 'drive', 'Turn left');
    const run = await repo.finish(successor);

    expect(run.task('drive')).toMatchObject({ state: 'landed', attempts: 2 });
    expect(await repo.git('show', `${run.branch}:made`, `${run.branch}:right`)).toBe('once\nyes');
    expect(lingering(repo)).toEqual([]);
    expect(requests).toHaveLength(5);
    expect(models[program]).toContain(requests[0].model);
    expect([requests[3].prompt.slice(0, 5), requests[3].earlier.at(-1)]).toEqual(['Go on', 'My first try.']);
    // opencode gives the cost of its whole conversation, less the reply that was cut short. gemini gives only tokens.
    expect(run.usage).toMatchObject(
      program === 'opencode'
        ? { usd: expect.closeTo(4 * dollarsPerReply.opencode, 7) }
        : { tokens: 5 * tokensPerReply, estimated: run.usage.usd, unpriced: 0 },
    );
    const { stdout } = await repo.ashore('logs', 'drive');
    expect(stdout.match(/^(running .*|editing .*|My first try.)$/gm)).toEqual([
      'running echo once >> made',
      'running sh linger.sh',
      'My first try.',
      'editing right',
    ]);
  });

  test('as a reviewer reads a long diff and cannot write, with no sandbox to stop it', async () => {
    const { repo, requests } = await stage((request) => {
      const [, diff] = /The whole diff is in (.*)/.exec(request.prompt);
      const verdict = handsIn({ verdict: 'pass', findings: [] }, request);
      return inTurn({ read: diff }, { write: 'written', content: 'x' }, { run: 'touch touched' }, verdict)(request);
    });
    repo.write({ '../watch.sh': '"$@"; echo $(ls) >> "$SCRATCH/left.tally"\n' });
    const run = await repo.run({
      agents: { judge: { ...mine, wrap: 'sh "$SCRATCH/watch.sh"' } },
      tasks: [{ id: 'count', run: 'seq 40000 > long', review: { by: 'judge' } }],
    });

    expect(run.task('count')).toMatchObject({ state: 'landed', attempts: 1 });
    expect(requests).toHaveLength(4);
    expect(requests[1].results[0]).toContain('diff --git a/long');
    expect(repo.tally('left')).toEqual(['README.md long']);
  });

  test('passes doctor, stops at a bad key, and then drafts a plan in the sandbox', async () => {
    let refusal: object | undefined = { status: 401, message: 'Incorrect API key provided' };
    const tasks = [{ id: 'cart', title: 'cart', prompt: 'Add the cart.', needs: [], verify: [] }];
    const { repo, requests } = await stage((request) => refusal ?? handsIn({ tasks }, request));
    repo.plan({ agent: 'mine', agents: { mine }, tasks: [] });

    const doctor = await repo.ashore('doctor');
    expect(doctor).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/mine is \S+ [\d.]+, over ACP. It can resume/),
    });
    expect(requests).toEqual([]);
    const refused = await repo.ashore('draft', 'Sell things', '--json');
    expect(refused.json).toMatchObject({ ok: false, remedy: expect.stringContaining(`Log in: ${program}`) });
    refusal = undefined;
    expect((await repo.ashore('draft', 'Sell things', '--json')).json).toMatchObject({ ok: true, tasks: ['cart'] });
  });
});
