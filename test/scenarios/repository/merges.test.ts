import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { meets } from '../acceptance/scripts.js';
import { appendAtOnce } from './fixtures.js';

test('attributes that only the checkout has do not settle a conflict', async () => {
  const repo = await repoWith({ notes: 'start\n' });
  await repo.git('switch', '-qc', 'topic');
  await repo.commit({ '.gitattributes': 'notes merge=union\n' });
  expect((await appendAtOnce(repo, 'notes')).states().sort()).toEqual(['blocked', 'landed']);
});

test("the branch's attributes hold when the checkout lacks them, in a landing and in finish", async () => {
  const repo = await repoWith({ 'docs/notes': 'start\n', 'docs/.gitattributes': 'notes merge=union\n' });
  await repo.sh('git switch -qc topic; git rm -q docs/.gitattributes; git commit -qm Remove');
  expect((await appendAtOnce(repo, 'docs/notes')).states()).toEqual(['landed', 'landed']);
  await repo.sh('git switch -q main; echo mine >> docs/notes; git commit -qam Mine; git switch -q topic');
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect(await repo.sh('git show main:docs/notes | sort')).toBe('a\nb\nmine\nstart');
});

test('a merge driver that is a script in the repository runs outside the checkout', async () => {
  const driver = 'touch litter; git merge-file --union "$@"';
  const repo = await repoWith({ notes: 'start\n', '.gitattributes': 'notes merge=own\n', 'bin/merge.sh': driver });
  await repo.git('config', 'merge.own.driver', 'sh bin/merge.sh %A %O %B');
  const run = await appendAtOnce(repo, 'notes');
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.sh('git show ashore/work:notes | sort')).toBe('a\nb\nstart');
  expect(await repo.git('status', '--porcelain')).toBe('?? ashore.yaml');
  expect(await repo.filesOn(run.branch)).not.toContain('litter');
});

test("a filter or a merge driver runs the user's version of its script, and not a task's", async () => {
  const scripts = {
    'bin/upper.sh': 'tr a-z A-Z',
    'bin/named.sh': 'echo "$1"',
    'bin/merge.sh': 'git merge-file --union "$@"',
  };
  const attributes = 'notes merge=own\n*.up filter=upper\n*.name filter=named\n';
  const repo = await repoWith({ ...scripts, notes: 'start\n', '.gitattributes': attributes });
  await repo.git('config', 'filter.upper.clean', '. ./bin/upper.sh');
  await repo.git('config', 'filter.named.clean', 'sh bin/named.sh %f');
  await repo.git('config', 'filter.named.smudge', 'sh "$(git rev-parse --show-toplevel)/bin/named.sh" %f');
  await repo.git('config', 'merge.own.driver', 'sh bin/merge.sh %A %O %B');
  const edits = `for each in bin/*; do echo '; : > "$SCRATCH/ran-'\${each#bin/}'"' >> $each; done; echo a | tee a.up a.name`;
  const appends = (id) => ({ id, needs: 'edits', run: `${meets(2)}; echo ${id} >> notes` });
  const run = await repo.run({ tasks: [{ id: 'edits', run: edits }, appends('a'), appends('b')] });
  expect(await repo.sh('ls "$SCRATCH" | grep ^ran- || true')).toBe('');
  expect(run.tasks.map(({ state, attempts }) => [state, attempts])).toEqual(Array(3).fill(['landed', 1]));
  expect(await repo.git('show', 'ashore/work:a.up', 'ashore/work:a.name')).toBe('A\na.name');
});
