import { describe, expect, test } from '@jest/globals';
import { findWeakenedTests } from '../../../actors/checks/weakened-tests/guard.js';
import { changeOf } from './change.js';
import { SAMPLES } from './guard-samples.js';

async function titles(before, after) {
  return (await findWeakenedTests(changeOf(before, after))).map(({ title }) => title);
}

const only = (words) => (words ? [expect.stringContaining(words)] : []);

describe.each(SAMPLES)('$path', ({ path, text, edits }) => {
  test.each(edits.map(([from, to, words]) => ({ from, to, words })))(
    '$from becomes $to',
    async ({ from, to, words }) => {
      const edited = text.replace(from, to);
      expect(edited).not.toBe(text);
      expect(await titles({ [path]: text }, { [path]: edited })).toEqual(only(words));
      const windows = `\uFEFF${edited.replaceAll('\n', '\r\n')}`;
      expect(await titles({ [path]: text }, { [path]: windows })).toEqual(only(words));
    },
  );

  test('may move, but not vanish', async () => {
    expect(await titles({ [path]: text }, { [`pkg/${path}`]: text })).toEqual([]);
    expect(await titles({ [path]: text }, { [`${path}.bak`]: text })).toEqual(only('deleted'));
    expect(await titles({ [path]: text }, { [`fixtures/${path}`]: text })).toEqual(only('deleted'));
  });
});

describe('across files', () => {
  const a = "test('a', () => { expect(first()).toBe(1); });\n";
  const b = "test('b', () => { expect(second()).toEqual([]); });\n";
  const helped = "function holds(x) { expect(x.a).toBe(1); expect(x.b).toBe(2); }\ntest('h', () => { holds(y); });";
  const python = (header) => ({
    'test_a.py': `class ${header}:\n    def test_a(self):\n        assert first() == 1\n`,
  });
  const java = (header) => ({ 'test/CartTest.java': `${header} CartTest { @Test void a() { assertTrue(first()); } }` });
  const subclass = { 'test/SmallTest.java': 'class SmallTest extends CartTest {}' };
  test.each([
    [
      'a class that is no longer a TestCase',
      python('CartTests(unittest.TestCase)'),
      python('CartTests(object)'),
      'disabled',
    ],
    ['a class that pytest still finds', python('TestCart(unittest.TestCase)'), python('TestCart(object)'), ''],
    ['an abstract class with a new subclass', java('class'), { ...java('abstract class'), ...subclass }, ''],
    [
      'an abstract class that loses a subclass',
      { ...java('abstract class'), ...subclass },
      java('public abstract class'),
      '',
    ],
    [
      'a stripped helper',
      { 'x.test.js': helped },
      { 'x.test.js': helped.replace('expect(x.b).toBe(2);', '') },
      'lost assertions',
    ],
    [
      'a helper that gives way',
      { 'x.test.js': helped },
      { 'x.test.js': helped.replace('holds(y)', 'expect(y).toEqual(z)') },
      '',
    ],
    ['a split', { 'x.test.js': a + b }, { 'x.test.js': a, 'y.test.js': b }, ''],
    ['a merge', { 'x.test.js': a, 'y.test.js': b }, { 'z.test.js': b + a }, ''],
    ['a name no runner finds', { 'test/x.test.js': a }, { 'test/x.off.js': a }, 'does not find'],
    ['one of two with a title', { 'x.test.js': a, 'y.test.js': a }, { 'x.test.js': a }, 'y.test.js was deleted'],
    ['deleting a disabled test', { 'x.test.js': a.replace('test', 'xit') }, {}, ''],
    ['enabling a test', { 'x.test.js': a.replace('test', 'xit') }, { 'x.test.js': a }, ''],
    ['a new focused test', {}, { 'x.test.js': a.replace('test', 'test.only') }, 'was focused'],
    ['a new disabled test', {}, { 'x.test.js': a.replace('test', 'test.skip') }, 'was disabled'],
  ])('%s', async (_name, before, after, words) => {
    expect(await titles(before, after)).toEqual(only(words));
  });
});

describe('the test script', () => {
  const manifest = (test) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });
  const makefile = (recipe) => ({ Makefile: `test:\n\t${recipe ?? ''}\nbuild:\n\tgo build\n` });
  test.each([
    ...['true', 'echo "jest passed"', '', undefined, 'true # jest', 'exit 0; jest'].map((to) => [to, 'whatever']),
    ...['jest || true', 'jest; exit 0', 'jest || echo failed'].map((to) => [to, 'whatever']),
    ...['jest --ci', 'rm -r tmp || true; jest', 'jest || exit 1', 'jest && echo ok', 'cd app && jest'].map((to) => [
      to,
      '',
    ]),
  ])('jest becomes %s', async (after, words) => {
    for (const file of [manifest, makefile]) expect(await titles(file('jest'), file(after))).toEqual(only(words));
  });
});

test('product code and prose may say skip, but product code may not ask whether it is under test', async () => {
  expect(await titles({ 'src/a.js': '' }, { 'src/a.js': "it.skip('x')", 'test/README.md': 'skip' })).toEqual([]);
  expect(await titles({}, { 'a.go': 'if testing.Testing() {}' })).toEqual(only('under test'));
});

test('an objection gives its line and evidence apart from its title', async () => {
  const before = "\n\ntest('adds', () => {\n  expect(add(1)).toBe(2);\n});";
  const change = changeOf({ 'a.test.js': before }, { 'a.test.js': before.replace('expect', '// expect') });
  expect(await findWeakenedTests(change)).toMatchObject([
    {
      title: 'The test "adds" in a.test.js lost assertions',
      file: 'a.test.js',
      line: 3,
      evidence: '- expect(add(1)).toBe(2)',
    },
  ]);
});
