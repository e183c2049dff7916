import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoBeside } from '../beside.js';
import { agent, repoWith, tallies, waitsAt } from '../driver.js';

test('a plan across two repositories is killed, resumes, and lands each task in its own', async () => {
  const web = await repoWith({ name: 'web\n' });
  const api = await repoBeside(web, 'api', { name: 'api\n' });
  web.plan({
    verify: 'grep -q web name',
    repos: { api: { path: '../api', branch: 'next', verify: 'grep -q api name && test "$ASHORE_REPO" = api' } },
    ...agent(`cp "$ASHORE_PACKET" "$SCRATCH/packet"; sed -n 's/.*: \\(git -C .*\\)/\\1:schema/p' | sh > schema`),
    tasks: [
      {
        id: 'serve',
        repo: 'api',
        run: `${tallies('ran')}; ${waitsAt('serve')}; echo v2 > schema; : > server`,
        verify: 'test -e server',
      },
      // It changes a file of the same name, and yet the check of `serve` is not its to pass.
      { id: 'call', needs: 'serve', prompt: 'Call it.', verify: 'grep -q v2 schema' },
    ],
  });
  const engine = web.start();
  await web.reached('serve');
  await web.kill(engine);
  web.open('serve');

  const run = await web.run();
  expect([run.exitCode, run.states(), web.tally('ran')]).toEqual([0, ['landed', 'landed'], ['serve']]);
  expect([await web.landedOn(), await api.landedOn('next')]).toEqual([['call'], ['serve']]);
  expect(run.repos).toEqual([{ name: 'api', path: '../api', branch: 'next' }]);
  const commit = await api.git('rev-parse', 'next');
  expect(run.task('serve')).toMatchObject({ repo: 'api', commit });
  expect(JSON.parse(readFileSync(join(web.scratch, 'packet'), 'utf8'))).toMatchObject({
    repo: null,
    prerequisites: [{ task: 'serve', repo: 'api', git: join(api.dir, '.git'), commit }],
  });
  expect(await api.git('worktree', 'list', '--porcelain')).not.toContain('detached');

  const [diff, report, all] = await Promise.all([
    web.ashore('diff', 'serve'),
    web.ashore('report', '--json'),
    api.ashore('status', '--all', '--json'),
  ]);
  expect(diff.stdout).toContain('+v2');
  expect(report.json.finalChecks.map(({ repo, command }) => `${repo} ${command.slice(0, 11)}`)).toEqual([
    'undefined grep -q web',
    'undefined grep -q v2 ',
    'api grep -q api',
    'api test -e ser',
  ]);
  expect(all.json.runs).toMatchObject([{ name: 'work', state: 'done', home: web.dir, plan: 'ashore.yaml' }]);
});

test("a final check that reads another repository sees that repository's last commit", async () => {
  const web = await repoWith({ name: 'web\n' });
  await repoBeside(web, 'api', { schema: 'v1\n' });
  const run = await web.run({
    verify: 'git -C "$ASHORE_REPO_API_GIT" show "$ASHORE_REPO_API_REF:schema" | grep -q v1',
    repos: { api: { path: '../api', verify: 'true' } },
    tasks: [
      { id: 'call', run: 'touch client' },
      { id: 'serve', repo: 'api', needs: 'call', run: 'echo v2 > schema' },
    ],
  });
  expect([run.states(), run.exitCode]).toEqual([['landed', 'landed'], 1]);
});
