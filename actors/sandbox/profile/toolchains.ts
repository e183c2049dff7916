import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isOnPath } from '../../environment.js';
import type { Rule } from '../rules.js';
import { type Environment, foldersIn, made } from './home.js';

interface Tool {
  /** Its programs, or its scripts in a project. A cache is made only for a tool that is there. */
  signs: string[];
  caches: string[];
  /** Its own folder, which also holds settings and programs. A job gets a copy. */
  folder?: string;
  omits?: string;
}

const npmCacheIn = (env: Environment) => env.npm_config_cache || join(foldersIn(env).home, '.npm');

function toolsIn(env: Environment): Tool[] {
  const { home, data, state, cache: xdgCache } = foldersIn(env);
  const cache = process.platform === 'darwin' ? join(home, 'Library/Caches') : xdgCache;
  const at = (variable: string, ...otherwise: string[]) => env[variable] || join(...otherwise);
  const within = (folder: string, names: string[], omits?: string) => ({
    folder,
    omits,
    caches: names.map((name) => join(folder, name)),
  });
  const pnpm = at('PNPM_HOME', process.platform === 'darwin' ? join(home, 'Library') : data, 'pnpm');
  const goPath = at('GOPATH', home, 'go').split(':')[0] ?? '';
  return [
    { signs: ['npm'], ...within(npmCacheIn(env), ['_cacache', '_logs']) },
    { signs: ['npm'], caches: [join(cache, 'node-gyp')] },
    { signs: ['pnpm', 'pnpm-lock.yaml'], ...within(pnpm, ['store']) },
    { signs: ['pnpm', 'pnpm-lock.yaml'], caches: [join(cache, 'pnpm'), join(state, 'pnpm')] },
    { signs: ['yarn'], caches: [at('YARN_CACHE_FOLDER', cache, 'yarn'), join(home, '.yarn/berry')] },
    { signs: ['bun'], caches: [join(home, '.bun/install/cache')] },
    { signs: ['deno'], caches: [at('DENO_DIR', cache, 'deno')] },
    { signs: ['python3'], caches: [at('PIP_CACHE_DIR', cache, 'pip')] },
    { signs: ['uv'], caches: [at('UV_CACHE_DIR', xdgCache, 'uv')] },
    { signs: ['poetry'], caches: [at('POETRY_CACHE_DIR', cache, 'pypoetry')] },
    { signs: ['pipenv'], caches: [at('WORKON_HOME', data, 'virtualenvs')] },
    { signs: ['go'], caches: [at('GOCACHE', cache, 'go-build'), at('GOMODCACHE', goPath, 'pkg'), join(goPath, 'pkg')] },
    { signs: ['cargo'], ...within(at('CARGO_HOME', home, '.cargo'), ['registry', 'git']) },
    { signs: ['cargo'], caches: env.CARGO_TARGET_DIR?.startsWith('/') ? [env.CARGO_TARGET_DIR] : [] },
    // The user's Gradle daemon would run a job's build outside the sandbox, so the job must not find it.
    {
      signs: ['gradle', 'gradlew'],
      ...within(at('GRADLE_USER_HOME', home, '.gradle'), ['caches', 'wrapper'], '^(daemon|native|\\.tmp|workers)$'),
    },
    { signs: ['mvn', 'mvnw'], ...within(join(home, '.m2'), ['repository', 'wrapper']) },
    { signs: ['dotnet'], caches: [at('NUGET_PACKAGES', home, '.nuget/packages'), join(data, 'NuGet')] },
    { signs: ['composer'], caches: [join(cache, 'composer')] },
    { signs: ['bundle'], caches: [join(home, '.bundle/cache')] },
    { signs: ['ccache'], caches: [at('CCACHE_DIR', cache, 'ccache')] },
    { signs: ['sccache'], caches: [at('SCCACHE_DIR', cache, 'sccache')] },
  ];
}

/** Folders of installed programs, which the user later runs outside any sandbox. */
function toolchainsIn(env: Environment): string[] {
  const { home, data, state, config, cache } = foldersIn(env);
  const variables = 'NVM_DIR PYENV_ROOT RUSTUP_HOME VOLTA_HOME ASDF_DATA_DIR SDKMAN_DIR RBENV_ROOT VIRTUAL_ENV';
  return [
    ...variables.split(' ').flatMap((name) => env[name] || []),
    ...'nvm pyenv rustup volta asdf sdkman rbenv gem dotnet'.split(' ').map((name) => join(home, `.${name}`)),
    ...['uv', 'mise', 'fnm', 'gem'].map((name) => join(data, name)),
    ...['ms-playwright', 'puppeteer', 'Cypress', 'node/corepack'].map((name) => join(cache, name)),
    ...[join(state, 'mise'), join(config, 'go')],
  ];
}

/** `mayInstall`: the job runs only the user's own code, so a toolchain that it installs stays. */
export function toolchainRules(env: Environment, workspace: string, mayInstall: boolean): Rule[] {
  const isThere = (sign: string) => existsSync(join(workspace, sign)) || isOnPath(sign);
  const { cache } = foldersIn(env);
  const tools = toolsIn(env).flatMap(({ signs, caches, folder, omits }): Rule[] => {
    const paths = caches.every((path) => existsSync(path)) || !signs.some(isThere) ? caches : caches.map(made);
    const copy: Rule[] = folder ? [{ path: folder, access: 'copy', omits }] : [];
    return [...copy, ...paths.map((path) => ({ path, access: 'write' as const }))];
  });
  return [
    // Any tool may start a cache of its own, but a shell or an editor runs some of what is kept there.
    { path: made(cache), access: mayInstall ? 'write' : 'copy' },
    ...toolchainsIn(env).map((path): Rule => ({ path, access: mayInstall ? 'write' : 'private' })),
    ...tools,
    // These tools install the programs that they run, and fail if they cannot add one.
    ...[
      join(npmCacheIn(env), '_npx'),
      ...['pre-commit', 'prek', 'node/corepack/v1'].map((name) => join(cache, name)),
    ].map((path): Rule => (mayInstall ? { path, access: 'write' } : { path, access: 'private', orCopy: true })),
  ];
}

/** The folders that package managers and build tools write in, for a sandbox inside ashore's to allow as well. */
export const packageCaches = (env: Environment) =>
  [foldersIn(env).cache, ...toolsIn(env).flatMap(({ folder, caches }) => folder ?? caches)].filter((path) =>
    existsSync(path),
  );

/** pnpm takes a workspace in a sandbox for another disk, and would start a store inside it. */
export function pnpmStoreIn(env: Environment, workspace: string): Environment {
  if (!['pnpm-lock.yaml', 'pnpm-workspace.yaml'].some((name) => existsSync(join(workspace, name)))) return {};
  const store = toolsIn(env).find(({ signs }) => signs[0] === 'pnpm')?.caches[0] ?? '';
  const isChosen = Object.keys(env).some((name) => /^p?npm_config_store_dir$/i.test(name));
  return isChosen ? {} : { npm_config_store_dir: store, pnpm_config_store_dir: store };
}
