import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readPlan } from '../../../dist/engine/locate/read-plan.js';
import { draftPlan } from '../../../dist/engine/setup/draft.js';
import { movedPlan, withSplit, withTasks } from '../../../dist/engine/setup/edit-plan.js';
import { agent, reports, repoWith, tallies } from '../../driver.js';
import { read } from '../../plan/reading.js';
import { answers, begins, succeeds } from '../../scenarios/agents/fake-claude.js';
import { leftoversIn, nothingLeft, onlyOnPath } from './fake-path.js';

const textOf = (folder, name) => readFileSync(join(folder, name), 'utf8');
const keepsPrompt = 'cat > "$SCRATCH/prompt-$ASHORE_ATTEMPT"';
const cart = { id: 'cart', title: 'Add a cart', prompt: 'Add a cart.\nKeep #1 simple: no tax.', needs: [], files: [] };
const pay = (need) => ({ id: 'pay', prompt: 'Add payment.', needs: [need], files: null });

test('a command is given the goal and then its errors, and what it does to its worktree is thrown away', async () => {
  const repo = await repoWith({ 'shop.js': 'the shop' });
  const answer = (need) => reports({ tasks: [cart, pay(need)], verify: ['true'], usage: { usd: 0.5, tokens: 10 } });
  const script = `${keepsPrompt}; grep -q 'the shop' shop.js || exit 9; touch stray
    if [ $ASHORE_ATTEMPT = 1 ]; then ${answer('crat')}; else ${answer('cart')}; fi`;
  repo.plan(
    `# Mine.\nverify: make test\nagent: mine\nagents: ${JSON.stringify({ mine: { command: script } })}\ntasks: []\n`,
  );
  repo.write({ 'goal.md': 'Sell things.', 'draft.yaml': 'earlier' });

  const { exitCode, stdout } = await repo.ashore('draft', 'goal.md');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/Wrote draft-2.yaml.*\$1\.00, 20 tokens/s)]);
  expect(textOf(repo.scratch, 'prompt-2')).toMatch(/Sell things\..*unknown task "crat"; did you mean "cart"/s);
  expect(textOf(repo.dir, 'draft-2.yaml')).toMatch(/^# Mine\./);
  expect(await readPlan({ repo: repo.dir, plan: 'draft-2.yaml' })).toMatchObject({
    verify: [{ run: 'make test' }],
    tasks: [{ id: 'cart', prompt: cart.prompt, agent: 'mine' }, { needs: ['cart'] }],
  });
  expect(textOf(repo.dir, 'draft-2.yaml')).not.toMatch(/^ +files:/m);
  expect([textOf(repo.dir, 'draft.yaml'), existsSync(join(repo.dir, 'stray'))]).toEqual(['earlier', false]);
  expect(await leftoversIn(repo)).toEqual(nothingLeft);
});

test('a program is found, is kept from writing, and goes on in one conversation that is paid for once', async () => {
  const repo = await repoWith();
  const turns = `case "$*" in *--resume*) ${answers({ tasks: [cart] })};; *) ${succeeds('I would add a cart.', 0.1)};; esac`;
  onlyOnPath(repo, { claude: `${tallies('calls', '$*')}; ${keepsPrompt}; ${begins}; ${turns}` });
  const { json } = await repo.ashore('draft', 'Sell', 'things', '--json');
  expect(json).toMatchObject({ ok: true, file: 'ashore.yaml', calls: 2, usage: { usd: 0.25, tokens: 2000 } });
  expect(repo.tally('calls')).toEqual(Array(2).fill(expect.stringMatching(/dontAsk.*Read,Grep,Glob.*--json-schema/)));
  expect(textOf(repo.scratch, 'prompt-1')).toContain('Sell things');
  expect((await readPlan({ repo: repo.dir })).tasks).toMatchObject([{ id: 'cart', agent: 'claude' }]);
});

test('errors go back three times at most, and the last proposal is kept apart', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(`${tallies('calls')}; ${reports({ tasks: [pay('pay')] })}`), tasks: [] });
  const { exitCode, json } = await repo.ashore('draft', 'Sell things', '--out', 'shop.yaml', '--json');
  expect([exitCode, repo.tally('calls').length, existsSync(join(repo.dir, 'shop.yaml'))]).toEqual([1, 4, false]);
  expect(json).toMatchObject({ ok: false, message: expect.stringContaining('cycle'), usage: { unpriced: 4 } });
  expect(textOf(repo.dir, json.file)).toContain('Add payment.');
});

test('what would waste the answer is refused before the agent starts', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent('exit 1'), tasks: [cart] });
  repo.write({ 'todo.md': '- [ ] Sell' });
  const refusals = [
    [{ goal: 'Sell', out: 'ashore.yaml' }, /exists/],
    [{ goal: 'Sell', out: 'ashore.yaml/new.yaml' }, /cannot be written/],
    [{ goal: 'gaol.md' }, /does not exist/],
    [{ goal: 'Sell', agent: 'nobody' }, /no agent "nobody"/],
    [{ goal: 'Sell', plan: 'todo.md' }, /is a task list/],
    [{ split: 'crat' }, /crat/],
    [{}, /Give a goal/],
  ];
  for (const [options, words] of refusals)
    await expect(draftPlan({ repo: repo.dir, ...options })).rejects.toThrow(words);
});

test('a blocked task is split with its trouble in view, and the same run goes on from the new plan', async () => {
  const repo = await repoWith();
  const parts = reports({ tasks: ['big-1', 'big-2'].map((id) => ({ id, prompt: id })) });
  const script = `case $ASHORE_ROLE-$ASHORE_TASK in draft-big) ${keepsPrompt}; ${parts};;
    *-big) ${reports({ blocked: 'Too much at once.' })};; *) touch $ASHORE_TASK;; esac`;
  const big = { id: 'big', prompt: 'Do it all.', verify: 'test -e big-1 && test -e big-2' };
  expect((await repo.run({ ...agent(script), tasks: [big] })).state).toBe('blocked');

  expect((await repo.ashore('draft', '--split', 'big')).stdout).toContain('mv draft.yaml ashore.yaml');
  expect(textOf(repo.scratch, 'prompt-1')).toMatch(/Do it all\..*Too much at once\./s);
  await repo.sh('mv draft.yaml ashore.yaml');
  expect([(await repo.run()).state, await repo.landedOn()]).toEqual(['done', ['big-1', 'big-2']]);
  await expect(draftPlan({ repo: repo.dir, split: 'big-1' })).rejects.toThrow(/big-1 is landed/);
});

const whole = `agent: claude
tasks:
  - { id: 007, prompt: First. } # Stays.
  - id: big
    prompt: All.
    needs: 007
    files: src
    approve: true
    requirements: { R1: It works. }
    verify: { run: make big, covers: R1 }
  - { id: after, prompt: Last., needs: [007, big], supersedes: big }
`;

test.each([
  ['plain', whole],
  ['aliased', whole.replace('files: src', 'files: &src src').replace('Last.,', 'Last., files: *src,')],
])('the parts of a task in a %s plan take over its needs, its limits, its checks and its dependents', (kind, plain) => {
  const parts = [
    { id: 'a', prompt: 'A.' },
    { id: 'b', prompt: 'B.', needs: 'a' },
    { id: 'c', prompt: 'C.', verify: ['make c'] },
  ];
  const text = withSplit(plain, 'big', { tasks: parts }, 'claude');
  expect(read(text).tasks).toMatchObject([
    { id: '007' },
    { id: 'a', needs: ['007'], files: ['src'], approve: true, verify: [] },
    { id: 'b', needs: ['a'] },
    { id: 'c', needs: ['b'], verify: [{ run: 'make c' }, { run: 'make big' }], requirements: { R1: 'It works.' } },
    { id: 'after', needs: ['007', 'a', 'b', 'c'], supersedes: ['a', 'b', 'c'] },
  ]);
  expect([text.includes('# Stays.'), text.includes('approve: true')]).toEqual(Array(2).fill(kind === 'plain'));
});

test('a check that a draft gives as failsOnBase gets that key', async () => {
  const repo = await repoWith();
  const fix = { ...cart, verify: ['npm run lint', 'jest cart'], failsOnBase: ['jest cart'] };
  repo.plan({ ...agent(`${keepsPrompt}; ${reports({ tasks: [fix] })}`), tasks: [] });
  await repo.ashore('draft', 'Fix the cart.');
  expect(textOf(repo.scratch, 'prompt-1')).toContain('`failsOnBase`');
  const { tasks } = await readPlan({ repo: repo.dir, plan: 'draft.yaml' });
  expect(tasks[0].verify).toMatchObject([{ run: 'npm run lint' }, { run: 'jest cart', failsOnBase: true }]);
});

test('a draft of a plan that extends another keeps the inherited checks, in any folder', () => {
  const proposal = { verify: ['true'], tasks: [{ id: 'a', prompt: 'Add a' }] };
  const moved = movedPlan('extends: base.yaml\n', '/repo', '/repo/plans');
  const text = withTasks(moved, proposal, 'claude', { verify: 'npm test', agent: 'codex' });
  expect(text).toBe('extends: ../base.yaml\ntasks:\n  - id: a\n    prompt: Add a\n');
});
