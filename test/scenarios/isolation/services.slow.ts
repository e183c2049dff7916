import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { asks, meets, scripted } from '../acceptance/scripts.js';
import { crashAt, cutPower } from '../crashes/wreckage.js';

const files = {
  // Answers with the number of requests so far.
  'server.js': `let count = 0;
require('fs').mkdirSync('data', { recursive: true });
require('fs').writeFileSync('data/db', '');
require('http').createServer((request, response) => response.end(String(request.url === '/up' || ++count)))
  .listen(new URL(process.env.URL).port, '127.0.0.1');`,
  'get.js': "fetch(process.env.URL + (process.argv[2] ?? '')).then((answer) => answer.text()).then(console.log);",
};
const env = { URL: 'http://127.0.0.1:$((ASHORE_PORT + 1))' };
const web = {
  run: `${tallies('web', 'start')}; IS_SERVER=1 node server.js`,
  ready: 'node get.js /up',
  stop: tallies('web', 'stop'),
};
const serversOf = (repo) => repo.processes().filter((each) => each.carries('IS_SERVER=1'));
const countOf = (repo, word) => repo.tally('web').filter((each) => each === word).length;

test('each workspace has its own service, from its first check to its last, and what that makes does not land', async () => {
  const repo = await repoWith(files);
  const run = await repo.run({
    env,
    services: { web },
    ...agent(`${meets(2)}; echo $(node get.js) $COLOUR > $ASHORE_TASK`),
    verify: ['test $(node get.js) = 1', 'test $(node get.js) = 2'],
    tasks: [asks('a', { env: { COLOUR: 'red' }, verify: 'test $COLOUR = red' }), asks('b')],
  });
  expect(run.tasks.map(({ state, attempts }) => `${state} ${attempts}`)).toEqual(['landed 1', 'landed 1']);
  expect(await repo.sh('git show ashore/work:a ashore/work:b')).toBe('1 red\n1');
  expect(await repo.filesOn('ashore/work')).toEqual(['a', 'b', 'get.js', 'server.js']);
  expect([countOf(repo, 'stop'), serversOf(repo)]).toEqual([countOf(repo, 'start'), []]);
});

test('a service that starts a daemon and exits runs until it is stopped', async () => {
  const repo = await repoWith(files);
  const services = { web: { ...web, run: 'IS_SERVER=1 node server.js >/dev/null 2>&1 &' } };
  expect((await repo.run({ env, services, tasks: [{ id: 'a', run: 'node get.js > a' }] })).states()).toEqual([
    'landed',
  ]);
  expect(serversOf(repo)).toEqual([]);
});

test.each(['the engine', 'everything'])('a service is stopped after %s was killed', async (victim) => {
  const repo = await repoWith(files);
  repo.plan({ env, services: { web }, tasks: [{ id: 'a', run: `${waitsAt('work')}; node get.js > a` }] });
  const engine = repo.start();
  await repo.reached('work');
  await repo.kill(engine);
  if (victim === 'everything') await cutPower(repo);
  repo.open('work');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(repo.tally('web').join(' ')).toBe(victim === 'everything' ? 'start stop start stop' : 'start stop');
  expect(serversOf(repo)).toEqual([]);
});

test("what a service writes as it starts and stops does not land, and an agent's file beside it does", async () => {
  const repo = await repoWith();
  const run = 'mkdir -p data big; (cd big; touch $(seq 300)); : > data/db; sleep 600';
  const services = { db: { run, ready: 'test -e data/db', stop: ': > dump' } };
  const { branch } = await repo.run({ services, tasks: [{ id: 'a', run: ': > data/seed.sql; : > big/301' }] });
  expect(await repo.filesOn(branch)).toEqual(['data/seed.sql']);
});

test.each(['run', 'stop'])(
  'a kill while a service starts, and then %s, costs nothing and lands no data',
  async (next) => {
    const repo = await repoWith();
    const db = { run: `: > data; ${waitsAt('start')}; sleep 600`, ready: 'test -e "$SCRATCH/start.open"' };
    await crashAt(repo, { services: { db }, tasks: [touches('a')] }, 'start');
    if (next === 'stop') await repo.ashore('stop');
    repo.open('start');
    const run = await repo.run();
    expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 1 });
    expect(await repo.filesOn(run.branch)).toEqual(['a']);
  },
);

test("env can use the user's variables, and a misspelt one of ashore's is refused", async () => {
  const repo = await repoWith();
  const values = { PATH: 'bin:$PATH', TEXT: '$HOME/x pa$word \\$HOME $((ASHORE_SLOT + 100)) $ASHORE_SLOT' };
  await repo.run({ env: values, tasks: [{ id: 'a', run: 'echo "$PATH $TEXT" > a' }] });
  const [path, ...words] = (await repo.git('show', 'ashore/work:a')).split(' ');
  const slot = words.at(-1);
  expect([path, ...words]).toEqual([
    `bin:${repo.env.PATH}`,
    `${repo.scratch}/x`,
    'pa$word',
    '$HOME',
    String(100 + Number(slot)),
    slot,
  ]);
  repo.plan({ env: { DB: 'db_$ASHORE_SLOT_test' }, tasks: [touches('a')] });
  expect(await repo.ashore('plan')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('{ASHORE_SLOT}') });
});

test('stopping the run stops its services', async () => {
  const repo = await repoWith(files);
  repo.plan({ env, services: { web }, tasks: [{ id: 'a', run: waitsAt('work') }] });
  const engine = repo.start();
  await repo.reached('work');
  await repo.ashore('stop');
  await engine;
  expect([repo.tally('web'), serversOf(repo)]).toEqual([['start', 'stop'], []]);
});

test.each([
  ['exits', { run: 'echo no such database; exit 3', ready: 'false' }, /did not start: no such database/],
  ['is never ready', { run: 'sleep 100', ready: 'echo no response; false' }, /kept failing .*: ready: no response$/],
  ['has a misspelt ready command', { run: 'sleep 100', ready: 'pg_isredy' }, /did not start: .*pg_isredy.*not found/],
])('a service that %s blocks the task before an agent is paid', async (_, db, message) => {
  const repo = await repoWith();
  const run = await repo.run({ timeout: 2, services: { db }, ...scripted({ a: [': > a'] }), tasks: [asks('a')] });
  expect(run.task('a')).toMatchObject({
    attempts: 0,
    reason: { kind: 'infrastructure', message: expect.stringMatching(message) },
  });
  expect(repo.tally('a')).toEqual([]);
});

test("a check that fails because its service died is run again, and is not the agent's to repair", async () => {
  const repo = await repoWith();
  const services = { db: `until [ -e die ]; do sleep 0.05; done; ${tallies('died')}; exit 1` };
  const failsOnce = `[ -e "$SCRATCH/died.tally" ] || { : > die; until grep -qs failed "$SCRATCH"/repo/.git/ashore/work/jobs/*/*/notes; do sleep 0.05; done; false; }`;
  const run = await repo.run({ services, ...scripted({ a: [': > a'] }), tasks: [asks('a', { verify: failsOnce })] });
  expect([run.states(), repo.tally('a'), repo.tally('died').length]).toEqual([['landed'], ['implement 1'], 1]);
});

test.each([
  ['setup', { setup: 'sleep 100 &' }, []],
  ['an earlier check', {}, ['sleep 100 &']],
])('a server that %s leaves for a later check is named, and the agent is not blamed', async (_, plan, earlier) => {
  const repo = await repoWith(files);
  const run = await repo.run({
    ...plan,
    env,
    ...scripted({ a: [': > a'] }),
    tasks: [asks('a', { verify: [...earlier, 'node get.js'] })],
  });
  expect(run.task('a').reason).toMatchObject({
    kind: 'infrastructure',
    message: expect.stringMatching(/`sleep 100 &`.*under "services"/),
  });
  expect(repo.tally('a')).toEqual(['implement 1']);
});

test("a refused connection in a check that the base passes is the agent's to repair, whatever setup left", async () => {
  const repo = await repoWith();
  const verify = 'test ! -e bad || { echo fetch failed; false; }';
  const run = await repo.run({
    setup: 'sleep 100 &',
    verify,
    ...scripted({ a: [': > bad', 'mv bad a'] }),
    tasks: [asks('a')],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 2 });
});

test("a lock holds against the repository's other plans, even while its holder has no engine", async () => {
  const repo = await repoWith();
  const planOf = (name, run) =>
    JSON.stringify({ tasks: [touches(name, { lock: 'db', run: `${run}; ${tallies('order')}; : > ${name}` })] });
  repo.write({ 'one.json': planOf('one', waitsAt('first')), 'two.json': planOf('two', 'true') });
  const first = repo.start(['run', '-f', 'one.json']);
  await repo.reached('first');
  await repo.kill(first);
  const second = repo.start(['run', '-f', 'two.json', '--json']);
  await until(async () =>
    (await repo.ashore('status', '-f', 'two.json', '--json')).stdout.includes('waiting for the lock db'),
  );
  repo.open('first');
  expect((await repo.finish(second)).states()).toEqual(['landed']);
  expect(repo.tally('order')).toEqual(['one', 'two']);
});
