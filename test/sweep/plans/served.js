import { scriptedAgent, writes } from '../scripts.js';

// A strict agent and its checks use a service, whose files must not land.

const { agent, agents } = scriptedAgent({ seed: { first: `test -e data/up && ${writes('data/seed', 'rows')}` } });

export default {
  // The other plans have the points at which no service starts or stops.
  at: /task:executing|check:running/,
  everyPoint: true,
  files: {},
  plan: {
    agent,
    // The sweep keeps its notes in the home folder.
    agents: { [agent]: { ...agents[agent], sandbox: { write: '~' } } },
    services: {
      db: { run: 'mkdir -p data; : > data/up; exec sleep 600', ready: 'test -e data/up', stop: 'mv data/up data/dump' },
    },
    tasks: [{ id: 'seed', prompt: 'Add a seed.', verify: 'test -s data/seed && ! git ls-files data | grep -v seed' }],
  },
  attempts: {},
  answered: [],
};
