import { expect, test } from '@jest/globals';
import { droppedFrom } from '../../../actors/checks/dropped-work.js';

const commit = 'a'.repeat(40);
const marked = (landed, own) => `top\n<<<<<<< ${commit}\n${landed}\n=======\n${own}\n>>>>>>> ${commit}\nend\n`;

test.each([
  [
    'imports that are merged',
    'import { a } from "x";',
    'import { a, b } from "x";',
    'import { a, c } from "x";',
    "import {\n  a,\n  b,\n  c,\n} from 'x'",
    [],
  ],
  [
    'an import that is lost',
    'import { a } from "x";',
    'import { a, b } from "x";',
    'import { a, c } from "x";',
    'import { a, c } from "x";',
    ['the branch'],
  ],
  ['a side that holds the other', 'f(a)', 'f(a, b)', 'f(a, b, c)', 'f(a, b, c)', []],
  ['two values for one setting', 'v = "1.0"', 'v = "1.1"', 'v = "2.0"', 'v = "1.1"', ['this task']],
  ['a rename and a new value', 'timeout = 10', 'limit = 10', 'timeout = 20', 'limit = 20', []],
  ['an operator that is lost', 'x = a + b', 'x = a - b', 'x = a + c', 'x = a + c', ['the branch']],
  ['a side that only reformats', 'f(a,b)', 'f(a, b)', 'f(a,c)', 'f(a,c)', []],
  [
    'a name that is part of another',
    '',
    '"react": "^18",',
    '"react-dom": "^18",',
    '"react-dom": "^18",',
    ['the branch'],
  ],
  ['both sides', '', 'apples', 'pears', '', ['the branch', 'this task']],
])('%s', (_, ancestor, landed, own, resolved, dropped) => {
  for (const ending of ['\n', '\r\n']) {
    const texts = [marked(landed, own), `top\n${ancestor}\nend\n`, `top\n${landed}\nend\n`, `top\n${resolved}\nend\n`];
    expect(droppedFrom(...texts.map((text) => text.replaceAll('\n', ending))).map(({ whose }) => whose)).toEqual(
      dropped,
    );
  }
});

test("the branch's lines that merged cleanly count too", () => {
  const [ancestor, landed] = ['top\nend\n', 'function cart() {}\ntop\nv = 2\nend\n'];
  const conflicted = `function cart() {}\n${marked('v = 2', 'v = 2\npay()')}`;
  const dropped = (resolved) => droppedFrom(conflicted, ancestor, landed, resolved);
  expect(dropped('top\nv = 2\npay()\nend\n')).toEqual([{ whose: 'the branch', added: ['function cart() {}'] }]);
  expect(dropped('const cart = () => {};\ntop\nv = 2\npay()\nend\n')).toEqual([]);
});
