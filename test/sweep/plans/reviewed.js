import { reports } from '../../driver.js';
import { scriptedAgent, writes } from '../scripts.js';

// A panel turns `bread` down once, and the skeptic upholds that. Then the wave's review calls for a fix task.

const finding = (title) => ({ severity: 'P1', title, detail: 'It is on the list.', file: 'list' });
const wants = (word) => ({
  command: `if grep -q ${word} list; then ${reports({ verdict: 'pass' })}; else ${reports({ verdict: 'fail', findings: [finding(`No ${word}`)] })}; fi`,
});

const { agent, agents } = scriptedAgent({
  bread: { first: writes('list', 'bread'), review: writes('list', 'bread', 'butter') },
  'wave1-fix1': { first: writes('list', 'bread', 'butter', 'jam') },
});

export default {
  // The other plans have the points of executing and landing.
  at: /review|reading|wave|assess/,
  files: { list: 'nothing\n' },
  plan: {
    agent,
    agents: { ...agents, picky: wants('butter'), easy: wants('bread'), sweet: wants('jam'), mute: { command: 'true' } },
    waveReview: { by: 'sweet' },
    tasks: [{ id: 'bread', prompt: 'Add bread.', review: { by: ['picky', 'easy'], skeptic: 'mute' } }],
  },
  fixes: ['wave1-fix1'],
  attempts: { bread: 2 },
  answered: ['bread review'],
};
