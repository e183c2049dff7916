import assert from 'node:assert/strict';
import { reports } from '../../driver.js';
import { scriptedAgent, writes } from '../scripts.js';

// `cart` is outlined, waits for a signal on its preview, is announced when it lands, and is released by `finish`.

const { agent, agents } = scriptedAgent({ cart: { first: `grep -q 'Keep it small' && ${writes('cart', 'small')}` } });
const notes = (name) => `echo $ASHORE_COMMIT > "$SCRATCH/${name}.tally"`;

export default {
  // The other plans have the points of executing, checking and landing.
  at: /steps|planning|stepping/,
  files: {},
  plan: {
    agent,
    agents: { ...agents, planner: { command: reports({ summary: 'Keep it small.' }) } },
    verify: 'test -s notes',
    steps: [
      { id: 'outline', at: 'start', prompt: 'Outline it.', agent: 'planner' },
      { id: 'preview', at: 'accept', run: 'test -s cart', wait: true },
      { id: 'announce', at: 'landed', run: notes('announce') },
      { id: 'release', at: 'delivered', run: notes('release') },
    ],
    tasks: [{ id: 'cart', prompt: 'Add a cart.' }],
  },
  before: ['run', 'signal cart preview pass'],
  attempts: {},
  answered: [],
  after: [(repo) => repo.sh('git commit --quiet --message Notes notes'), 'finish'],

  async judgeAfter(repo, paid) {
    assert.deepEqual(repo.tally('announce'), [await repo.git('rev-parse', 'main^2')]);
    assert.deepEqual(repo.tally('release'), [await repo.git('rev-parse', 'main')]);
    return paid.sort();
  },
};
