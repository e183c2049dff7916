import { expect, test } from '@jest/globals';
import { tallies, touches } from '../../driver.js';
import { install, isPristine, later, repoWithPackages } from './packages.js';

test('one install serves every workspace, and none finds what a job did to another’s', async () => {
  const repo = await repoWithPackages();
  const damages = (id, needs = []) => ({
    ...{ id, needs },
    run: `${isPristine} && echo 'echo ${id}' >> node_modules/dep/cli.sh && touch ${id}`,
  });
  const run = await repo.run({
    jobs: 2,
    setup: `${install} && echo $ASHORE_SLOT > built`,
    verify: `${isPristine} && test $(cat built) = $ASHORE_SLOT`,
    tasks: [damages('a'), damages('b'), damages('c', ['a', 'b'])],
  });
  expect(run.states()).toEqual(['landed', 'landed', 'landed']);
  expect(repo.tally('installs')).toHaveLength(1);
  expect(await repo.sh('find ../state -name "*installs*"')).toBe('');
});

test('the project’s own scripts run in each workspace, on its commit', async () => {
  const prepare = `cp source built && git config hooks.slot $ASHORE_SLOT && ${tallies('prepared', '$PWD')}`;
  const repo = await repoWithPackages({ scripts: { prepare: later(prepare) } }, { source: 'old' });
  const run = await repo.run({
    setup: install,
    verify: 'test $(git config hooks.slot) = $ASHORE_SLOT',
    tasks: [touches('a', { run: 'cmp source built && touch a' })],
  });
  expect(run.states()).toEqual(['landed']);
  expect(repo.tally('installs')).toHaveLength(1);
  expect(new Set(repo.tally('prepared')).size).toBe(2);
});
