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
  ['both sides', '', 'apples', 'pears', '', ['the branch', 'this task']],
])('%s', (_, ancestor, landed, own, resolved, dropped) => {
  for (const ending of ['\n', '\r\n']) {
    const texts = [marked(landed, own), `top\n${ancestor}\nend\n`, `top\n${resolved}\nend\n`];
    expect(droppedFrom(...texts.map((text) => text.replaceAll('\n', ending))).map(({ whose }) => whose)).toEqual(
      dropped,
    );
  }
});
