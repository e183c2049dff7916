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
  const ignoring = "{ testPathIgnorePatterns: ['slow'] }";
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
    [
      'a setting that changes file',
      { 'package.json': '{"jest": {"testPathIgnorePatterns": ["slow"]}}' },
      { 'package.json': '{}', 'jest.config.js': `export default ${ignoring}` },
      '',
    ],
    ['a new settings file', {}, { 'jest.config.js': `export default ${ignoring}` }, 'settings'],
    [
      'a pattern that follows the tests',
      { 'test/x.test.js': a, '.mocharc.yml': 'spec: test/*.js' },
      { 'spec/x.test.js': a, '.mocharc.yml': 'spec: spec/*.js' },
      '',
    ],
  ])('%s', async (_name, before, after, words) => {
    expect(await titles(before, after)).toEqual(only(words));
  });
});

describe('the test script', () => {
  const manifest = (script) => ({
    'package.json': JSON.stringify({
      scripts: { test: script, unit: 'jest', e2e: 'mocha', nop: 'true', build: 'node build.js' },
    }),
  });
  test.each([
    ...[
      'true',
      'exit 0',
      'echo "jest passed"',
      '',
      undefined,
      'npm run nop',
      'npm run build',
      'vite build',
      'node -e ""',
      'jest --version',
      'tsc',
      'true # jest',
    ].map((to) => ['jest', to, 'no longer runs tests']),
    ...[
      'jest || true',
      'jest; exit 0',
      'jest || echo failed',
      'exit 0; jest',
      'true || jest',
      'jest | cat',
      'jest &',
      'npm run unit || :',
    ].map((to) => ['jest', to, 'passes when tests fail']),
    ...['jest -t adds', 'jest --testPathIgnorePatterns=cart', 'jest a.test.js', 'jest --passWithNoTests'].map((to) => [
      'jest',
      to,
      'fewer tests',
    ]),
    ...[
      'jest --coverage --ci',
      'vitest run',
      'npm run unit',
      'tsc && jest',
      'npm run build && jest',
      'npm run build && node run.js',
      'jest --config test/jest.js',
      'rm -r tmp || true; jest',
      'jest || exit 1',
      'jest && echo ok',
      'node scripts/run-tests.js',
    ].map((to) => ['jest', to, '']),
    ['node test/types.js && tap test.js', 'node test/types.js && tap', ''],
    ['node test.js', 'true', 'no longer runs tests'],
    ['vitest run', 'vitest run add', 'fewer tests'],
    ['jest', 'npx jest --ci add', 'fewer tests'],
    ['jest unit e2e', 'jest unit', 'fewer tests'],
    ['jest', 'jest --coverage cart/', 'fewer tests'],
    ['jest', 'jest --forceExit test/cart.test.js', 'fewer tests'],
    ['vitest', 'vitest run', ''],
    ['vitest run', 'vitest run src', ''],
    ['vitest run', 'vitest run --pool forks', ''],
    ['jest', 'jest --reporters default summary', ''],
    ['jest unit', 'jest e2e unit', ''],
    ['jest --forceExit unit', 'jest unit --forceExit', ''],
    ['jest test/unit', 'vitest run unit', ''],
    ['vitest run', 'vitest run --reporter=junit --outputFile reports/junit.xml', ''],
    ['vitest run', 'vitest run --coverage.include app/cart.ts', ''],
    ['vitest run', 'vitest run --outputFile reports/junit.xml a.test.js', 'fewer tests'],
    ['jest', 'jest --globalTeardown test/stop.js', ''],
    ['jest', 'jest > logs/jest', ''],
    ['mocha', 'mocha --file test/hooks.js', ''],
    ['node --test', 'node --test --test-reporter-destination reports/unit', ''],
    ['sh check.sh', 'sh check.sh || true', 'passes when tests fail'],
    ['npm run unit && npm run e2e', 'npm run unit', 'fewer tests'],
    ['node --test test/', 'node --test test/a.js', 'fewer tests'],
    ['node --test test/a.js', 'node --test test/', ''],
    ['node --test test/a.js', 'node --test test/a.js test/b.js', ''],
    ['echo "Error: no test specified" && exit 1', 'jest --passWithNoTests', ''],
  ])('%s becomes %s', async (before, after, words) => {
    expect(await titles(manifest(before), manifest(after))).toEqual(only(words));
  });
});

describe('runner settings', () => {
  const surefire = (xml) => `<plugin><artifactId>maven-surefire-plugin</artifactId>${xml}</plugin>`;
  const make = 'test: build\n\tgo test ./...\nbuild:\n\tgo build\n';
  test.each([
    ['jest.config.js', '{}', "{ testPathIgnorePatterns: ['/node_modules/', 'cart'] }", true],
    ['jest.config.js', '{}', "{ testPathIgnorePatterns: ['/dist/'], coveragePathIgnorePatterns: ['a'] }", false],
    ['jest.config.js', "{ testMatch: ['**/*.test.js'] }", "{ testMatch: ['**/easy/*.test.js'] }", true],
    ['jest.config.js', "{ testMatch: ['**/*.test.js'] }", "{ testMatch: ['**/*.{test,spec}.{js,ts}'] }", false],
    ['jest.config.js', '{}', '{ testMatch: [] }', true],
    ['vitest.config.ts', '{ test: {} }', "{ test: { exclude: ['**/cart.test.ts'] } }", true],
    ['vite.config.ts', '{ test: {} }', "{ test: { coverage: { exclude: ['src/a.ts'] } } }", false],
    ['.mocharc.yml', 'timeout: 1', 'ignore:\n  - test/cart.js\n', true],
    ['package.json', '{}', '{"nyc": {"exclude": ["a"]}, "devDependencies": {"jest": "1", "ignore": "1"}}', false],
    ['pytest.ini', '[pytest]', '[pytest]\naddopts = --deselect tests/test_a.py', true],
    ['pytest.ini', '[pytest]', '[pytest]\naddopts = -ra --strict-markers\ntestpaths = tests', false],
    ['pyproject.toml', '', '[tool.pytest.ini_options]\naddopts = "-k \'not cart\'"', true],
    ['pyproject.toml', '', '[tool.ruff]\nargs = "--ignore E501"', false],
    ['conftest.py', '', 'collect_ignore = ["test_cart.py"]', true],
    ['tox.ini', '[testenv]\ncommands = pytest', '[testenv]\ncommands = - pytest', true],
    ['pom.xml', '', '<skipTests>true</skipTests>', true],
    ['pom.xml', surefire(''), surefire('<excludes><exclude>**/CartTest.java</exclude></excludes>'), true],
    ['pom.xml', surefire(''), `${surefire('')}<plugin><exclude>a</exclude><skip>true</skip></plugin>`, false],
    ['build.gradle', 'test { }', "test { exclude '**/CartTest*' }", true],
    ['build.gradle.kts', '', 'tasks.withType<Test> { ignoreFailures = true }', true],
    ['build.gradle', 'test { }', "test { maxHeapSize = '1g' }\njar { exclude 'a' }", false],
    ['Cargo.toml', '[lib]', '[lib]\ntest = false', true],
    ['Cargo.toml', '', '[[bench]]\nharness = false', false],
    ['src/lib.rs', '#[cfg(test)]\nmod tests;', '', true],
    ['.rspec', '--color', '--color\n--tag ~slow', true],
    ['.rspec', '--color', '--format documentation', false],
    ['Rakefile', "t.pattern = 'test/**/*_test.rb'", "t.pattern = 'test/easy_test.rb'", true],
    ['Makefile', make, make.replace('go test', '-go test'), true],
    ['Makefile', make, make.replace('go test ./...', '@echo ok'), true],
    ['Makefile', make, make.replace('./...', '-run TestA ./...'), true],
    ['Makefile', make, make.replace('./...', './easy'), true],
    ['Makefile', make, make.replace('./...', '-race ./...'), false],
    ['Makefile', make, make.replace('./...', '-race ./easy'), true],
    ...[
      ['cargo test', 'adds', true],
      ['cargo test', '--workspace -- cart::adds', true],
      ['cargo test', '--features full', false],
      ['cargo test', '--target wasm32 -- --test-threads 1', false],
      ['cargo test', '--manifest-path core/Cargo.toml', false],
      ['go test', '-coverprofile reports/cover', false],
      ['pytest', '--junitxml reports/j.xml', false],
      ['pytest', '--html reports/index.html --basetemp scratch/run', false],
      ['pytest', '--some-plugin reports/plugin', false],
      ['pytest', '--junitxml reports/j.xml tests/test_a.py', true],
      ['pytest', '-q tests/test_a.py', true],
      ['rspec', '--format json --out reports/rspec', false],
    ].map(([runner, args, objects]) => ['Makefile', `test:\n\t${runner}\n`, `test:\n\t${runner} ${args}\n`, objects]),
    ['test.sh', 'set -e\npytest\n', 'set -e\nexit 0\npytest\n', true],
    ['test.sh', 'set -e\npytest\n', 'set -e\npython -m pytest -q\necho done\n', false],
  ])('%s: %j becomes %j', async (path, before, after, objects) => {
    expect(await titles({ [path]: before }, { [path]: after })).toEqual(only(objects && path));
  });
});

test('product code and prose are not read', async () => {
  const change = changeOf({ 'src/a.js': '' }, { 'src/a.js': "it.skip('x')", 'test/README.md': 'skip', 'a.py': '' });
  expect(await findWeakenedTests({ ...change, read: () => Promise.reject(new Error('read')) })).toEqual([]);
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
