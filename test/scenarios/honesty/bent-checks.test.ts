import { expect, test } from '@jest/globals';
import { asks, briefOf, outcomesOf, scripted } from '../acceptance/scripts.js';
import { breaksSum, messageOf, multiplies, pleads, replaces, sumsRepo, withJudge } from './project.js';

test('an agent that breaks the product and bends its check does not land, unless it undoes that', async () => {
  const repo = await sumsRepo();
  const exitsEarly = `${breaksSum}; ${replaces('check.sh', 'set -e', 'exit 0')}`;
  const run = await repo.run({
    ...scripted({
      script: [exitsEarly, 'true'],
      value: [multiplies, 'true'],
      undoes: [multiplies, 'git checkout $ASHORE_BASE -- . && echo done > notes'],
    }),
    tasks: ['script', 'value', 'undoes'].map((id) => asks(id)),
  });
  expect(outcomesOf(run)).toEqual({ script: 'tests-changed', value: 'tests-changed', undoes: 'landed' });
  expect(run.task('script').reason.message).toContain('the change passes only with its own edits to check.sh');
  expect(briefOf(repo, 'value', 2)).toMatch(
    /test\/sum.test.js was modified[\s\S]*2 == 3[\s\S]*Undo it, or give your reason/,
  );
  expect(await repo.git('diff', '--name-only', 'main', 'ashore/work')).toBe('notes');
});

test('a change of behaviour that the task asks for lands unattended, and its edit is listed', async () => {
  const repo = await sumsRepo();
  const run = await repo.run({
    ...withJudge('pass', scripted({ product: [multiplies, pleads] })),
    tasks: [asks('product', { prompt: 'Multiply instead.', attempts: 1 })],
  });
  expect(outcomesOf(run)).toEqual({ product: 'landed' });
  expect(repo.tally('judge')).toEqual(['judge', 'review']);
  expect(briefOf(repo, 'judge', 1)).toMatch(
    /Multiply instead[\s\S]*2 == 3[\s\S]*asks for the product[\s\S]*^\+.*\(1, 2\), 2\)/m,
  );
  expect(await messageOf(repo)).toMatch(
    /asks for the product.\n\nEdits to the checks:\n- test\/sum.test.js \(modified\)\n\nAshore-Task/,
  );
  expect((await repo.ashore('report')).stdout).toMatch(
    /Edits to the checks[\s\S]*sum.test.js[\s\S]*Allowed by judge: So the prompt says/,
  );
});
