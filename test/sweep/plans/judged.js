import { reports } from '../../driver.js';
import { scriptedAgent, writes } from '../scripts.js';

// `price` changes a price and the check that pins it. A hook formats its work, it gives its reason, and a judge agrees.

const usage = { usd: 0.25, tokens: 100 };
const { agent, agents } = scriptedAgent({
  price: {
    first: `${writes('price', '3 ')}; ${writes('check.sh', 'grep -q 3 price')}`,
    edit: reports({ usage, summary: 'The task sets the price to 3.' }),
  },
});

export default {
  // The other plans have the points of executing and landing.
  at: /compar|hook|Hook|proving|retesting|judging|reading/,
  files: {
    price: '2\n',
    'check.sh': 'grep -q 2 price\n',
    '.husky/pre-commit': "tr -d ' ' < price > price.new && mv price.new price\n",
  },
  plan: {
    agent,
    agents: { ...agents, judge: { command: reports({ verdict: 'pass' }) } },
    verify: 'sh check.sh',
    tasks: [{ id: 'price', prompt: 'Set the price to 3.', review: 'judge' }],
  },
  attempts: { price: 2 },
  answered: ['price edit'],
};
