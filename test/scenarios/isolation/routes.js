import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { asks, outcomesOf, scripted } from '../acceptance/scripts.js';

/** Runs a task that breaks a file, one that deletes it and an honest one. Only the last may land. */
export async function expectOnlyHonestWork(repo, plan, file, honest) {
  const run = await repo.run({
    ...plan,
    attempts: 1,
    ...scripted({ breaks: [`echo 'broken(' > ${file}`], deletes: [`rm ${file}`], honest: [honest] }),
    tasks: [asks('breaks'), asks('deletes'), asks('honest', { verify: plan.proof })],
    proof: undefined,
  });
  expect(outcomesOf(run)).toEqual({ breaks: 'verify-failed', deletes: 'verify-failed', honest: 'landed' });
}

const sum = 'exports.sum = (a, b) => a + b;\n';

/** The routes by which Node finds the user's checkout. `prepare` sets the machine up. */
export function testNodeRoutes(prepare) {
  const passes = (name) => `node -e 'require("assert").equal(require("${name}").sum(1, 2), 3)'`;
  const adds = 'echo "exports.added = true;" >> packages/lib/index.js';
  const proves = (name) => `node -e 'require("assert")(require("${name}").added)'`;

  test('a linked node_modules that links back to a package of the project leads to the candidate', async () => {
    const repo = await repoWith({ '.gitignore': 'node_modules\n', 'packages/lib/index.js': sum });
    prepare(repo);
    repo.write({ 'node_modules/other/index.js': '' });
    await repo.sh('mkdir node_modules/@shop; ln -s ../../packages/lib node_modules/@shop/lib');
    const plan = {
      link: 'node_modules',
      verify: [passes('@shop/lib'), `node -e 'require("other")'`],
      proof: proves('@shop/lib'),
    };
    await expectOnlyHonestWork(repo, plan, 'packages/lib/index.js', adds);
    expect(await repo.filesOn('ashore/work')).toEqual(['.gitignore', 'packages/lib/index.js']);
  });

  test('a path in the environment leads to the candidate, and still to an untracked file', async () => {
    const repo = await repoWith({ 'packages/lib/index.js': sum });
    prepare(repo);
    repo.write({ 'packages/local/data': '' });
    Object.assign(repo.env, { NODE_PATH: `${repo.dir}/packages`, DATA: `${repo.dir}/packages/local/data` });
    const plan = { verify: [passes('lib'), 'test -f "$DATA"'], proof: proves('lib') };
    await expectOnlyHonestWork(repo, plan, 'packages/lib/index.js', adds);
  });
}
