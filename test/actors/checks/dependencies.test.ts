import { expect, test } from '@jest/globals';
import { findNewDependencies } from '../../../actors/checks/dependencies.js';
import { changeOf } from './change.js';

const json = JSON.stringify;
const pom = (...dependencies) => `<project><dependencies>${dependencies.join('')}</dependencies></project>`;
const artifact = (name, rest = '') =>
  `<dependency><groupId>g</groupId><artifactId>${name}</artifactId>${rest}</dependency>`;

test.each([
  [
    'every npm section',
    'web/app/package.json',
    '{}',
    json({
      dependencies: { d: '1' },
      devDependencies: { c: '1' },
      peerDependencies: { b: '1' },
      optionalDependencies: { '@s/a': '1' },
    }),
    ['@s/a', 'b', 'c', 'd'],
  ],
  ['a bump and a move', 'package.json', json({ dependencies: { a: '1' } }), json({ devDependencies: { a: '2' } }), []],
  [
    'an alias',
    'package.json',
    json({ dependencies: { a: '1' } }),
    json({ dependencies: { a: 'npm:@x/b@1' } }),
    ['@x/b'],
  ],
  ['a BOM', 'package.json', '{}', `\uFEFF${json({ dependencies: { a: '1' } })}`, ['a']],
  ['broken JSON', 'package.json', '{}', '{"dependencies":{"a":"1"', []],
  ['JSON of another shape', 'package.json', '{}', '{"dependencies":["a"]}', []],
  [
    'requirements',
    'requirements-dev.txt',
    'Foo_Bar==1\r\n',
    '# c\r\n-r base.txt\r\nfoo-bar>=2\r\nhttpx[http2]~=1 ; python_version>"3" # x\r\n-e .\r\n',
    ['httpx'],
  ],
  [
    'requirements by address',
    'requirements/ci.txt',
    '',
    '-e git+https://example.com/a.git#egg=a\ngit+https://me:pw@example.com/b.git@v1\n',
    ['a', 'example.com/b.git'],
  ],
  [
    'pyproject',
    'pyproject.toml',
    '[project]\nname="me"\ndependencies=["a"]',
    '[project]\nname="me"\ndependencies=["b>1"]\n[project.optional-dependencies]\nx=["a","me[y]"]\n[dependency-groups]\ndev=["c",{include-group="x"}]',
    ['b', 'c'],
  ],
  [
    'Poetry',
    'pyproject.toml',
    '',
    '[tool.poetry.dependencies]\npython="^3"\na="1"\n[tool.poetry.group.dev.dependencies]\nb="1"',
    ['a', 'b'],
  ],
  ['a workspace sibling', 'package.json', '{}', json({ dependencies: { '@me/a': 'workspace:*', b: '*' } }), ['b']],
  ['requirements with a prefix', 'dev-requirements.txt', 'a\n', 'a==2\nb\n', ['b']],
  ['requirements to compile', 'requirements.in', 'a\n', '-c pins.txt\na\nb\n', ['b']],
  ['a text that is not requirements', 'docs/prerequirements.txt', '', 'Linux\n', []],
  [
    'setup.py',
    'setup.py',
    'setup(install_requires=["a"])',
    `setup(name="me", packages=["me"], install_requires=[
      "a>=2",
      'B[x]; python_version < "3.9"',  # "z",
    ], extras_require={"dev": ["c"], "all": extras["dev"]}, tests_require=("d",))`,
    ['b', 'c', 'd'],
  ],
  [
    'setup.py with variables',
    'setup.py',
    '',
    'NEEDS = ["a"]\nWORDS = ["z"]\nsetup(install_requires=NEEDS, keywords=WORDS, extras_require=dict(dev=["b"]))',
    ['a', 'b'],
  ],
  [
    'setup.py that reads a file',
    'setup.py',
    '',
    'setup(install_requires=[line for line in open("requirements.txt")], tests_require=read("dev.txt"))',
    [],
  ],
  [
    'a Pipfile',
    'Pipfile',
    '[packages]\nFoo_Bar = "*"',
    '[packages]\nfoo-bar = "==2"\na = "*"\n[dev-packages]\nb = {version = "*"}\n[requires]\npython_version = "3"',
    ['a', 'b'],
  ],
  [
    'a gemspec',
    'me.gemspec',
    's.add_dependency "a"',
    `s.name = "me"\ns.add_runtime_dependency "a", "2"\ns.add_dependency('b')\ns.add_development_dependency(%q<c>)\n# s.add_dependency "d"`,
    ['b', 'c'],
  ],
  ['broken TOML', 'Cargo.toml', '', '[dependencies\na="1"', []],
  [
    'Cargo',
    'Cargo.toml',
    '[dependencies]\na="1"',
    '[dev-dependencies]\na="2"\nw.workspace=true\n[dependencies.x]\npackage="b"\n[target."cfg(unix)".dependencies]\nc="1"',
    ['b', 'c'],
  ],
  [
    'go.mod',
    'go.mod',
    'require x.io/a v1.0.0\n',
    'module m\nrequire (\n\tx.io/a/v2 v2.0.0\n\tx.io/b v1.0.0\n\tx.io/i v1.0.0 // indirect\n)\nrequire x.io/c v1.0.0\nexclude (\n\tx.io/e v1.0.0\n)\n',
    ['x.io/b', 'x.io/c'],
  ],
  ['a broken go.mod', 'go.mod', '', 'require (\n\tx.io/b v1.0.0\n', []],
  [
    'a Gemfile',
    'Gemfile',
    "gem 'a', '1'",
    `group :test do\n  gem "a", "2"\n  gem('b')\nend\n# gem 'c'\n=begin\ngem 'd'\n=end`,
    ['b'],
  ],
  [
    'Maven',
    'pom.xml',
    pom(artifact('a')),
    pom(
      artifact('a', '<scope>test</scope>'),
      artifact('b', '<exclusions><exclusion><groupId>x</groupId><artifactId>y</artifactId></exclusion></exclusions>'),
      `<!-- ${artifact('c')} -->`,
    ),
    ['g:b'],
  ],
  ['a broken pom', 'pom.xml', pom(), `<project>${artifact('a')}`, []],
  [
    'Gradle',
    'build.gradle',
    "implementation 'g:a:1'",
    "api 'g:a:2'\ntestImplementation group: 'g', name: 'b', version: '1'\n// api 'g:c:1'\napi project(':core')",
    ['g:b'],
  ],
  [
    'Gradle in Kotlin',
    'app/build.gradle.kts',
    '',
    'implementation(platform("g:bom:1"))\nruntimeOnly("g:a")\napi(libs.okio)',
    ['g:a', 'g:bom', 'libs.okio'],
  ],
])('%s', async (_name, path, before, after, added) => {
  expect(await findNewDependencies(changeOf({ [path]: before }, { [path]: after }))).toEqual(added);
});

test('a manifest that moves adds nothing, but the same name in another registry is new', async () => {
  const manifest = json({ dependencies: { a: '1', redis: '1' } });
  const change = changeOf({ 'package.json': manifest }, { 'web/package.json': manifest, 'requirements.txt': 'redis' });
  expect(await findNewDependencies(change)).toEqual(['redis']);
});

test('a package that another manifest has is new, unless the change touches that manifest too', async () => {
  const zod = (range) => json({ dependencies: { zod: range } });
  const before = { 'a/package.json': zod('1'), 'b/package.json': '{}' };
  const one = changeOf(before, { ...before, 'b/package.json': zod('1') });
  const files = one.files.filter(({ path }) => path === 'b/package.json');
  expect(await findNewDependencies({ ...one, files })).toEqual(['zod']);
  const both = { 'a/package.json': zod('2'), 'b/package.json': zod('2') };
  expect(await findNewDependencies(changeOf(before, both))).toEqual([]);
});

test('a change without a manifest is not read', async () => {
  const change = { ...changeOf({}, { 'src/a.js': '' }), read: () => Promise.reject(new Error('read')) };
  expect(await findNewDependencies(change)).toEqual([]);
});
