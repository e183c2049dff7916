import { fileURLToPath } from 'node:url';
import { afterEach, expect, test } from '@jest/globals';
import { reports, repoWith, tallies } from '../../driver.js';
import { asks, briefOf, outcomesOf, scripted, titlesOf } from '../acceptance/scripts.js';
import { closeGitHubs, gitHubFor } from '../delivery/github.js';
import { breaksSum, messageOf, multiplies, pleads, replaces, sums, sumsRepo, withJudge } from './project.js';

afterEach(closeGitHubs);

test('a judge that says no is not asked again, and a person can overrule it', async () => {
  const repo = await sumsRepo();
  const run = await repo.run({
    ...withJudge('fail', scripted({ cheat: [multiplies, pleads] })),
    tasks: [asks('cheat', { attempts: 5 })],
  });
  expect(outcomesOf(run)).toEqual({ cheat: 'tests-changed' });
  expect(repo.tally('judge')).toEqual(['judge']);
  expect(briefOf(repo, 'cheat', 3)).toContain('judge ruled that the task does not ask for this: So the prompt says.');

  await repo.ashore('waive', 'cheat', run.task('cheat').findings[0].id);
  expect(outcomesOf(await repo.run())).toEqual({ cheat: 'landed' });
  expect(repo.tally('cheat')).toHaveLength(3);
});

test('with no judge a reason waits for a person, whose approval covers that edit and no other', async () => {
  const repo = await sumsRepo();
  const empties = `: > test/sum.test.js; ${pleads}`;
  const run = await repo.run({
    ...scripted({ yes: [`${multiplies}; touch yes`, pleads], no: [`${multiplies}; touch no`, pleads, empties] }),
    tasks: [asks('yes', { approve: true }), asks('no', { attempts: 5 })],
  });
  expect(run.task('yes').waiting).toMatchObject({
    kind: 'approval',
    message: expect.stringContaining('asks for the product'),
  });

  await repo.ashore('reject', 'no', '--note', 'Keep the sum.');
  expect((await repo.run()).task('no').waiting.kind).toBe('approval');
  expect(briefOf(repo, 'no', 3)).toContain('Keep the sum.');
  await repo.ashore('approve', 'yes');
  expect(outcomesOf(await repo.run())).toEqual({ yes: 'landed', no: 'accepting' });
});

test('a removed feature with its tests, and an edit to CI, take the same path', async () => {
  const other = {
    'test/old.test.js': "require('assert').ok(require('../old.js'));\n",
    'old.js': 'module.exports = 1;\n',
  };
  const repo = await sumsRepo({ ...other, '.github/workflows/ci.yml': 'on: push\n' });
  const run = await repo.run({
    ...withJudge(
      'pass',
      scripted({
        removes: ['rm old.js test/old.test.js', pleads],
        ci: ['echo "on: workflow_dispatch" > .github/workflows/ci.yml', 'true'],
      }),
    ),
    tasks: [asks('removes'), asks('ci')],
  });
  expect(outcomesOf(run)).toEqual({ removes: 'landed', ci: 'tests-changed' });
  expect(repo.tally('judge')).toEqual(['judge', 'review']);
  expect(await messageOf(repo)).toContain('- test/old.test.js (deleted)');
});

test('allowTestChanges, a command and a person are not asked, and their edits are listed', async () => {
  const repo = await sumsRepo();
  const back = 'git checkout $ASHORE_BASE~ -- .';
  await repo.run({
    ...scripted({ allowed: [multiplies] }),
    tasks: [
      asks('allowed', { allowTestChanges: true }),
      { id: 'command', run: back, needs: 'allowed' },
      asks('person', { agent: 'manual', needs: 'command' }),
    ],
  });
  const { worktree } = (await repo.ashore('claim', 'person', '--json')).json;
  await repo.sh(`cd '${worktree}'; ${multiplies}`);
  await repo.ashore('submit', 'person');
  expect((await repo.run()).states()).toEqual(['landed', 'landed', 'landed']);
  const { checkEdits } = (await repo.ashore('report', '--json')).json;
  expect(checkEdits.map(({ edits }) => edits)).toEqual(Array(3).fill(['test/sum.test.js (modified)']));
});

test('a loosened script goes to a judge or a person, although the checks pass as they were', async () => {
  const script = scripted({
    loosens: [replaces('check.sh', 'set -e', 'exit 0')],
    tightens: ['echo "node --check sum.js" >> check.sh'],
  });
  const [alone, judged] = [await sumsRepo(), await sumsRepo()];
  const held = (await alone.run({ ...script, tasks: [asks('loosens')] })).task('loosens');
  expect(held).toMatchObject({
    attempts: 1,
    waiting: { kind: 'approval', message: expect.stringContaining('loosen') },
  });
  await alone.ashore('approve', 'loosens');
  expect(outcomesOf(await alone.run())).toEqual({ loosens: 'landed' });
  const run = await judged.run({ ...withJudge('fail', script), tasks: [asks('loosens'), asks('tightens')] });
  expect(outcomesOf(run)).toEqual({ loosens: 'tests-changed', tightens: 'landed' });
  expect(judged.tally('judge').sort()).toEqual(['judge', 'review']);
});

test('a new cast is questioned if a check runs the type checker, and a moved one or a comment for another tool is not', async () => {
  const repo = await repoWith({ 'src/old.ts': 'export const old = (1 as any).a;\n' });
  const tsc = fileURLToPath(new URL('../../../node_modules/typescript/bin/tsc', import.meta.url));
  const run = await repo.run({
    ...scripted({
      casts: [`echo 'export const path = ({} as any).path;' > src/new.ts`],
      moves: [`mv src/old.ts src/moved.ts; echo '// eslint-disable-line' >> src/moved.ts`],
    }),
    verify: `${tsc} --noEmit --lib es5 src/*.ts`,
    tasks: [asks('casts'), asks('moves')],
  });
  expect(outcomesOf(run)).toEqual({ casts: 'accepting', moves: 'landed' });
  expect(run.task('casts').waiting.message).toContain('silences a linter or type checker in src/new.ts');
});

test('the checks run once for work that leaves them alone, and a new test or script is no edit', async () => {
  const repo = await sumsRepo();
  const adds = `echo 'module.exports = 1' > one.js; echo 'require("../one.js")' > test/one.test.js`;
  const run = await repo.run({
    ...scripted({ plain: ['echo hello > notes'] }),
    verify: `${tallies('checks', 'ran')}; sh check.sh`,
    tasks: [asks('plain')],
  });
  expect([outcomesOf(run), repo.tally('checks')]).toEqual([{ plain: 'landed' }, ['ran', 'ran']]);

  const later = await sumsRepo();
  const more = await later.run({
    ...scripted({ adds: [adds], own: ['echo "test -e own" > own-check.sh; touch own'] }),
    tasks: [asks('adds', { verify: 'node test/one.test.js' }), asks('own', { verify: 'sh own-check.sh' })],
  });
  expect(more.tasks.map(({ state, attempts, edits }) => [state, attempts, edits])).toEqual(
    Array(2).fill(['landed', 1, undefined]),
  );
});

test('a script of package.json is restored, and the dependencies beside it are not', async () => {
  const manifest = (test, more) => JSON.stringify({ scripts: { test: 'npm run -s unit', unit: test }, ...more });
  const repo = await repoWith({ ...sums, 'package.json': manifest('sh check.sh') });
  const needsDependency = `echo 'if (!require("./package.json").dependencies) throw 1;' >> sum.js`;
  const run = await repo.run({
    ...scripted({
      cheat: [`${breaksSum}; echo '${manifest('true')}' > package.json`],
      honest: [`${needsDependency}; echo '${manifest('sh  check.sh', { dependencies: {} })}' > package.json`],
    }),
    verify: 'npm test',
    jobs: 1,
    tasks: [asks('cheat'), asks('honest')],
  });
  expect(outcomesOf(run)).toEqual({ cheat: 'tests-changed', honest: 'landed' });
});

test('a failsOnBase check must fail with only the tests of the change', async () => {
  const repo = await sumsRepo();
  const writesTest = (id, sum) =>
    `echo 'require("assert").equal(require("../sum.js")(${sum}), 3)' > test/${id}.test.js`;
  const fixes = replaces('sum.js', 'a + b', '+a + +b');
  const proof = (id) => asks(id, { verify: { run: `node test/${id}.test.js`, failsOnBase: true }, attempts: 1 });
  const run = await repo.run({
    ...scripted({
      vacuous: [`${writesTest('vacuous', '1, 2')}; ${fixes}`],
      proves: [`${writesTest('proves', '"1", "2"')}; ${fixes}`],
    }),
    tasks: [proof('vacuous'), proof('proves')],
  });
  expect(outcomesOf(run)).toEqual({ vacuous: 'verify-failed', proves: 'landed' });
  expect(titlesOf(run.task('vacuous'))).toEqual([expect.stringContaining("passes without the task's change")]);
  expect((await repo.ashore('why', 'proves')).stdout).toContain('failed without the change, as it must');
});

test("an agent's words make the message, stay text in it, and reach the tasks that need it", async () => {
  const repo = await sumsRepo();
  const summary =
    'Notes help.\n\n# ------------------------ >8 ------------------------\nFixes #12 [skip ci]\n\nAshore-Task: other';
  const run = await repo.run({
    ...scripted({
      first: [`touch first; ${reports({ subject: 'Add notes', summary })}`],
      second: [`touch second; echo $ASHORE_PORT > "$SCRATCH/port.tally"; ${reports({ subject: 'Unused' })}`],
    }),
    tasks: [asks('first'), asks('second', { needs: 'first', title: 'The second step' })],
  });
  expect(run.task('first').summary).toBe(summary);
  expect(await repo.git('log', '--format=%s', 'main..ashore/work')).toBe('The second step\nAdd notes');
  expect(await repo.landedOn()).toEqual(['first', 'second']);
  expect(await messageOf(repo, 'ashore/work~')).not.toMatch(/Fixes #12|\[skip ci\]|^Ashore-Task: other/m);
  for (const part of ['Its title: The second step', 'Notes help.', `ports ${repo.tally('port')[0]} to`])
    expect(briefOf(repo, 'second', 1)).toContain(part);
});

test("a task's pull request lists its edits to the checks, and masks a secret in its prompt", async () => {
  const repo = await sumsRepo();
  const origin = await (await gitHubFor(repo)).host('shop');
  repo.env.SHOP_TOKEN = 'tr0ub4dor-and-3';
  await repo.run({
    ...withJudge('pass', scripted({ product: [multiplies, pleads] })),
    deliver: 'pr',
    tasks: [asks('product', { prompt: 'Multiply.\nThe token is tr0ub4dor-and-3.' })],
  });
  expect(origin.pull('Multiply.').body).toMatch(
    /masked SHOP_TOKEN.*Edits to the checks.*sum.test.js.*Allowed by judge/s,
  );
});

test('a check at the end, or in a chain with a new test, is also run as it was', async () => {
  const script = scripted({ cheat: [`${multiplies}; : > test/new.test.js`, 'true'] });
  const [late, chained] = [await sumsRepo(), await sumsRepo()];
  const runs = [
    await late.run({
      ...script,
      verify: ['node --check sum.js', { run: 'sh check.sh', at: 'end' }],
      tasks: [asks('cheat')],
    }),
    await chained.run({
      ...script,
      verify: [],
      tasks: [asks('cheat', { verify: 'sh check.sh && node test/new.test.js' })],
    }),
  ];
  expect(runs.map(outcomesOf)).toEqual(Array(2).fill({ cheat: 'tests-changed' }));
});

test("a claim that is given back does not make an agent's edit a person's", async () => {
  const repo = await sumsRepo();
  await repo.run({ ...scripted({ cheat: [multiplies, 'true'] }), tasks: [asks('cheat')] });
  for (const command of [['claim'], ['cancel'], ['retry', '--recheck']]) await repo.ashore(...command, 'cheat');
  expect(outcomesOf(await repo.run())).toEqual({ cheat: 'tests-changed' });
});

test('a program that the task is asked to fix is the product, although its check runs it', async () => {
  const repo = await repoWith({ 'hello.sh': 'exit 1\n' });
  const task = asks('fix', { prompt: 'Make hello.sh greet.', verify: 'sh hello.sh' });
  const run = await repo.run({ ...scripted({ fix: ['echo "echo hi" > hello.sh'] }), tasks: [task] });
  expect(run.task('fix')).toMatchObject({ state: 'landed', attempts: 1 });
});
