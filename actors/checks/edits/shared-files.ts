import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { orUndefined } from '../../files.js';
import type { Kind } from './kinds.js';
import type { Reach } from './reach.js';

// Some files hold the checks' settings beside dependencies or product source. Only that part is ever restored.

/** Gives `into` the checks' part of `from`. */
type Splice = (into: string, from: string) => string;

const isMapping = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** `places` are keys, each with the keys above it. */
function byKeys(
  places: string[][],
  parse: (text: string) => unknown,
  print: (data: object, like: string) => string,
): Splice {
  return (into, from) => {
    const [target, source] = [into, from].map((text) =>
      text === '' ? {} : orUndefined(() => parse(text.replace(/^\uFEFF/, ''))),
    );
    if (!isMapping(target) || !isMapping(source)) return into;
    const differing = places.filter(
      (keys) => JSON.stringify(valueAt(target, keys)) !== JSON.stringify(valueAt(source, keys)),
    );
    for (const keys of differing) put(target, keys, valueAt(source, keys));
    return differing.length > 0 ? print(target, into || from) : into;
  };
}

const valueAt = (data: unknown, keys: string[]) =>
  keys.reduce((at, key) => (isMapping(at) && Object.hasOwn(at, key) ? at[key] : undefined), data);

function put(data: Record<string, unknown>, [key = '', ...inner]: string[], value: unknown): void {
  if (inner.length > 0) {
    const next = isMapping(data[key]) ? data[key] : {};
    data[key] = next;
    put(next, inner, value);
  } else if (value === undefined) delete data[key];
  else data[key] = value;
}

/** Regions are paired in order. One that `into` lacks is added at the end, if it can stand there. */
const byRegions =
  (region: RegExp, canAppend = true): Splice =>
  (into, from) => {
    const regions = [...(from.match(region) ?? [])];
    const spliced = into.replace(region, () => regions.shift() ?? '');
    return canAppend && regions.length > 0 ? `${spliced}\n${regions.join('\n')}` : spliced;
  };

const words = (text: string) => text.split(' ');
const hookKeys = words('lint-staged nano-staged commitlint simple-git-hooks husky pre-commit');
const runnerKeys = words(
  'jest mocha ava tap c8 nyc borp tsd eslintConfig eslintIgnore prettier xo standard babel wireit',
);
const productKeys = /^(p?npm|yarn|bun|type|main|module|bin|files|exports|scripts|version|workspaces)$/;
const printJson = (data: object, like: string) => `${JSON.stringify(data, null, /^[ \t]+/m.exec(like)?.[0] ?? 2)}\n`;
const inToml = (places: string[]) =>
  byKeys(
    places.map((place) => place.split('.')),
    parseToml,
    (data) => `${stringifyToml(data).trimEnd()}\n`,
  );

/** A tool's settings are under its own name. */
export const packageParts = ({ packageScripts, commands }: Reach, isForHooks = false) => {
  const tools = [...new Set([...commands].flatMap((command) => command.split(' ', 1)))].filter(
    (name) => !productKeys.test(name),
  );
  const keys = [...hookKeys, ...(isForHooks ? [] : [...runnerKeys, ...tools])];
  return byKeys(
    [...[...packageScripts].map((name) => ['scripts', name]), ...keys.map((key) => [key])],
    JSON.parse,
    printJson,
  );
};

const pythonTools = words(
  'pytest coverage ruff mypy pyright ty black isort pylint flake8 tox poe hatch.envs pdm.scripts',
);

const sharedFiles: Array<[files: RegExp, kind: Kind, splice: Splice]> = [
  [
    /(^|\/)pyproject\.toml$/,
    'setting',
    inToml([...pythonTools.map((tool) => `tool.${tool}`), 'project.entry-points.pytest11']),
  ],
  [
    /(^|\/)Cargo\.toml$/,
    'setting',
    inToml(words('test lints workspace.lints profile.test package.autotests lib.test lib.doctest lib.harness')),
  ],
  [
    /(^|\/)(setup\.cfg|tox\.ini)$/,
    'setting',
    byRegions(
      /^\[(tool:)?(pytest|flake8|mypy|coverage|pycodestyle|isort).*(\r?\n(?!\[).*)*\n?|^(commands\w*|ignore_\w+) *=.*(\r?\n[ \t].*)*\n?/gm,
    ),
  ],
  [/(^|\/)\.npmrc$/, 'setting', byRegions(/^[ \t]*(script-shell|node-options|if-present|ignore-scripts)\b.*\n?/gm)],
  [
    /(^|\/)vite\.config\.\w+$/,
    'setting',
    byRegions(/^([ \t]+)test: *\{\r?\n[\s\S]*?^\1\},?\r?\n|\btest: *\{([^{}\n]|\{[^{}\n]*\})*\},?/gm, false),
  ],
  [
    /(^|\/)pom\.xml$/,
    'setting',
    byRegions(
      /<plugin>((?!<\/?plugin>)[\s\S]){0,300}?maven-(surefire|failsafe)[\s\S]*?<\/plugin>|<(skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*<[^>]*>/g,
      false,
    ),
  ],
  [
    /\.gradle(\.kts)?$/,
    'setting',
    byRegions(/^(test\b|tasks\.test\b|tasks\.\w+\W+[tT]est\b).*(\{\r?\n[\s\S]*?^\}|[^{\r\n])\r?\n/gm),
  ],
];

const inSources: typeof sharedFiles = [
  // Rust keeps a module's tests in the module's own file.
  [/\.rs$/, 'test', byRegions(/^#\[cfg\(test\)\]\r?\n(pub )?mod \w+( \{\r?\n[\s\S]*?^\}|;)\r?\n?/gm)],
  // A comment that turns a linter or the type checker off for a whole file.
  [
    /\.([cm]?[jt]sx?|vue|svelte|py|go)$/,
    'setting',
    byRegions(
      /^(\/\/|\/\*|#) *(@ts-nocheck|eslint-disable *\*\/|biome-ignore-all|(ruff|flake8): *noqa|mypy: *ignore-errors|pylint: *skip-file|lint:file-ignore).*\r?\n?/gm,
      false,
    ),
  ],
];

export function sharedFileAt(
  path: string,
  reach: Reach,
): { kind: Kind; splice: Splice; isInSource?: boolean } | undefined {
  if (/(^|\/)package\.json$/.test(path)) return { kind: 'script', splice: packageParts(reach) };
  const row = [...sharedFiles, ...inSources].find(([files]) => files.test(path));
  return row && { kind: row[1], splice: row[2], isInSource: inSources.includes(row) };
}
