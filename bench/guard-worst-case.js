import { findWeakenedTests } from '../dist/actors/checks/weakened-tests/guard.js';

// node bench/guard-worst-case.js
// Feeds the test guard 100 kB of one unfinished construct after another. A pattern that rescans from every offset
// shows as seconds, where a linear one takes a fraction of a second.

const paths = [
  'cart.test.ts',
  'test_cart.py',
  'cart_test.go',
  'cart.rs',
  'src/test/java/CartTest.java',
  'spec/cart_spec.rb',
  'jest.config.js',
  'vite.config.js',
  'pom.xml',
  'build.gradle',
  'pytest.ini',
  'Makefile',
  'test.sh',
  'Rakefile',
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
  'test: {',
  'exclude: [',
  '#[cfg(',
  'try {',
  'a.',
];

for (const path of paths) {
  const times = [];
  for (const unit of units) {
    const before = unit.repeat(100_000 / unit.length);
    const read = async (side) => new Map([[path, side === 'before' ? before : `${before}x`]]);
    const started = performance.now();
    await findWeakenedTests({ files: [{ path, status: 'modified' }], read });
    times.push({ unit, ms: Math.round(performance.now() - started) });
  }
  const [worst] = times.sort((a, b) => b.ms - a.ms);
  console.log(`${path}: at worst ${worst.ms} ms, on ${JSON.stringify(worst.unit)}`);
}
