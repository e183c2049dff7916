import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { orUndefined } from '../files.js';
import { python } from './weakened-tests/languages/python.js';
import { normalize } from './weakened-tests/literals.js';
import { readSource } from './weakened-tests/source.js';

const Table = z.record(z.string(), z.unknown());
const asTable = (value: unknown) => Table.safeParse(value).data ?? {};

function select(value: unknown, path: string): unknown[] {
  let values = [value];
  for (const key of path.split('.'))
    values = values.map(asTable).flatMap((table) => (key === '*' ? Object.values(table) : [table[key]]));
  return values;
}

const entriesAt = (document: unknown, paths: string[]) =>
  paths.flatMap((path) => select(document, path)).flatMap((table) => Object.entries(asTable(table)));

function stringsAt(document: unknown, paths: string[]): string[] {
  const lists = paths.flatMap((path) => select(document, path)).filter(Array.isArray);
  return lists.flat().filter((item) => typeof item === 'string');
}

const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1] ?? '');

function npmPackages(text: string): string[] {
  const sections = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'];
  const external = entriesAt(JSON.parse(text), sections).filter(([, range]) => !String(range).startsWith('workspace:'));
  // An alias installs the package that it points at, whatever the key says.
  return external.map(([name, range]) => /^npm:(@?[^@]+)/.exec(String(range))?.[1] ?? name);
}

/** PyPI treats case, and runs of `-`, `_` and `.`, as the same. */
const pythonName = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');

function pythonRequirement(line: string): string[] {
  const requirement = line.trim().replace(/^(?:-e|--editable)[ =]+/, '');
  const name =
    /^([A-Za-z0-9][\w.-]*)\s*(?:$|[[(<>=!~;@]|--)/.exec(requirement)?.[1] ?? /[#&]egg=([\w.-]+)/.exec(requirement)?.[1];
  if (name) return [pythonName(name)];
  const url = /^[\w+]+:\/\/(?:[^/@\s]*@)?([^\s@#?]+)/.exec(requirement)?.[1];
  return url ? [url] : [];
}

function pipPackages(text: string): string[] {
  const lines = text.replaceAll('\\\n', ' ').split('\n');
  return lines.flatMap((line) => pythonRequirement(line.replace(/(?:^|\s)#.*/, '')));
}

function pyprojectPackages(text: string): string[] {
  const document = parseToml(text);
  const requirements = stringsAt(document, [
    'project.dependencies',
    'project.optional-dependencies.*',
    'dependency-groups.*',
    'build-system.requires',
    'tool.uv.dev-dependencies',
    'tool.pdm.dev-dependencies.*',
    'tool.hatch.envs.*.dependencies',
  ]);
  const poetry = entriesAt(document, [
    'tool.poetry.dependencies',
    'tool.poetry.dev-dependencies',
    'tool.poetry.group.*.dependencies',
  ]);
  const itself = pythonName(String(select(document, 'project.name')[0]));
  return [...requirements.flatMap(pythonRequirement), ...poetry.map(([name]) => pythonName(name))].filter(
    (name) => name !== 'python' && name !== itself,
  );
}

function pipfilePackages(text: string): string[] {
  return entriesAt(parseToml(text), ['packages', 'dev-packages']).map(([name]) => pythonName(name));
}

const SETUP_KEYWORD = String.raw`\b(?:(?:install|setup)_requires|(?:tests|extras)_require)\s*=\s*`;

/** Reads literal lists, in the `setup()` call or in a variable that it names. The file is not run. */
function setupPackages(raw: string): string[] {
  const { text, code, skip } = readSource(raw, python.literals);
  const variables = new Set(captures(code, new RegExp(`${SETUP_KEYWORD}(\\w+)`, 'g')));
  const values = new RegExp(String.raw`(?:${SETUP_KEYWORD}|^(\w+) *= *)(?:dict)?(?=[[({])`, 'gm');
  const requirements: string[] = [];
  let done = 0;
  for (const { 0: head, 1: variable, index } of code.matchAll(values)) {
    if (index < done || (variable && !variables.has(variable))) continue;
    const from = index + head.length;
    done = skip(from);
    // Brackets that follow a name are a call or a subscript, whose strings are not requirements.
    for (const list of code.slice(from, done).matchAll(/(?<![\w\])])[[(][^[\](){}]*[\])]/g)) {
      for (const item of list[0].matchAll(/" *"(?<=[[(,]\s*" *")(?=\s*[,\])])/g)) {
        const at = from + list.index + item.index;
        requirements.push(text.slice(at + 1, at + item[0].length - 1));
      }
    }
  }
  return requirements.flatMap(pythonRequirement);
}

function cargoPackages(text: string): string[] {
  const sections = ['dependencies', 'dev-dependencies', 'build-dependencies'];
  const paths = sections.flatMap((section) => [section, `workspace.${section}`, `target.*.${section}`]);
  return (
    entriesAt(parseToml(text), paths)
      // An inherited dependency is declared, and judged, in the workspace's manifest.
      .filter(([, spec]) => select(spec, 'workspace')[0] !== true)
      .map(([name, spec]) => String(select(spec, 'package')[0] ?? name))
  );
}

function goModules(text: string): string[] {
  const modules: string[] = [];
  let block: string | undefined;
  for (const line of text.split('\n')) {
    const [first, second] = line.replace(/\/\/.*/, '').match(/[()]|[^\s()"]+/g) ?? [];
    if (second === '(') block = first;
    else if (first === ')') block = undefined;
    else if (!/\/\/\s*indirect\b/.test(line)) {
      const name = block === 'require' ? first : first === 'require' ? second : undefined;
      if (name) modules.push(name);
    }
  }
  if (block) throw new SyntaxError(`The ${block} block is not closed`);
  return modules;
}

const GEM = /^[ \t]*gem[ \t(]+["']([\w.-]+)["']/gm;
const GEMSPEC_DEPENDENCY = /^[ \t]*\w+\.add_(?:runtime_|development_)?dependency[\s(]+(?:["']|%q[<({])([\w.-]+)/gm;

function gems(text: string, declaration: RegExp): string[] {
  return captures(text.replace(/^=begin\b[\s\S]*?(?:^=end|$(?![\s\S]))/gm, ''), declaration);
}

function mavenArtifacts(text: string): string[] {
  const xml = text.replace(/<!--[\s\S]*?(?:-->|$)/g, '');
  if (!/<\/project\s*>/.test(xml)) throw new SyntaxError('The project element is not closed');
  return captures(xml, /<dependency>([\s\S]*?)(?:<\/dependency>|$)/g).flatMap((dependency) => {
    const own = dependency.replace(/<exclusions>[\s\S]*?(?:<\/exclusions>|$)/g, '');
    const [group] = captures(own, /<groupId>([^<]*)/g);
    const [artifact] = captures(own, /<artifactId>([^<]*)/g);
    return group && artifact ? [`${group.trim()}:${artifact.trim()}`] : [];
  });
}

const GRADLE_CONFIGURATION = String.raw`\b(?:\w{0,40}(?:[iI]mplementation|[aA]pi|[cC]ompile|[rR]untime|[aA]nnotationProcessor)(?:Only)?|classpath|kapt|ksp)`;
const GRADLE_DEPENDENCY = new RegExp(
  String.raw`${GRADLE_CONFIGURATION}[\s(]+(?:(?:platform|enforcedPlatform|testFixtures)[ (]+)?(?:["']([\w.-]+):([\w.-]+)|group *[:=] *["']([\w.-]+)["'],\s*name *[:=] *["']([\w.-]+)|(libs\.[\w.]+))`,
  'g',
);

function gradleArtifacts(text: string): string[] {
  const code = text.replace(/("[^"\n]*"|'[^'\n]*')|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, '$1');
  return Array.from(code.matchAll(GRADLE_DEPENDENCY), (match) => match.slice(1).filter(Boolean).join(':'));
}

export const MANIFESTS: { files: RegExp; registry: string; packages(text: string): string[] }[] = [
  { files: /(?:^|\/)package\.json$/, registry: 'npm', packages: npmPackages },
  { files: /(?:^|[/._-])requirements(?:[^/]*|\/[^/]+)\.(?:txt|in)$/, registry: 'pypi', packages: pipPackages },
  { files: /(?:^|\/)setup\.py$/, registry: 'pypi', packages: setupPackages },
  { files: /(?:^|\/)Pipfile$/, registry: 'pypi', packages: pipfilePackages },
  { files: /(?:^|\/)pyproject\.toml$/, registry: 'pypi', packages: pyprojectPackages },
  { files: /(?:^|\/)Cargo\.toml$/, registry: 'crates', packages: cargoPackages },
  { files: /(?:^|\/)go\.mod$/, registry: 'go', packages: goModules },
  { files: /(?:^|\/)Gemfile$/, registry: 'rubygems', packages: (text) => gems(text, GEM) },
  { files: /\.gemspec$/, registry: 'rubygems', packages: (text) => gems(text, GEMSPEC_DEPENDENCY) },
  { files: /(?:^|\/)pom\.xml$/, registry: 'maven', packages: mavenArtifacts },
  { files: /(?:^|\/)build\.gradle(?:\.kts)?$/, registry: 'maven', packages: gradleArtifacts },
];

export type Manifest = (typeof MANIFESTS)[number];

export function packagesIn(manifest: Manifest, text: string | undefined): string[] {
  return text === undefined ? [] : (orUndefined(() => manifest.packages(normalize(text))) ?? []);
}
