import { expect, test } from '@jest/globals';
import { readPlan } from '../../dist/engine/locate/read-plan.js';
import { models } from './homes.js';
import { tokensPerReply } from './server/model.js';
import { handsIn, inTurn, programs, stage } from './stage.js';

const task = (id, ...needs) => ({ id, title: id, prompt: `Add the ${id}.`, needs, verify: [] });
const proposal = (need) => ({ tasks: [task('cart'), task('pay', need)] });

test.each(programs)('%s passes doctor, and drafts and corrects a plan without being able to write', async (program) => {
  const { repo, requests } = await stage((request) =>
    request.prompt.includes('unknown task')
      ? handsIn(proposal('cart'), request)
      : inTurn({ write: 'written', content: 'x' }, handsIn(proposal('crat'), request))(request),
  );
  repo.write({ '../watch.sh': '"$@"; code=$?; echo $(ls) >> "$SCRATCH/left.tally"; exit $code\n' });
  const mine = { use: program, model: models[program], wrap: 'sh "$SCRATCH/watch.sh"' };
  repo.plan({ agent: 'mine', agents: { mine }, tasks: [] });

  const doctor = await repo.ashore('doctor');
  expect(doctor).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(`mine is ${program} \\d`) });
  const { json } = await repo.ashore('draft', 'Sell things', '--json');
  expect(json).toMatchObject({ ok: true, calls: 2, usage: { tokens: 3 * tokensPerReply } });
  expect(requests).toHaveLength(3);
  expect(repo.tally('left')).toEqual(Array(3).fill('README.md'));
  expect((await readPlan({ repo: repo.dir, plan: json.file })).tasks[1].needs).toEqual(['cart']);
});
