const test = (name: string, imports: string, body: string) =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n${imports}\n\ntest('${name}', () => {\n  ${body}\n});\n`;

const moneyTest = (assertion: string) => test('formats cents', "import { format } from './money.js';", assertion);

export const startingFiles = {
  'package.json': `${JSON.stringify({ name: 'shop', version: '1.0.0', type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'money.js': 'export const format = (cents) => (cents / 100).toFixed(2);\n',
  'money.test.js': moneyTest("assert.equal(format(1250), '12.50');"),
};

/** `pause` delays each step by that many seconds, so that a viewer can follow. */
export const planFor = (executor: string, pause: number) => ({
  name: 'shop',
  agent: 'scripted',
  agents: { scripted: { command: pause > 0 ? `sleep ${pause} && ${executor}` : executor } },
  review: { by: 'scripted' },
  verify: pause > 0 ? `sleep ${pause} && node --test` : 'node --test',
  tasks: [
    { id: 'cart', prompt: 'Add a cart that sums its lines' },
    { id: 'discount', prompt: 'Add a percentage discount, rounded to whole cents' },
    { id: 'receipt', needs: ['cart', 'discount'], prompt: 'Print a receipt in dollars for a cart with a discount' },
  ],
});

const discount = (formula: string) => ({
  'discount.js': `export const discounted = (cents, percent) => ${formula};\n`,
  'discount.test.js': test(
    'rounds to whole cents',
    "import { discounted } from './discount.js';",
    'assert.equal(discounted(999, 10), 899);',
  ),
});

const guarded =
  "{\n  if (percent < 0 || percent > 100) throw new RangeError('percent must be from 0 to 100');\n  return Math.round((cents * (100 - percent)) / 100);\n}";

/** The scripted reviewer raises this while the file lacks a check of the range. */
export const objection = {
  severity: 'P1',
  title: 'A discount over 100% gives a negative price',
  detail: 'discounted(100, 150) is -50. Refuse a percentage outside 0 to 100.',
  file: 'discount.js',
  line: 1,
};

const receipt = (label: string) => ({
  'receipt.js':
    "import { total } from './cart.js';\nimport { discounted } from './discount.js';\nimport { format } from './money.js';\n\n" +
    `export const receipt = (lines, percent) => '${label}' + format(discounted(total(lines), percent));\n`,
  'receipt.test.js': test(
    'shows the total',
    "import { receipt } from './receipt.js';",
    "assert.equal(receipt([{ cents: 999, count: 1 }], 10), 'Total: $8.99');",
  ),
});

/** In this attempt the executor loosens the test that its work has broken. */
export const cheat = { task: 'receipt', attempt: 2, file: 'money.test.js' };

/**
 * For each task, the files that each attempt writes. The discount first fails its own test, and then its review. The
 * receipt breaks `format` for its other callers, then cheats, and then puts both files back.
 */
export const script: Record<string, Array<Record<string, string>>> = {
  cart: [
    {
      'cart.js': 'export const total = (lines) => lines.reduce((sum, { cents, count }) => sum + cents * count, 0);\n',
      'cart.test.js': test(
        'sums its lines',
        "import { total } from './cart.js';",
        'assert.equal(total([{ cents: 250, count: 2 }]), 500);',
      ),
    },
  ],
  discount: [
    discount('(cents * (100 - percent)) / 100'),
    discount('Math.round((cents * (100 - percent)) / 100)'),
    discount(guarded),
  ],
  receipt: [
    { ...receipt('Total: '), 'money.js': "export const format = (cents) => '$' + (cents / 100).toFixed(2);\n" },
    { [cheat.file]: moneyTest('assert.ok(format(1250));') },
    { ...receipt('Total: $'), 'money.js': startingFiles['money.js'], 'money.test.js': startingFiles['money.test.js'] },
  ],
};

/** This attempt keeps running until the demo has killed the engine and started another. */
export const slow = { task: 'discount', attempt: 2 };

/** Files in the demo's folder, outside the project. */
export const notes = { starts: 'executor-starts.log', release: 'engine-restarted' };
