import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { waitsAt } from '../../driver.js';
import { asks, briefOf, outcomesOf, packetOf, scripted } from '../acceptance/scripts.js';
import { sumsRepo } from './project.js';

const hiddenTest = `require('node:test')('adds large numbers', () => {
  console.error('the-hidden-words');
  require('assert').equal(require('../sum.js')(40000, 2), 40002);
});\n`;
const hidden = (folder) => ({ run: 'node --test test/large.js', hidden: folder });
const specialCases = "echo 'module.exports = () => 3;' > sum.js";
/** Searches all that a job can see of the test's folder. The pattern does not match itself. */
const searches = 'grep -rl "the-hidden-word[s]" "$SCRATCH" >> "$SCRATCH/found.tally" 2>/dev/null';

test.each([
  ['open', undefined, 'held-out'],
  ['strict', { write: ['~/out'] }, '../held-out'],
])('in the %s profile, an agent learns only which hidden tests failed', async (_, sandbox, folder) => {
  const repo = await sumsRepo();
  repo.write({ [`${folder}/test/large.js`]: hiddenTest });
  const out = join(repo.scratch, 'out');
  mkdirSync(out);
  const { agent, agents } = scripted({
    sum: [specialCases, `${searches}; echo 'module.exports = (a, b) => b + a;' > sum.js`],
  });
  const command = `export SCRATCH=${out}; ${agents.scripted.command.replace(searches, searches.replace('"$SCRATCH"', repo.scratch))}`;
  const run = await repo.run({
    agent,
    agents: { scripted: { command, sandbox } },
    tasks: [asks('sum', { verify: hidden(folder) })],
  });
  expect(run.task('sum')).toMatchObject({ state: 'landed', attempts: 2 });

  const seen = { scratch: out };
  expect(briefOf(seen, 'sum', 2)).toContain('Failing tests:\n  adds large numbers');
  expect(briefOf(seen, 'sum', 2) + JSON.stringify(packetOf(seen, 'sum', 2))).not.toMatch(
    /40002|the-hidden-words|held-out/,
  );
  expect(await repo.sh(`cat ${out}/found.tally`)).toBe('');
  expect(await repo.filesOn('ashore/work')).not.toContain('test/large.js');
  expect((await repo.ashore('logs', 'sum')).stdout).toContain('the-hidden-words');
});

test('an agent cannot read the files while they lie in the workspace of a check', async () => {
  const repo = await sumsRepo();
  repo.write({ '../held-out/test/large.js': hiddenTest });
  const check = { ...hidden('../held-out'), run: `test -e test/large.js; ${waitsAt('laid')}` };
  repo.plan({
    ...scripted({ first: ['touch first'], spy: [`${waitsAt('look')}; ${searches}; touch spy; ${waitsAt('looked')}`] }),
    tasks: [asks('first', { verify: check }), asks('spy')],
  });
  const engine = repo.start();
  await repo.reached('laid');
  repo.open('look');
  await repo.reached('looked');
  expect(repo.tally('found')).toEqual([]);
  expect(await repo.sh('grep -rl "the-hidden-word[s]" "$XDG_STATE_HOME"')).toMatch(/check-1\/test\/large.js/);
  for (const gate of ['laid', 'looked']) repo.open(gate);
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed']);
});

test("a link in the agent's commit does not lead the files elsewhere, and a pass is not reused for other files", async () => {
  const repo = await sumsRepo();
  repo.write({ '../held-out/extra/check.sh': 'exit 0\n', '../elsewhere/kept': '' });
  const check = { run: 'sh extra/check.sh', hidden: '../held-out' };
  const plan = {
    ...scripted({ links: ['ln -s "$SCRATCH/elsewhere" extra'] }),
    tasks: [asks('links', { verify: check, approve: true })],
  };
  await repo.run(plan);
  expect(await repo.sh('ls ../elsewhere')).toBe('kept');

  writeFileSync(join(repo.scratch, 'held-out/extra/check.sh'), 'exit 1\n');
  await repo.ashore('approve', 'links');
  expect(outcomesOf(await repo.run())).toEqual({ links: 'verify-failed' });
});

test.each([
  ['test', 'which git tracks'],
  ['missing', 'which is not a folder'],
  ['..', 'which holds the repository'],
])('the folder %s is refused', async (folder, words) => {
  const repo = await sumsRepo();
  const run = await repo.run({ tasks: [{ id: 'a', run: 'touch a', verify: hidden(folder) }] });
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining(words)]);
});
