import { expect, test } from '@jest/globals';
import { reports, repoWith, tallies } from '../driver.js';
import { clusterFor } from './cluster.js';

test('steps run on a worker, on their commit and with their diff', async () => {
  const repo = await repoWith({ notes: '' });
  const cluster = await clusterFor(repo);
  await cluster.worker('one');
  const hasDiff = `grep -q Small $(grep -o '"diff":"[^"]*"' "$ASHORE_PACKET" | cut -d'"' -f4)`;
  const isOnCommit = 'test $(git rev-parse HEAD) = $ASHORE_COMMIT';
  const run = await repo.finish(
    cluster.start({
      verify: 'true',
      agents: { author: { command: 'grep Small > cart' }, planner: { command: reports({ summary: 'Small.' }) } },
      steps: [
        { id: 'outline', at: 'start', prompt: 'Outline it.', agent: 'planner' },
        { id: 'gate', at: 'accept', run: `${hasDiff} && ${isOnCommit}` },
        { id: 'announce', at: 'landed', run: `${isOnCommit} && ${tallies('announce', '$WORKER $ASHORE_STEP')}` },
      ],
      tasks: [{ id: 'cart', agent: 'author', prompt: 'Add a cart.' }],
    }),
  );
  expect(run.task('cart').steps.map(({ state }) => state)).toEqual(['passed', 'passed', 'passed']);
  expect(repo.tally('announce')).toEqual(['one announce']);
});
