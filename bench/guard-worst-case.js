import { findWeakenedTests } from '../dist/actors/checks/weakened-tests/guard.js';
import { duration } from './harness/table.js';

// Feeds the test guard one unfinished construct after another. A pattern that rescans from every offset
// shows as seconds, where a linear one takes a fraction of a second.

export const settings = { kilobytes: 100, rounds: 1 };

const paths = [
  'cart.test.ts',
  'test_cart.py',
  'cart_test.go',
  'cart.rs',
  'src/test/java/CartTest.java',
  'spec/cart_spec.rb',
  'Makefile',
];
const units = [
  ' ',
  '\n',
  'a',
  '(',
  '"',
  '/*',
  '=/[',
  '`${',
  'assert ',
  'expect(',
  "it('a', () => {",
  'fn a() {',
  '#[cfg(',
  'try {',
  'a.',
];

async function worstOn(path, bytes) {
  const times = [];
  for (const unit of units) {
    const before = unit.repeat(bytes / unit.length);
    const read = async (side) => new Map([[path, side === 'before' ? before : `${before}x`]]);
    const started = performance.now();
    await findWeakenedTests({ files: [{ path, status: 'modified' }], read });
    times.push({ unit, ms: performance.now() - started });
  }
  const [{ unit, ms }] = times.sort((a, b) => b.ms - a.ms);
  console.error(`  ${path} is slowest on ${JSON.stringify(unit)}`);
  return { ms };
}

export async function run({ kilobytes }, compare) {
  const worst = await compare(Object.fromEntries(paths.map((path) => [path, () => worstOn(path, kilobytes * 1000)])));
  return paths.map((path) => ({
    work: `the test guard at worst, on ${kilobytes} kB of \`${path}\``,
    ashore: duration(worst[path].ms),
  }));
}
