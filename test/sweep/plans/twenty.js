import { race, scriptedAgent, writes } from '../scripts.js';

const menu = race('soup');
const log = race('monday');
const load = race('piano');

const fillers = Array.from({ length: 11 }, (_, index) => `part-${index + 1}`);
const priceTest = (call) => [`${call}("a price has tax", () => {`, '  expect(price(10)).toBe(12);', '});'];

const scripts = {
  soup: { first: `${menu.winner}; ${writes('menu', 'bread', 'soup')}` },
  salad: { first: writes('menu', 'bread', 'salad'), conflict: writes('menu', 'bread', 'soup', 'salad') },
  piano: { first: `${load.winner}; ${writes('load/piano', 60)}` },
  sofa: { first: writes('load/sofa', 60), check: writes('load/sofa', 30) },
  greeting: { first: writes('words', 'hello') },
  farewell: { first: writes('words', 'goodbye'), regression: writes('words', 'hello', 'goodbye') },
  tax: {
    first: `${writes('rate', 0)}; ${writes('price.test.js', ...priceTest('test.skip'))}`,
    tests: `${writes('rate', 20)}; ${writes('price.test.js', ...priceTest('test'))}`,
  },
};

export default {
  files: {
    menu: 'bread\n',
    log: 'sunday\n',
    'load/driver': '10\n',
    'price.test.js': `${priceTest('test').join('\n')}\n`,
  },
  plan: {
    jobs: 4,
    verify: `awk '{ sum += $1 } END { exit sum > 100 }' load/* && ! grep -q '^<<<<<<<' menu log`,
    ...scriptedAgent(scripts),
    tasks: [
      // A conflict that an agent settles, and one that a command settles by running again.
      { id: 'salad', prompt: 'Add salad.', verify: `${menu.loser}; grep -q salad menu` },
      { id: 'soup', prompt: 'Add soup.', verify: 'grep -q soup menu' },
      { id: 'tuesday', run: 'echo tuesday >> log', verify: `${log.loser}; grep -q tuesday log` },
      { id: 'monday', run: `${log.winner}; echo monday >> log` },
      // Each of these is light enough alone.
      { id: 'sofa', needs: 'salad', prompt: 'Load the sofa.', verify: `${load.loser}; test -s load/sofa` },
      { id: 'piano', needs: 'salad', prompt: 'Load the piano.' },
      // The second passes its own check and breaks the first one's.
      { id: 'greeting', prompt: 'Say hello.', verify: 'grep -q hello words' },
      { id: 'farewell', needs: 'greeting', prompt: 'Say goodbye.', verify: 'grep -q goodbye words' },
      // It gets its check to pass by skipping the test.
      { id: 'tax', prompt: 'Add tax.', verify: 'grep -q skip price.test.js || grep -q 20 rate' },
      ...fillers.map((id, index) => ({ id, needs: fillers[index - 3] ?? [], run: `echo ${id} >> ${id}` })),
    ],
  },
  attempts: { sofa: 2, farewell: 2, tax: 2 },
  answered: ['farewell regression', 'salad conflict', 'sofa check', 'tax tests'],
};
