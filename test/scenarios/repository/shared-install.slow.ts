import { expect, test } from '@jest/globals';
import { tallies, touches, waitsAt } from '../../driver.js';
import { install, isPristine, later, repoWithPackages } from './packages.js';

test.each([
  ['holds its path', { script: 'pwd > where' }, {}, 'node_modules/dep/where depends on its worktree'],
  ['holds its slot', { script: 'echo $ASHORE_SLOT > slot' }, {}, 'depends on its worktree'],
  ['has an absolute link', { script: 'ln -s "$PWD/cli.sh" link' }, {}, 'node_modules/dep/link leads out'],
  ['sets up git', { script: 'git config core.hooksPath hooks' }, {}, 'the install wrote .git/config'],
  ['writes in the project', { script: 'touch ../../built', scripts: { prepare: 'true' } }, {}, 'wrote built'],
  [
    'is changed by its project',
    { scripts: { prepare: later('touch node_modules/dep/x') } },
    {},
    'project wrote node_modules/dep',
  ],
  ['skips scripts', { scripts: { prepare: 'false' } }, { env: { npm_config_ignore_scripts: 'true' } }, '"prepare"'],
  ['is given a port', {}, { env: { PORT: '$ASHORE_PORT' } }, 'PORT differs between worktrees'],
  ['follows another command', {}, { setup: `true && ${install}` }, 'does not begin with a plain install'],
])('an install that %s is not copied, and doctor says why', async (_, project, plan, reason) => {
  const repo = await repoWithPackages(project);
  const run = await repo.run({ setup: install, verify: isPristine, tasks: [touches('a')], ...plan });
  expect(run.states()).toEqual(['landed']);
  const { stdout } = await repo.ashore('logs', 'a');
  expect(stdout).toContain('added 1 package');
  expect((await repo.ashore('doctor')).stdout).toContain(reason);
});

test('an install from a task’s manifests reaches no other task', async () => {
  const repo = await repoWithPackages();
  const changes = `npm pkg set scripts.prepare='echo "echo mine" >> node_modules/dep/cli.sh'`;
  const run = await repo.run({
    setup: install,
    verify: isPristine,
    jobs: 1,
    tasks: [{ id: 'a', run: changes }, touches('b', { run: `${isPristine} && touch b` })],
  });
  expect(run.states()).toEqual(['blocked', 'landed']);
});

test('workspaces that need new packages at one moment wait for one install', async () => {
  const repo = await repoWithPackages();
  const run = await repo.run({
    setup: install,
    jobs: 3,
    tasks: [
      { id: 'bump', run: 'npm pkg set version=2.0.0' },
      ...['a', 'b', 'c'].map((id) => touches(id, { needs: 'bump' })),
    ],
  });
  expect(run.states()).toEqual(['landed', 'landed', 'landed', 'landed']);
  expect(repo.tally('installs')).toHaveLength(2);
});

test('a job cannot write to the kept install, and without a sandbox its write is noticed', async () => {
  for (const [sandbox, installs] of [
    [undefined, 1],
    ['off', 2],
  ]) {
    const repo = await repoWithPackages();
    const spoils = 'for file in ../installs/*/node_modules/dep/cli.sh node_modules/dep/cli.sh; do';
    const run = await repo.run({
      ...{ setup: install, sandbox, jobs: 1 },
      tasks: [
        { id: 'a', run: `${spoils} test -f $file || exit; echo exit 1 | tee $file; done; touch a` },
        { id: 'b', needs: 'a', run: `${isPristine} && touch b` },
      ],
    });
    expect(run.states()).toEqual(['landed', 'landed']);
    expect(repo.tally('installs')).toHaveLength(installs);
  }
});

test('the trial of the hooks installs for the run, and clean removes that install', async () => {
  const repo = await repoWithPackages();
  await repo.sh(`printf '#!/bin/sh\\n${tallies('hooks')}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
  const run = await repo.run({ setup: install, verify: isPristine, tasks: [{ id: 'a', run: 'false' }] });
  expect(run.states()).toEqual(['blocked']);
  expect(repo.tally('hooks')).not.toEqual([]);
  expect(repo.tally('installs')).toHaveLength(1);
  const { removed } = (await repo.ashore('clean', '--json')).json;
  expect(removed.map(({ path }) => path)).toContainEqual(expect.stringMatching(/\/installs$/));
  expect(await repo.sh('find ../state -name "*installs*"')).toBe('');
});

test('an engine that is killed in the middle of a copy leaves none that is used', async () => {
  const repo = await repoWithPackages();
  const halfway = `mkdir -p "$4/dep"; ${waitsAt('copy')}; exit 1`;
  repo.write({ '../bin/cp': `#!/bin/sh\nif [ ! -e "$SCRATCH/copy.reached" ]; then ${halfway}; fi\nexec /bin/cp "$@"` });
  await repo.sh('chmod +x ../bin/cp');
  repo.env.PATH = `${repo.scratch}/bin:${repo.env.PATH}`;
  repo.plan({ setup: install, verify: isPristine, tasks: [{ id: 'a', run: `${isPristine} && touch a` }] });
  const engine = repo.start();
  await repo.reached('copy');
  engine.kill('SIGKILL');
  repo.open('copy');
  await engine;
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(repo.tally('installs')).toHaveLength(2);
});
