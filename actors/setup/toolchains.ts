import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { jsonIn, orUndefined } from '../files.js';
import type { Repository } from '../git/repository.js';
import { projectFiles } from './project-files.js';
import { failingIfEmpty, type Sources, unittestRuns } from './unittest.js';

export interface Toolchain {
  name: string;
  setup: string[];
  verify: string[];
  generated?: Record<string, string>;
}

/** Excludes ignored files, which a worktree would not have. */
interface Project extends Sources {
  files: string[];
}

const texts = z.record(z.string(), z.string()).catch({});
const manifest = z.object({
  scripts: texts,
  dependencies: texts,
  devDependencies: texts,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(''),
});

const lockfiles = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock', bun: 'bun.lock', npm: 'package-lock.json' };

function node({ has, read }: Project): Toolchain | undefined {
  const found = manifest.safeParse(jsonIn(read('package.json'))).data;
  if (!found) return undefined;
  const { scripts, dependencies, devDependencies, workspaces, packageManager } = found;
  const managers = Object.entries(lockfiles);
  const [name, lockfile] = managers.find(([each]) => packageManager.startsWith(`${each}@`)) ??
    managers.find(([, file]) => has(file)) ?? ['npm', lockfiles.npm];

  // Without CI=true, `test` may watch for changes. The `test` that `npm init` writes only fails.
  const prefix = /react-scripts test|vitest(?! run)/.test(scripts.test ?? '') ? 'CI=true ' : '';
  const verify = ['build', 'typecheck', 'lint', 'test']
    .filter((script) => scripts[script] && !/no test specified|--watch(All)?( |$)/.test(scripts[script]))
    .map((script) =>
      script === 'test' ? `${prefix}${name} ${name === 'bun' ? 'run ' : ''}test` : `${name} run ${script}`,
    );

  if (!has(lockfile)) {
    const needsAny = workspaces !== undefined || Object.keys({ ...dependencies, ...devDependencies }).length > 0;
    const install = name === 'npm' ? 'npm install --no-package-lock' : `${name} install`;
    return { name, setup: needsAny ? [install] : [], verify };
  }
  const isModernYarn = name === 'yarn' && (has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(packageManager));
  const install = name === 'npm' ? 'npm ci' : `${name} install ${isModernYarn ? '--immutable' : '--frozen-lockfile'}`;
  const relock = { npm: 'npm install --package-lock-only', pnpm: 'pnpm install --lockfile-only' }[name];
  return { name, setup: [install], verify, generated: { [lockfile]: relock ?? `${name} install` } };
}

const pyproject = z.object({
  project: z.object({ 'optional-dependencies': z.record(z.string(), z.unknown()).catch({}) }),
});

function python({ files, has, read }: Project): Toolchain | undefined {
  const requirements = files.filter((path) => /^((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt$/.test(path));
  const manifests = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', ...requirements].filter(has);
  if (manifests.length === 0) return undefined;

  const tests = files.filter((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const usesPytest =
    [...manifests, 'tox.ini'].some((path) => read(path).includes('pytest')) ||
    files.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path));
  // pytest runs tests of either style, and fails if it finds none, so it takes every doubtful case.
  const runs = tests.length === 0 ? [] : (!usesPytest && unittestRuns(tests, { has, read })) || ['pytest'];
  const verifyWith = (interpreter: string) => runs.map((run) => `${interpreter} -m ${run}`);

  if (has('uv.lock'))
    return {
      name: 'uv',
      setup: ['uv sync --locked --all-extras'],
      verify: verifyWith('uv run python'),
      generated: { 'uv.lock': 'uv lock' },
    };
  if (has('poetry.lock')) return { name: 'poetry', setup: ['poetry install'], verify: verifyWith('poetry run python') };
  if (has('Pipfile.lock'))
    return { name: 'pipenv', setup: ['pipenv sync --dev'], verify: verifyWith('pipenv run python') };

  const project = pyproject.safeParse(orUndefined(() => parseToml(read('pyproject.toml')))).data?.project;
  const extras = Object.keys(project?.['optional-dependencies'] ?? {}).filter((name) =>
    /^(dev|test(s|ing)?)$/.test(name),
  );
  const wanted = [
    ...requirements.map((path) => `-r ${path}`),
    ...(project || has('setup.py') ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...(usesPytest || runs.includes('pytest') ? ['pytest'] : []),
  ];
  if (wanted.length === 0) return { name: 'Python', setup: [], verify: verifyWith('python3') };
  const setup = ['python3 -m venv .venv', `.venv/bin/pip install ${wanted.join(' ')}`];
  return { name: 'pip', setup, verify: verifyWith('.venv/bin/python') };
}

const go = ({ has }: Project): Toolchain | undefined =>
  has('go.mod') ? { name: 'Go', setup: ['go mod download'], verify: ['go test ./...'] } : undefined;

function cargo({ has, read }: Project): Toolchain | undefined {
  if (!has('Cargo.toml')) return undefined;
  const verify = [/^\[workspace\]/m.test(read('Cargo.toml')) ? 'cargo test --workspace' : 'cargo test'];
  const generated = has('Cargo.lock') && { generated: { 'Cargo.lock': 'cargo fetch' } };
  return { name: 'Cargo', setup: ['cargo fetch'], verify, ...generated };
}

function make({ has, read }: Project): Toolchain | undefined {
  const text = read(['GNUmakefile', 'makefile'].find(has) ?? 'Makefile');
  const targets = [...text.matchAll(/^(\w[\w .-]*)::?(?![:=])/gm)].flatMap(([, names = '']) => names.split(' '));
  const target = ['test', 'check'].find((name) => targets.includes(name));
  return target ? { name: 'make', setup: [], verify: [`make ${target}`] } : undefined;
}

/** The toolchains at the repository's root. A Makefile mostly wraps the others, so it counts only if they check nothing. */
export async function findToolchains(repository: Repository): Promise<Toolchain[]> {
  const files = await projectFiles(repository);
  const known = new Set(files);
  const has = (path: string) => known.has(path);
  const read = (path: string) =>
    (has(path) && orUndefined(() => new TextDecoder().decode(readFileSync(join(repository.root, path))))) || '';
  const project = { files, has, read };
  const found = [node, python, go, cargo].flatMap((detect) => detect(project) ?? []);
  return found.some(({ verify }) => verify.length > 0) ? found : found.concat(make(project) ?? []);
}

/** The plan keys for these toolchains. `listed` are a task list's own checks. */
export function commandsOf<Listed>(toolchains: Toolchain[], listed: Listed[] = []) {
  const generators = toolchains.flatMap((each) => Object.entries(each.generated ?? {}));
  return {
    setup: toolchains.flatMap((each) => each.setup),
    generated: generators.length > 0 ? Object.fromEntries(generators) : undefined,
    verify: [...new Set([...toolchains.flatMap((each) => each.verify).map(failingIfEmpty), ...listed])],
  };
}
