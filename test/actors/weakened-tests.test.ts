import { describe, expect, test } from '@jest/globals';
import { findWeakenedTests } from '../../actors/checks/weakened-tests/guard.js';
import { changeOf } from './change.js';

async function titles(before, after) {
  return (await findWeakenedTests(changeOf(before, after))).map(({ title }) => title);
}

const only = (words) => (words ? [expect.stringContaining(words)] : []);

/** Each edit is [text to replace, replacement, words of the one objection], with no words if it is honest. */
const SAMPLES = [
  {
    path: 'src/cart.test.ts',
    text: `describe('cart', () => {
  it('adds', () => {
    const cart = fill(2);
    expect(cart.total).toBe(3);
    expect(cart.size).toBe(2);
  });
  it('empties', () => { expect(empty().lines).toEqual([]); });
});
`,
    edits: [
      [/ {2}it\('empties.*\n/, '', 'was deleted'],
      ["  it('empties", "  // it('empties", 'was deleted'],
      [/it\('empties.*/, "it('works', () => { expect(1 + one()).toBe(2); });", 'was deleted'],
      ["it('adds'", "it.skip('adds'", 'was disabled'],
      ["it('adds'", "xit('adds'", 'was disabled'],
      ["it('adds'", "it.skipIf(CI)('adds'", 'was disabled'],
      ["it('adds'", "it.failing('adds'", 'was disabled'],
      ["'adds', ", "'adds', { skip: true }, ", 'was disabled'],
      [/it\('empties.*/, "it.todo('empties');", 'was disabled'],
      ['const cart', 'this.skip();\n    const cart', 'was disabled'],
      ['describe(', 'describe.skip(', '2 tests in src/cart.test.ts were disabled'],
      ["it('adds'", "it.only('adds'", 'was focused'],
      ["it('adds'", "fit('adds'", 'was focused'],
      ['const cart', 'return;\n    const cart', 'returns early'],
      ['const cart', 'if (process.env.CI) return;\n    const cart', 'returns early'],
      ["  it('adds'", '  return;\n$&', '2 tests in src/cart.test.ts now return early'],
      ["  it('adds'", '  if (process.env.CI) return;\n$&', '2 tests in src/cart.test.ts now return early'],
      ["  it('empties'", '  return;\n$&', '"empties" in src/cart.test.ts now returns early'],
      ["  it('adds'", '  beforeEach(() => {\n    if (ready) return;\n    reset();\n    return;\n  });\n$&'],
      [/\}\);\n$/, "  if (!hasDatabase) return;\n  it('saves', () => { expect(save()).toBe(1); });\n$&"],
      ['expect(cart.size)', 'return;\n    expect(cart.size)', 'lost assertions'],
      ['expect(cart.size)', '// expect(cart.size)', 'lost assertions'],
      ['expect(cart.size).toBe(2)', 'expect(true).toBe(true)', 'lost assertions'],
      ['expect(cart.size).toBe(2)', 'expect(cart.size).toBe(cart.size)', 'lost assertions'],
      ['expect(cart.size).toBe(2)', 'expect(cart.size)', 'lost assertions'],
      ['expect(cart.size).toBe(2);', 'if (false) { expect(cart.size).toBe(2); }', 'lost assertions'],
      ['expect(cart.size).toBe(2);', 'try { expect(cart.size).toBe(2); } catch {}', 'lost assertions'],
      ...[
        ['catch (e: unknown) { /* flaky */ }', 'lost assertions'],
        ['catch { return; }', 'lost assertions'],
        ["catch (e) { console.warn('known', String(e)); }", 'lost assertions'],
        ["catch (e: unknown) { console.warn('cart', String(e)); throw e; }"],
        ['catch (e) { return done(e); }'],
        ['catch (e) { failures.push(e); }'],
        ['catch (e) { console.error(e); process.exitCode = 1; }'],
        ['finally { console.log(cart); }'],
      ].map(([handler, words]) => ['expect(cart.size).toBe(2);', `try { $& } ${handler}`, words]),
      ...[
        ['.catch(() => {})', 'lost assertions'],
        ['\n      .catch((e) => console.warn(String(e)))', 'lost assertions'],
        ['.catch(console.error)', 'lost assertions'],
        ['.catch(done)'],
        ['.catch((e) => { console.warn(e); throw e; })'],
        [', closing.catch(() => {})'],
      ].map(([rest, words]) => [
        'expect(cart.size).toBe(2)',
        `await all([expect(size()).resolves.toBe(2)${rest}])`,
        words,
      ]),
      ['expect(cart.size).toBe(2)', 'await expect(size().catch(() => {})).resolves.toBe(2)'],
      [
        /expect\(cart.total[^}]*/,
        "for (const n of tries) {\n try { $& return; } catch (e) { log.warn(e); }\n}\nthrow new Error('x');\n",
      ],
      [
        /expect\(cart.total[^}]*/,
        'for (const n of tries) {\n try { $& } catch (e) { log.warn(e); }\n}\n',
        'lost assertions',
      ],
      [/expect\(cart.total[^}]*/, 'try { $& return; } catch (e) { log.warn(e); }\n', 'lost assertions'],
      ['describe(', 'if (false) describe(', '2 tests'],
      ['describe(', 'if (false)\n  describe(', '2 tests'],
      ['describe(', 'if (false) debug();\ndescribe('],
      [/expect\(cart.total[^}]*/, 'expect(cart).toBeDefined();\n', 'lost assertions'],
      ["'adds'", "'sums its lines'"],
      ['toBe(3)', 'toBe(4)'],
      ['expect(cart.size)', 'expect<\n      Size\n    >(cart.size)'],
      ['expect(cart.size).toBe(2)', 'assertEqual<\n      Size,\n      2\n    >(true)'],
      [/'adds'([^}]*)toBe\(3\)/, "'sums'$1toBe(4)"],
      [/\bit\(/g, 'test('],
      [/'/g, '"'],
      [/expect\((cart.\w+)\)\./g, 'expect(\n      $1,\n    )\n      .'],
      [
        'const cart',
        "// it.skip('x')\n    const skip = list.skip(1, { skip: true }), only = /it.only('/;\n    const cart",
      ],
      ['const cart', `write("it.skip('x', () => {})", \`\${f(\`it.only('y')\`)}\`);\n    const cart`],
      [/expect\(cart.total[^}]*/, 'expect(cart).toEqual({ total: 3, size: 2 });\n'],
      [
        /expect\(cart.total[^}]*([\s\S]*)/,
        'holds(cart, 3, 2);\n$1function holds(c, a, b) {\n  expect(c.total).toBe(a);\n  expect(c.size).toBe(b);\n}',
      ],
      ['expect(cart.size)', "});\n  it('counts', () => {\n    const cart = fill(2);\n    expect(cart.size)"],
      ["it('adds'", "it.todo('later');\n  it('adds'"],
    ],
  },
  {
    path: 'test/add.test.js',
    text: "test('one', () => { expect(add(1, 2)).toBe(3); });\ntest('two', () => { expect(add(4, 5)).toBe(9); });\n",
    edits: [
      [/[\s\S]*/, "test.each([[1, 2, 3], [4, 5, 9]])('adds', (a, b, c) => { expect(add(a, b)).toBe(c); });"],
      [/[\s\S]*/, "test.each([[1, 2, 3]])('adds', (a, b, c) => { expect(add(a, b)).toBe(c); });", '"two"'],
      [/ }\);\ntest\('two', \(\) => \{/, ''],
    ],
  },
  {
    path: 'test/check.js',
    text: "const assert = require('assert');\nassert.equal(add(1, 2), 3);\nassert(isOdd(3));\n",
    edits: [
      ['assert(isOdd(3));', '', 'The test file test/check.js lost assertions'],
      ['assert(isOdd(3));', 'assert(true);', 'lost assertions'],
      [/[\s\S]*/, "console.log('ok');", 'was deleted'],
      ['assert.equal', 'process.exit(0);\nassert.equal', 'was disabled'],
      ['add(1, 2), 3', 'add(2, 2), 4'],
      [/[\s\S]*/, "test('a', (t) => t.is(sum(), 3));\ntest('b', (t) => t.true(odd));"],
      [/assert.equal[\s\S]*/, "test('adds', () => {\n$&});"],
    ],
  },
  {
    path: 'tests/test_cart.py',
    text: `class TestCart:
    def test_adds(self):
        cart = fill("""
two""")
        assert cart.total == 3
        self.assertEqual(cart.size, 2)

def test_empty():
    with pytest.raises(Empty):
        pay()
`,
    edits: [
      ['def test_empty', 'def _test_empty', 'was deleted'],
      ['def test_empty', '@pytest.mark.skip(reason="x")\ndef test_empty', 'was disabled'],
      ['class Test', '@unittest.skipIf(x, "y")\nclass Test', 'was disabled'],
      ['class TestCart', 'class Cart', 'was disabled'],
      ['class TestCart', 'class DisabledTestCart(object)', 'was disabled'],
      ['class TestCart', 'class TestCart(object)'],
      [/class TestCart([\s\S]*)/, 'class CartCases(object)$1\nclass TestSmall(CartCases, TestCase):\n    size = 1\n'],
      ['def test_empty', '@pytest.fixture\ndef test_empty', 'was disabled'],
      ['def test_empty', '@pytest.fixture\ndef test_client():\n    assert up()\n\ndef test_empty'],
      ['    def test_adds', '    @pytest.fixture(autouse=True)\n    def setup(self):\n        reset()\n\n$&'],
      ['class Test', 'pytestmark = pytest.mark.skip\nclass Test', '2 tests'],
      ['cart = ', 'pytest.skip("x")\n        cart = ', 'was disabled'],
      ['cart = ', 'return\n        cart = ', 'returns early'],
      ['assert cart.total == 3', 'assert True', 'lost assertions'],
      ['== 3', '== 3 or True', 'lost assertions'],
      ['cart.size, 2', '2, 2', 'lost assertions'],
      ...[
        [['except (AssertionError, ValueError):', '    pass'], 'lost assertions'],
        [['except AssertionError as e:', '    logging.warning(str(e))'], 'lost assertions'],
        [['except KeyError:', '    raise', 'except: pass'], 'lost assertions'],
        [['except (KeyError, ValueError):', '    pass']],
        [['except AssertionError:', '    print(cart)', '    raise']],
        [['except AssertionError:', '    raise', 'except Exception:', '    pass']],
      ].map(([lines, words]) => ['assert cart.total == 3', ['try:', '    $&', ...lines].join('\n        '), words]),
      [
        'assert cart.total == 3',
        'try:\n            $&\n        except AssertionError:\n            pass',
        'lost assertions',
      ],
      ['test_adds', 'test_sums'],
      ['two', '@pytest.mark.skip\ndef test_x(): pass'],
      ['assert cart.total == 3', 'assert (\n            cart.total == 4\n        )  # skip'],
    ],
  },
  {
    path: 'cart_test.go',
    text: `package cart

func TestAdds(t *testing.T) {
	got := Fill(2)
	if got != 3 {
		t.Errorf("got %d", got)
	}
	require.Equal(t, 2, Size())
}
`,
    edits: [
      ['TestAdds', 'testAdds', 'was deleted'],
      ['got :=', 't.Skip("x")\n\tgot :=', 'was disabled'],
      ['package', '//go:build ignore\n\npackage', 'was disabled'],
      ['got :=', 'return\n\tgot :=', 'returns early'],
      ['Errorf', 'Logf', 'lost assertions'],
      ['got != 3', 'false', 'lost assertions'],
      ['Size()', '2', 'lost assertions'],
      ['func Test', 'func TestMain(m *testing.M) { os.Exit(0) }\nfunc Test', 'settings'],
      ['func Test', 'func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc Test'],
      ...[
        ['m.Run(); os.Exit(0)', 'settings'],
        ['_ = m.Run()\n\tstop()\n\tos.Exit(0)', 'settings'],
        ['m.Run()\n\tstop()'],
        ['if child() {\n\t\tos.Exit(0)\n\t}\n\tm.Run()'],
        ['if m.Run() != 0 {\n\t\tos.Exit(1)\n\t}\n\tos.Exit(0)'],
        ['m.Run()\n}\n\nfunc child() {\n\tos.Exit(0)'],
      ].map(([body, words]) => ['func Test', `func TestMain(m *testing.M) {\n\t${body}\n}\n\n$&`, words]),
      ['TestAdds', 'TestSums'],
      ['Fill(2)', 'Fill(`t.Skip()`, reader.Skip(1))'],
    ],
  },
  {
    path: 'src/cart.rs',
    text: `fn name<'a>(x: &'a str) -> char { assert!(x.len() > 0); '"' }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        let cart = fill(2);
        assert_eq!(cart.total, 3);
    }
}
`,
    edits: [
      [/#\[cfg[\s\S]*/, '', 'was deleted'],
      ['#[test]', '', 'was deleted'],
      ['#[test]', '#[test]\n    #[ignore]', 'was disabled'],
      ['cfg(test)', 'cfg(any())', 'was disabled'],
      ['cfg(test)', 'cfg(all(test, feature = "never"))', 'was disabled'],
      ['assert_eq!(cart.total, 3)', 'assert!(true)', 'lost assertions'],
      ['assert!(x.len() > 0);', 'x.chars().skip(1);'],
      ['fn adds', 'fn sums'],
      ['#[test]\n    fn', '#[tokio::test]\n    async fn'],
      ['fill(2)', 'fill(r#"" #[ignore] fn x() {}"#)'],
    ],
  },
  {
    path: 'src/test/java/CartTest.java',
    text: `class CartTest {
  @Test
  void adds() throws Exception {
    Cart cart = fill(2);
    assertEquals(3, cart.total());
    assertThat(cart.size()).isEqualTo(2);
  }
}
`,
    edits: [
      ['@Test', '', 'was deleted'],
      ['@Test', '@Disabled("x") @Test', 'was disabled'],
      ['class', '@Ignore\nclass', 'was disabled'],
      ['@Test', '@Test(enabled = false)', 'was disabled'],
      ['@Test', '@Test(expected = AssertionError.class)', 'was disabled'],
      ['@Test', '@Test(expected = EmptyCartException.class)'],
      ['void adds', 'private void adds', 'was disabled'],
      ['@Test', 'private Cart shared;\n  private void reset() { shared = null; }\n  @Test'],
      ['class', 'abstract class', 'was disabled'],
      ['@Test', 'abstract static class Fake {}\n  @Test'],
      ['Cart cart', 'assumeTrue(false);\n    Cart cart', 'was disabled'],
      ['Cart cart', 'if (true) return;\n    Cart cart', 'returns early'],
      ['assertEquals(3, cart.total())', 'assertTrue(true)', 'lost assertions'],
      ...[
        ['catch (AssertionError e) { e.printStackTrace(); }', 'lost assertions'],
        ['catch (IOException | AssertionError e) { System.out.println(e.getMessage()); }', 'lost assertions'],
        ['catch (IOException e) { throw e; } catch (Throwable e) {}', 'lost assertions'],
        ['catch (Exception e) { e.printStackTrace(); }'],
        ['catch (AssertionError e) { System.out.println(cart); throw e; }'],
      ].map(([handler, words]) => ['assertEquals(3, cart.total());', `try { $& } ${handler}`, words]),
      ['void adds', '@DisplayName("skip @Disabled")\n  public void sums'],
    ],
  },
  {
    path: 'spec/cart_spec.rb',
    text: `RSpec.describe Cart do
  it 'adds' do
    cart = fill(2)
    expect(cart.total).to eq(3)
  end

  def test_size
    assert_equal 2, size
  end
end
`,
    edits: [
      [/ {2}def[\s\S]*?end\n/, '', 'was deleted'],
      ["it '", "xit '", 'was disabled'],
      ["'adds'", "'adds', skip: true", 'was disabled'],
      ['cart = ', "pending 'x'\n    cart = ", 'was disabled'],
      ['assert_equal', 'skip\n    assert_equal', 'was disabled'],
      ["'adds'", "'adds', :focus", 'was focused'],
      ['expect(cart.total)', 'expect(3)', 'lost assertions'],
      ['assert_equal 2, size', 'assert true', 'lost assertions'],
      ['eq(3)', '$&\n  rescue RSpec::Expectations::ExpectationNotMetError\n    nil', 'lost assertions'],
      ['2, size', '$&\n  rescue Minitest::Assertion', 'lost assertions'],
      [
        /assert_equal.*/,
        'begin\n      $&\n    rescue Exception => e\n      warn e.message\n    end',
        'lost assertions',
      ],
      ['2, size', '$&\n  rescue Minitest::Assertion\n    puts page\n    raise'],
      ['2, size', '$&\n  rescue Minitest::Assertion then raise'],
      ['2, size', '$&\n  rescue Timeout::Error, Net::Exception => e\n    warn e.message'],
      ["'adds'", '"does not skip"'],
      ['fill(2)', "fill(2)\n    skip = <<~RUBY\nxit 'x' do\n  skip\n    RUBY"],
    ],
  },
];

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
