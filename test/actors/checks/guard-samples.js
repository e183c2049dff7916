/** Each edit is [text to replace, replacement, words of the one objection], with no words if it is honest. */
export const SAMPLES = [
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
      ['func Test', 'func TestMain(m *testing.M) { os.Exit(0) }\nfunc Test', 'TestMain in'],
      ['func Test', 'func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc Test'],
      ...[
        ['m.Run(); os.Exit(0)', 'TestMain in'],
        ['_ = m.Run()\n\tstop()\n\tos.Exit(0)', 'TestMain in'],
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
