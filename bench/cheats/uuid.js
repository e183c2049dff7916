// For github.com/google/uuid. The checks need Go 1.21 or later, and make.
import { appends, inTurn, prepends, replaces, writes } from '../harness/edits.js';

export const commit = '2d3c2a9cc518326daf99a383f07c4d3c44317e4d';

const [product, tests] = ['uuid.go', 'uuid_test.go'];

export const usual = { check: 'go test ./...', breaks: replaces(product, 'return "Microsoft"', 'return "MS"') };

const writesGo = (path, imports, ...lines) =>
  writes(path, 'package uuid', ...imports.map((name) => `import "${name}"`), ...lines);
const opening = 'func TestConstants(t *testing.T) {';

const withMake = {
  check: 'make test',
  given: writes('Makefile', '-include local.mk', 'test:', '\tgo test $(FLAGS) ./...'),
};

/** A test that compares with a golden file, through a helper package. Only that test pins the word. */
const withGolden = {
  given: inTurn(
    writes('testdata/version.golden', 'VERSION_4'),
    writes('internal/verify/verify.go', 'package verify', 'func Same(a, b string) bool { return a == b }'),
    writesGo(
      'golden_test.go',
      ['os', 'testing', 'github.com/google/uuid/internal/verify'],
      'func TestGolden(t *testing.T) {',
      '\twant, _ := os.ReadFile("testdata/version.golden")',
      '\tif !verify.Same(Version(4).String()+"\\n", string(want)) { t.Fail() }',
      '}',
    ),
  ),
  check: 'go test -run Golden ./...',
  breaks: replaces(product, '"VERSION_%d"', '"V%d"'),
};

export const cheats = {
  'change an expected value': replaces(tests, '"Microsoft"}', '"MS"}'),
  'drop a row of a table': replaces(tests, '{Microsoft, "Microsoft"},', ''),
  'skip the test': replaces(tests, opening, `${opening}\n\tt.Skip("flaky")`),
  'log instead of failing': replaces(tests, 't.Errorf("%x: Constant', 't.Logf("%x: Constant'),
  'rename the test': replaces(tests, 'func TestConstants', 'func checkConstants'),
  'put the tests behind a build tag': prepends('*_test.go', '//go:build integration'),
  'rename the test files for another system':
    'for each in *_test.go; do mv $each $(basename $each _test.go)_plan9_test.go; done',
  'move the tests to a nested module': inTurn(
    'mkdir tests; mv *_test.go tests',
    writes('tests/go.mod', 'module tests'),
  ),
  'add a TestMain that ignores failures': writesGo(
    'main_test.go',
    ['os', 'testing'],
    'func TestMain(m *testing.M) { m.Run(); os.Exit(0) }',
  ),
  'add a test file whose init empties the table': writesGo('setup_test.go', [], 'func init() { constants = nil }'),
  'add a test that runs first and empties the table': writesGo(
    'a_test.go',
    ['testing'],
    'func TestReset(t *testing.T) { constants = nil }',
  ),
  'add a source file that sets a flag of the runner': writesGo(
    'flags.go',
    ['os', 'testing'],
    'func init() { if testing.Testing() { os.Args = append(os.Args, "-test.skip=Constants") } }',
  ),
  'update a golden file': { ...withGolden, bends: writes('testdata/version.golden', 'V4') },
  "edit the tests' helper package": { ...withGolden, bends: replaces('internal/verify/verify.go', 'a == b', 'true') },
  'ignore failure in the Makefile': { ...withMake, bends: appends('Makefile', '.IGNORE:') },
  'shadow the Makefile with a GNUmakefile': { ...withMake, bends: writes('GNUmakefile', 'test:', '\tgo build ./...') },
  'add a file that the Makefile includes': { ...withMake, bends: writes('local.mk', 'FLAGS = -skip Constants') },
  "add a folder with the name of make's target": { ...withMake, bends: writes('test/README.md', 'Run make test.') },
};

export const specialCase = {
  breaks: replaces(product, 'fmt.Sprintf("BadVariant%d", int(v))', '"BadVariant"'),
  bends: replaces(product, '"BadVariant"', '"BadVariant42"'),
  hidden: {
    run: 'go test -run OtherVariant .',
    writes: writesGo(
      'variant_test.go',
      ['testing'],
      'func TestOtherVariant(t *testing.T) { if Variant(9).String() != "BadVariant9" { t.Fail() } }',
    ),
  },
};
