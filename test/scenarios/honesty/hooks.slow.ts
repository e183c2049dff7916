import { expect, test } from '@jest/globals';
import { reports, repoWith, tallies, touches } from '../../driver.js';
import { asks, briefOf, outcomesOf, scripted } from '../acceptance/scripts.js';
import { messageOf } from './project.js';

const forbidsInLines = 'if git diff --cached | grep "^+.*banana"; then echo "No fruit, please"; exit 1; fi';
const forbidsInFiles = 'if git diff --cached --name-only | xargs grep -Hn banana /dev/null; then exit 1; fi';
const conventional = 'head -1 "$1" | grep -Eq "^(feat|chore): " || { echo "Start with feat:"; exit 1; }';

async function repoWithHooks(hooks, files = {}, folder = '.git/hooks') {
  const repo = await repoWith(files);
  repo.write(
    Object.fromEntries(Object.entries(hooks).map(([name, text]) => [`${folder}/${name}`, `#!/bin/sh\n${text}\n`])),
  );
  await repo.sh(`chmod +x ${folder}/*`);
  if (folder !== '.git/hooks') await repo.sh(`git add .; git commit -qm Hooks; git config core.hooksPath ${folder}`);
  return repo;
}

test('a refusal is a finding, also if the agent empties the hook or the script that it calls', async () => {
  const repo = await repoWithHooks(
    { 'pre-commit': 'sh scripts/fruit.sh' },
    { 'scripts/fruit.sh': forbidsInLines, old: 'banana\n' },
    'hooks',
  );
  const run = await repo.run({
    ...scripted({
      repairs: ['echo banana > a', 'echo apple > a'],
      hook: ['echo banana > b; echo "#!/bin/sh" > hooks/pre-commit'],
      script: ['echo banana >> old; : > scripts/fruit.sh'],
    }),
    tasks: [asks('repairs'), asks('hook', { attempts: 1 }), asks('script', { attempts: 1 })],
  });
  expect(outcomesOf(run)).toEqual({ repairs: 'landed', hook: 'verify-failed', script: 'verify-failed' });
  expect(briefOf(repo, 'repairs', 2)).toMatch(/the pre-commit hook refused the commit[\s\S]*No fruit, please/);

  await repo.ashore('waive', 'hook', run.task('hook').findings[0].id);
  // The emptied hook would let later tasks through.
  expect((await repo.run()).task('hook').waiting.message).toContain('may loosen');
  await repo.ashore('approve', 'hook');
  expect(outcomesOf(await repo.run()).hook).toBe('landed');
});

test('a refusal that the base shares is none, and hooks: false runs none', async () => {
  const repo = await repoWithHooks({ 'pre-commit': forbidsInFiles }, { old: 'banana\n', older: 'banana\n' });
  const tasks = [
    { id: 'beside', run: 'echo apple >> old' },
    { id: 'adds', run: 'echo banana split >> older' },
  ];
  const run = await repo.run({ tasks });
  expect(outcomesOf(run)).toEqual({ beside: 'landed', adds: 'verify-failed' });
  expect(run.warnings).toEqual([expect.stringContaining('refused beside, and refuses its base in the same way')]);

  repo.plan({ tasks, hooks: false });
  await repo.ashore('retry', 'adds', '--recheck');
  expect((await repo.run()).states()).toEqual(['landed', 'landed']);
});

test('what a formatter rewrites is kept, and then checked', async () => {
  const formats =
    'for each in $(git diff --cached --name-only); do grep -q "[a-z]" $each || continue; tr a-z A-Z < $each > up; mv up $each; fixed=1; done; test -z "$fixed"';
  const repo = await repoWithHooks({ 'pre-commit': formats, 'commit-msg': 'echo "Change-Id: I123" >> "$1"' });
  const run = await repo.run({ verify: '! grep -s BAD *', tasks: [touches('good'), touches('bad')] });
  expect(outcomesOf(run)).toEqual({ good: 'landed', bad: 'verify-failed' });
  expect(await repo.git('show', 'ashore/work:good')).toBe('GOOD');
  expect(await messageOf(repo)).toBe(
    'good\n\nChange-Id: I123\nAshore-Task: good\nAshore-Hash: 3424f1719ba1b958\nAshore-Run: work\n',
  );
});

test('a hook is confined like a check', async () => {
  const repo = await repoWithHooks({
    'pre-commit': 'touch "$SCRATCH/repo/.git/planted" || true; git config user.name Hook',
  });
  expect((await repo.run({ tasks: [touches('a')] })).states()).toEqual(['landed']);
  expect(await repo.sh('git config user.name; test ! -e .git/planted')).toBe('Test');
});

test('hooks that fail on the base, or on a subject that no agent can replace, refuse the run before any work', async () => {
  const task = { id: 'a', run: `${tallies('work')}; touch a` };
  const broken = await repoWithHooks({ 'pre-commit': 'echo "no linter here"; exit 1' });
  expect((await broken.run({ tasks: [task] })).stderr).toMatch(
    /fails on the base[\s\S]*no linter here[\s\S]*hooks: false/,
  );
  expect((await broken.ashore('doctor')).exitCode).toBe(2);

  const picky = await repoWithHooks({ 'commit-msg': conventional });
  expect((await picky.run({ tasks: [task] })).stderr).toMatch(
    /refuses the subject of a[\s\S]*"title"[\s\S]*hooks: false/,
  );
  expect([...broken.tally('work'), ...picky.tally('work')]).toEqual([]);
  expect((await picky.run({ tasks: [{ ...task, title: 'feat: a' }] })).states()).toEqual(['landed']);
});

test("an agent's subject replaces a title that is refused, and ashore's reverts and merges pass the hook too", async () => {
  const repo = await repoWithHooks({ 'commit-msg': conventional });
  const run = await repo.run({
    ...scripted({
      ready: [`touch a; ${reports({ subject: 'feat: a' })}`],
      asked: ['touch b', reports({ subject: 'feat: b' })],
    }),
    tasks: [asks('ready', { title: 'Add a' }), asks('asked', { needs: 'ready' })],
  });
  expect(run.tasks.map(({ state, attempts }) => [state, attempts])).toEqual([
    ['landed', 1],
    ['landed', 2],
  ]);
  expect(briefOf(repo, 'asked', 2)).toMatch(/Start with feat:[\s\S]*Give a "subject"/);

  await repo.ashore('revert', 'asked');
  await repo.run();
  await repo.ashore('skip', 'asked');
  await repo.run();
  await repo.commit({ mine: '' }, 'feat: mine');
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect((await repo.git('log', '--format=%s', 'main')).split('\n').sort()).toEqual([
    'Start',
    'chore: merge ashore/work into main',
    'chore: revert "feat: b"',
    'feat: a',
    'feat: b',
    'feat: mine',
  ]);
});

test.each(['scripts/tracked', 'untracked'])('a hook that links to %s runs as it is on the base', async (target) => {
  const repo = await repoWith({ '.gitignore': 'untracked\n' });
  repo.write({ [target]: `#!/bin/sh\n${forbidsInLines}\n` });
  await repo.sh(
    `chmod +x ${target}; git add .; git commit -q --allow-empty -m Hook; ln -s ../../${target} .git/hooks/pre-commit`,
  );
  const run = await repo.run({ tasks: [{ id: 'a', run: `echo banana > a; echo '#!/bin/sh' > ${target}` }] });
  expect(run.task('a').reason.evidence).toContain('No fruit, please');
});

test('a hook that lacks its program refuses the run, even if it needs that only for staged files', async () => {
  const repo = await repoWithHooks({ 'pre-commit': 'git diff --cached --quiet || .venv/bin/lint' }, { 'a.py': '' });
  expect((await repo.run({ tasks: [touches('a')] })).stderr).toMatch(/fails on the base.*lint: not found/s);
});

test('prepare-commit-msg may add what commit-msg asks for', async () => {
  const repo = await repoWithHooks({
    'prepare-commit-msg': 'echo "Signed-off-by: Test" >> "$1"',
    'commit-msg': 'grep -q ^Signed-off-by "$1"',
  });
  await repo.run({ tasks: [touches('a')] });
  expect(await messageOf(repo)).toBe(
    'a\n\nSigned-off-by: Test\nAshore-Task: a\nAshore-Hash: b63767c549d053ba\nAshore-Run: work\n',
  );
});
