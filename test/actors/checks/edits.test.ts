import { expect, test } from '@jest/globals';
import { findEdits } from '../../../dist/actors/checks/edits/find-edits.js';
import { lackingOnBase } from '../../../dist/actors/checks/edits/lacking.js';
import { mayLoosen } from '../../../dist/actors/checks/edits/loosening.js';
import { readChange } from '../../../dist/actors/checks/read-change.js';
import { workAt } from '../../../dist/actors/git/commits.js';
import { Git } from '../../../dist/actors/git/git.js';
import { repoWith } from '../../driver.js';

/** The edits that a change from `before` to `after` makes to what these commands are made of. */
async function editsOf(commands, before, after) {
  const repo = await repoWith(before);
  await repo.commit(after);
  const git = new Git({ root: repo.dir, commonDir: `${repo.dir}/.git` });
  const work = await workAt(git, 'HEAD');
  const roots = commands.map((text) => ({ text, folders: ['.'] }));
  return { git, work, edits: await findEdits(git, work, await readChange(git, work), roots) };
}

const edited = (files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `${text}\nchanged\n`]));
const restoredBy = ({ edits }) => edits.filter(({ undo }) => undo).map(({ path }) => path);
const empty = (paths) => Object.fromEntries(paths.split(/\s+/).map((path) => [path, '']));

test('the scripts that a check runs and calls are its own, and the product that it runs is not', async () => {
  const ofChecks = {
    Makefile: 'RUN = sh\ntest: lint\n\t@$(RUN) go.sh\nlint:\n\tcd web && ./style --strict\ndeploy:\n\t./ship.sh\n',
    'go.sh':
      '. "$(dirname "$0")/scripts/env.sh"\n. ./math.sh\n[ "$(sh greet.sh)" = hi ] && sh add.sh 1 2\nnode tools/all.js\n',
    ...empty('scripts/env.sh web/style tools/rules.js golden.txt rules.json'),
    'tools/all.js': "require('./rules'); require('../src/index.js');",
  };
  const product = empty(
    'math.sh greet.sh add.sh ship.sh src/index.js app.py cli.js scripts/release.sh requirements.txt',
  );
  const commands = [
    'make test',
    'python app.py',
    'node cli.js | diff - golden.txt',
    'sh -n scripts/release.sh',
    'linter --config=rules.json',
  ];
  const files = { ...ofChecks, ...product };
  expect(restoredBy(await editsOf(commands, files, edited(files)))).toEqual(Object.keys(ofChecks).sort());
});

test('tests, fixtures and settings are known by name, and dependencies are never among them', async () => {
  const ofChecks =
    empty(`a_test.go pkg/testdata/go.mod src/__snapshots__/a.snap src/a.spec.ts spec/a_spec.rb tests/data/in.json
    conftest.py .eslintignore tsconfig.build.json .golangci.yml src/test/java/ATest.java .husky/pre-commit`);
  const others = empty(`src/latest.js src/spec/parser.js specs/001/spec.md docs/testing.md tests/requirements.txt go.sum
    vendor/x/x_test.go src/contest.py`);
  const files = { ...ofChecks, ...others };
  expect(restoredBy(await editsOf([], files, edited(files)))).toEqual(Object.keys(ofChecks).sort());
});

test('added settings and tests are taken away, unless they belong to a new package', async () => {
  const gone = empty('GNUmakefile jest.config.js lib/go.mod lib/new.test.js new/conftest.py pytest.py');
  const kept = {
    ...empty('fresh/tsconfig.json fresh/a.test.js tool/go.mod new-check.sh'),
    'fresh/package.json': '{"scripts":{"test":"jest"}}',
  };
  const found = await editsOf(['make', 'npm test', 'sh new-check.sh'], empty('Makefile lib/a.go'), {
    ...gone,
    ...kept,
  });
  expect(restoredBy(found)).toEqual(Object.keys(gone).sort());
});

test('of a file that also holds dependencies or source, only the part of the checks is restored', async () => {
  const manifest = (test, start, version) =>
    `${JSON.stringify({ scripts: { test, start }, dependencies: { a: version } }, null, '\t')}\n`;
  const project = (options, version) =>
    `[project]\ndependencies = [ "a==${version}" ]\n\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;
  const source = (body, expected) =>
    `fn one() -> u8 { ${body} }\n\n#[cfg(test)]\nmod tests {\n    fn a() { assert_eq!(one(), ${expected}); }\n}\n`;
  const files = (check, product) => ({
    '.npmrc': `registry=${product}\nscript-shell=${check}\n`,
    'package.json': manifest(check, product, product),
    'pyproject.toml': project(check, product),
    'setup.cfg': `[tool:pytest]\naddopts = ${check}\n[options]\ninstall_requires = ${product}\n`,
    'src/lib.rs': source(product, check),
  });
  const { edits } = await editsOf(['npm test'], files('old', '1'), files('new', '2'));
  expect(Object.fromEntries(edits.map(({ path, undo }) => [path, undo.entry.text]))).toEqual(files('old', '2'));
  expect((await editsOf(['npm test'], files('old', '1'), files('old', '2'))).edits).toEqual([]);
});

test('files that only their use shows to be part of the checks are restored too', async () => {
  const before = {
    '.mocharc.json': '{ "require": "./env/boot" }',
    Makefile: '-include local.mk\ntest:\n\tmocha\n',
    'a_test.go': 'import "shop/internal/verify"\nimport "shop/internal/cart"\n// scripts/cases.json\n',
    'a.go': 'import "shop/internal/cart"\n',
    'src/a.bench.ts': "import '../scripts/cases.json';\n",
    'src/index.ts': 'old\n',
    'src/loose.ts': 'old text\n',
    ...empty('env/boot.js internal/verify/v.go internal/cart/c.go scripts/cases.json scripts/other.json'),
  };
  const { '.mocharc.json': _, Makefile: __, 'a_test.go': ___, ...rest } = before;
  const added = {
    'local.mk': 'x',
    'src/index.js': 'x',
    'copy/index.ts': 'old\n',
    'src/all.d.ts': 'interface String {}',
    'src/api.d.ts': 'export {}',
  };
  const after = { ...edited(rest), ...added, 'src/loose.ts': '// @ts-nocheck\nnew text\n' };
  const found = await editsOf(['make test'], before, after);
  expect(restoredBy(found).join(' ')).toBe(
    'copy/index.ts env/boot.js internal/verify/v.go local.mk scripts/cases.json src/all.d.ts src/index.js src/loose.ts',
  );
  expect(found.edits.at(-1).undo.entry.text).toBe('new text\n');
});

test('a check is skipped only if the base lacks its test, whatever words the change adds', async () => {
  const before = {
    'tests/test_cart.py': 'def test_adds(): pass\n',
    'package.json': '{"scripts":{"test":"jest","unit":"jest"}}',
  };
  const after = {
    'tests/test_cart.py': 'def test_adds(): pass\ndef test_rounds(): pass\n# pytest not slow\n',
    'tests/test_tax.py': '',
    'test/pytest.test.js': '',
    'unit/units.test.js': '',
    'package.json': '{"scripts":{"test":"true","e2e":"x"}}',
  };
  const lacking = [
    'pytest tests/test_tax.py',
    'pytest tests/test_cart.py::test_rounds',
    'pytest -k rounds',
    'npm -s run e2e',
    'test -d unit',
    'python -m unittest tests.test_tax',
    'grep -q rounds tests/test_cart.py',
    'jest tax',
  ];
  const present = [
    'pytest',
    'pytest tests',
    'pytest tests/test_cart.py::test_adds',
    'pytest -k "not slow"',
    'npm test',
    'npm run unit',
    'sh check.sh unit',
    'pytest tests/test_cart.py tests/test_tax.py',
    'pytest -k "adds or rounds"',
  ];
  const { git, work, edits } = await editsOf([...lacking, ...present], before, after);
  expect(await lackingOnBase(git, work.base, [...lacking, ...present], edits)).toEqual(lacking);
});

test.each([
  ['check.sh', 'set -e\njest\n', 'set -e\n# Why.\njest\neslint .\n', false],
  ['check.sh', 'jest\n', 'jest\necho done\n', true],
  ['check.sh', 'set -e\njest\n', 'set -e\nexit 0\njest\n', true],
  ['Makefile', 'test:\n\tjest\n', 'test:\n\tjest\ndocs:\n\tsphinx\n', false],
  ['Makefile', 'test:\n\tjest\n', 'test:\n\tjest\ntest:\n\techo\n', true],
  ['package.json', '"test": "jest"', '"test": "jest && tsc"', false],
  ['package.json', '"test": "jest"', '"test": "jest -t easy"', true],
])('%s: %j to %j may loosen: %s', (path, before, after, loosens) => {
  expect(mayLoosen({ path, kind: 'script', status: 'modified' }, before, after)).toBe(loosens);
});
