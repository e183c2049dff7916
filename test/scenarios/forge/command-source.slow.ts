import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { cli, reports, repoWith, until, waitsAt } from '../../driver.js';
import { obedient } from './team.js';

const example = (name) => fileURLToPath(new URL(`../../../examples/${name}`, import.meta.url));

const entry = (id, script = `echo ${id} > ${id}`, more = {}) => ({ id, prompt: `Do ${id}.\nRun: ${script}`, ...more });

/** A repository whose source prints what `lists` was last given, and whose reports are kept. */
async function tracked() {
  const repo = await repoWith({ '.gitignore': 'ashore.yaml\n' });
  const source = { command: 'sh "$SCRATCH/list"', report: 'cat >> "$SCRATCH/reports.tally"' };
  repo.defaults = { ...obedient, verify: 'true', source };
  repo.plan({});
  const answers = (script) => writeFileSync(join(repo.scratch, 'list'), script);
  const printing = (reply) => `cat <<'END'\n${JSON.stringify(reply)}\nEND\n`;
  const heard = (task) =>
    repo
      .tally('reports')
      .map(JSON.parse)
      .filter((line) => line.task === task);
  return { repo, answers, printing, heard, lists: (...tasks) => answers(printing({ tasks })) };
}

test('a source gives words and dependencies and nothing else, and hears of each event once', async () => {
  const { repo, lists, heard } = await tracked();
  const asking = `grep -q '^The answer' "$SCRATCH/tax.prompt" && cp cart tax || ${reports({ question: 'Which rate?' })}`;
  const smuggled = { run: 'touch "$SCRATCH/smuggled"', verify: 'touch "$SCRATCH/smuggled"', agent: 'claude' };
  lists(
    entry('tax', asking, { needs: ['cart'] }),
    entry('cart', undefined, smuggled),
    entry('late', 'true', { needs: 'other' }),
  );
  const run = await repo.run();
  expect([run.exitCode, run.task('cart').state, run.task('tax').waiting.kind]).toEqual([3, 'landed', 'question']);
  expect(run.warnings.join('\n')).toMatch(
    /Ignored: run, verify, agent[\s\S]*late has not started: it depends on other/,
  );
  await repo.sh('test ! -e "$SCRATCH/smuggled"');

  await repo.ashore('answer', 'tax', 'The usual one.');
  await repo.run();
  await repo.ashore('finish', '--landed');
  expect(heard('tax').at(-1).event).toBe('delivered');
  await repo.run();
  expect(heard('tax').map(({ event }) => event)).toEqual(['started', 'waiting', 'landed', 'delivered']);
  expect(heard('tax')[1]).toMatchObject({ run: 'work', kind: 'question', message: 'Which rate?' });

  // The next run finds the same entries done.
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect([(await repo.run()).states(), repo.tally('paid')]).toEqual([
    ['landed', 'landed'],
    ['cart', 'tax', 'tax'],
  ]);
});

test('a source hears of a delivery from the finish that archives the run', async () => {
  const { repo, lists, heard } = await tracked();
  lists(entry('cart'));
  await repo.run();
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect(heard('cart').map(({ event }) => event)).toEqual(['started', 'landed', 'delivered']);
});

test('only a whole reply cancels a task, and only if the next one agrees', async () => {
  const { repo, lists, answers, printing } = await tracked();
  const asking = entry('tax', reports({ question: 'Which rate?' }));
  lists(asking);
  await repo.run();
  const replies = {
    'failed (exit 7): no network': 'echo no network >&2; exit 7',
    'did not print one JSON object': `echo '{"tasks": ['`,
    'must print {"tasks"': printing([]),
    '"pageInfo" beside': printing({ tasks: [], pageInfo: { hasNextPage: true } }),
    'tasks[0].id': printing({ tasks: [{ id: 'a b', prompt: 'x' }] }),
    '': `if rm "$SCRATCH/once" 2>&-; then ${printing({ tasks: [] })} else ${printing({ tasks: [asking] })} fi`,
  };
  writeFileSync(join(repo.scratch, 'once'), '');
  for (const [warning, script] of Object.entries(replies)) {
    answers(script);
    const [{ exitCode }, status] = [await repo.ashore('run'), await repo.status()];
    expect([status.task('tax').waiting.kind, status.warnings.join()]).toEqual([
      'question',
      expect.stringContaining(warning),
    ]);
    expect(exitCode).toBe(/could not be read/.test(status.warnings.join()) ? 2 : 3);
  }
  lists();
  const run = await repo.run();
  expect([run.exitCode, run.task('tax').reason.kind, run.task('tax').source]).toEqual([
    0,
    'cancelled',
    { withdrawn: 'its source no longer lists it' },
  ]);
  expect((await repo.ashore('retry', 'tax')).stderr).toContain('is not retried');

  // Other words are a new try, also for a task that is blocked.
  lists(entry('tax', reports({ blocked: 'No rate is given.' })));
  expect((await repo.run()).task('tax').reason.kind).toBe('gave-up');
  lists(entry('tax'));
  expect((await repo.run()).states()).toEqual(['landed']);
});

test('a task that its source has cancelled does not make a waiting run exit as blocked', async () => {
  const { repo, lists } = await tracked();
  const asks = (id) => entry(id, reports({ question: 'Which rate?' }));
  lists(asks('tax'), asks('duty'));
  await repo.run();
  lists(asks('tax'));
  const run = await repo.run();
  expect([run.task('duty').reason.kind, run.state]).toEqual(['cancelled', 'waiting']);
  expect([run.exitCode, (await repo.ashore('wait')).exitCode]).toEqual([3, 3]);
});

test('--watch with a source needs a budget for a built-in agent, and a source needs an agent', async () => {
  const { repo, lists } = await tracked();
  lists();
  await repo.sh(`mkdir ../bin; printf '#!/bin/sh\\nexit 1\\n' > ../bin/claude; chmod +x ../bin/claude`);
  repo.env.PATH = `${repo.scratch}/bin:${repo.env.PATH}`;
  repo.plan({ agent: 'claude', sandbox: 'off', budget: { task: 5 } });
  expect(await repo.ashore('run', '--watch')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no budget'),
  });
  repo.plan({ agent: 'claude', sandbox: 'off', verify: [] });
  expect((await repo.ashore('run')).stderr).toContain("Nothing would check or review the agent's work");
  repo.plan({ agent: undefined });
  expect((await repo.ashore('run')).stderr).toContain('No agent is named for the tasks of the source');
});

test('the example for Linear reads every page, comments once on each event, and completes the issue', async () => {
  const issue = (identifier, ...blockers) => ({
    ...{ identifier, title: `Do ${identifier}`, description: `Run: echo done > ${identifier}` },
    inverseRelations: {
      nodes: blockers.map(([id, type]) => ({ type: 'blocks', issue: { identifier: id, state: { type } } })),
    },
  });
  const pages = [[issue('ENG-2', ['ENG-1', 'started'], ['ENG-0', 'completed'])], [issue('ENG-1')]];
  const [comments, completed] = [[], []];
  const answers = {
    Listing: ({ after = 0 }) => ({
      issues: { nodes: pages[after], pageInfo: { hasNextPage: !after, endCursor: '1' } },
    }),
    Standing: ({ id, key }) => ({
      issue: {
        id,
        comments: { nodes: comments.filter(({ body }) => body.includes(key)) },
        team: { states: { nodes: [{ id: 'done' }] } },
      },
    }),
    Comment: ({ input }) => comments.push(input),
    Update: ({ id }) => completed.push(id),
  };
  const server = createServer(async (request, response) => {
    const { query, variables } = await json(request);
    response.end(JSON.stringify({ data: answers[/ (\w+)\(/.exec(query)[1]](variables) }));
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { repo } = await tracked();
  Object.assign(repo.env, { LINEAR_API_URL: `http://127.0.0.1:${server.address().port}`, LINEAR_API_KEY: 'made-up' });
  const script = `'${process.execPath}' '${example('linear-source.js')}'`;
  const run = await repo.run({ source: { command: `${script} list`, report: `${script} report` } });
  expect([run.task('ENG-2').needs, await repo.landedOn()]).toEqual([['ENG-1'], ['ENG-1', 'ENG-2']]);
  await repo.ashore('finish', '--landed');
  await repo.run();
  const key = /\((\w+)\)/.exec(comments[0].body)[1];
  await repo.sh(`echo '{"event": "started", "task": "ENG-1", "key": "${key}"}' | ${script} report`);
  server.close();
  expect([comments.length, completed.sort()]).toEqual([6, ['ENG-1', 'ENG-2']]);
});

const hasSystemd = !(await execa('systemd-analyze', ['--version'], { reject: false })).failed;

(hasSystemd ? test : test.skip)('systemd accepts the example unit', async () => {
  const { stdout, stderr, exitCode } = await execa('systemd-analyze', ['verify', example('ashore.service')], {
    reject: false,
  });
  expect([exitCode, stdout + stderr]).toEqual([0, '']);
});

test("the example unit's engine is adopted after a crash, and stops cleanly", async () => {
  const unit = Object.fromEntries(
    [...readFileSync(example('ashore.service'), 'utf8').matchAll(/^(\w+)=(.*)$/gm)].map((line) => line.slice(1)),
  );
  const { repo, lists } = await tracked();
  repo.plan({ poll: '0.2s' });
  mkdirSync(join(repo.scratch, 'bin'));
  symlinkSync(cli, join(repo.scratch, 'bin/ashore'));
  const [program, ...args] = unit.ExecStart.split(' ');
  const start = () =>
    repo.exec(program, args, { env: { PATH: `${repo.scratch}/bin:${repo.env.PATH}` }, reject: false });
  lists();
  const crashing = start();
  await until(async () => (await repo.status()).state === 'running');
  lists(entry('cart', `${waitsAt('agent')}; echo cart > cart`));
  await repo.reached('agent');
  expect(unit.KillMode).toBe('process');
  await repo.kill(crashing);

  const restarted = start();
  repo.open('agent');
  await until(async () => (await repo.status()).task('cart').state === 'landed');
  restarted.kill(unit.KillSignal);
  expect([String((await restarted).exitCode), repo.tally('paid')]).toEqual([unit.SuccessExitStatus, ['cart']]);
  await until(() => repo.processes().length === 0);
});
