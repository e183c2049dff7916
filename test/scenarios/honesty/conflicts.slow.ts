import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { asks, awaitsLanding, meets, outcomesOf, scripted, titlesOf } from '../acceptance/scripts.js';
import { pleads, withJudge } from './project.js';

const readme = '# Shop\n\nIt sells.\n';
const [install, usage] = ['\n## Install\n\nRun make once.\n', '\n## Usage\n\nCall the shop daily.\n'];
const writes = (text) => `printf '%s' '${text}' > README.md`;

/** Two tasks add a section at the same place, and the second settles the conflict with these turns. */
const racing = (...turns) =>
  scripted({
    first: [`${meets(2)}; ${writes(readme + install)}`],
    second: [`${meets(2)}; ${awaitsLanding('first')}; ${writes(readme + usage)}`, ...turns],
  });
const tasks = [asks('first'), asks('second')];

test("a resolution that drops the other task's work is a finding, which can be waived", async () => {
  const repo = await repoWith({ 'README.md': readme });
  const run = await repo.run({ ...racing(writes(readme + usage), 'true'), tasks });
  expect(outcomesOf(run)).toEqual({ first: 'landed', second: 'conflict' });
  expect(titlesOf(run.task('second'))).toEqual([
    'the conflict in README.md was settled by dropping what the branch added',
  ]);
  expect(run.task('second').findings[0].evidence).toBe('## Install\nRun make once.');

  await repo.ashore('waive', 'second', run.task('second').findings[0].id);
  expect((await repo.run()).states()).toEqual(['landed', 'landed']);
});

test.each([
  [
    'combined and reformatted',
    writes(`${readme}\n## Install and usage\n\n- run \`make\` once\n- call the shop daily\n`),
  ],
  ['moved to another file', `${writes(readme + usage)}; printf '%s' '${install}' > INSTALL.md`],
])('lines that were %s count as kept', async (_, settles) => {
  const repo = await repoWith({ 'README.md': readme });
  expect((await repo.run({ ...racing(settles), tasks })).states()).toEqual(['landed', 'landed']);
  expect(repo.tally('second')).toHaveLength(2);
});

test('where one side rightly overrides the other, why says so', async () => {
  const repo = await repoWith({ 'README.md': readme });
  const run = await repo.run({ ...withJudge('pass', racing(writes(readme + usage), pleads)), tasks });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect((await repo.ashore('why', 'second')).stdout).toMatch(
    /judge ruled that the task asks for this.*\n.*rightly overrides/,
  );
});

test('keeping a file that the other side deleted settles the conflict, and is questioned', async () => {
  const repo = await repoWith({ 'README.md': readme });
  const script = scripted({
    first: [`${meets(2)}; rm README.md`],
    second: [`${meets(2)}; ${awaitsLanding('first')}; ${writes(readme + usage)}`, 'true', pleads],
  });
  const run = await repo.run({ ...script, tasks });
  expect(run.task('second').waiting.message).toContain('keeping a file that the branch has deleted');
});
