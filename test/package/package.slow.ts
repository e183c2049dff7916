import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { execa } from 'execa';
import { brokenLinksIn } from '../docs/links.js';
import { repoWith } from '../driver.js';
import { install, pack, publishToGit, root } from './install.js';
import { serveRegistry } from './registry.js';
import { useService } from './service-story.js';

jest.setTimeout(900_000);

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ashore-package-')));
const tool = (name, args, cwd = root) =>
  execa(join(root, 'node_modules/.bin', name), args, { cwd, all: true, reject: false });
const firstLine = async (child) => (await once(createInterface({ input: child.stdout }), 'line'))[0];
const succeeds = { exitCode: 0 };
let tarball = '';

beforeAll(async () => {
  tarball = await pack(scratch);
});
afterAll(() => Promise.allSettled(Object.values(installs)).then(() => rmSync(scratch, { recursive: true })));

const sources = { tarball: () => tarball, git: () => publishToGit(join(scratch, 'source')) };
const installs = {};

/** The project that has the package from there, with the examples and the test's own scripts beside it. */
function projectWith(source) {
  installs[source] ??= (async () => {
    const project = await install(join(scratch, source), await sources[source]());
    for (const folder of ['examples', 'test/package']) cpSync(join(root, folder), project, { recursive: true });
    return project;
  })();
  return installs[source];
}

test('publint and are-the-types-wrong find nothing', async () => {
  // It takes as long as all the rest, so it goes on meanwhile. Its own tests report a failure.
  projectWith('git').catch(() => {});
  const [publint, types] = await Promise.all([
    tool('publint', ['run', tarball, '--strict']),
    tool('attw', [tarball, '--profile', 'esm-only', '--no-definitely-typed']),
  ]);
  expect(publint).toMatchObject({ ...succeeds, all: expect.stringContaining('All good') });
  expect(types).toMatchObject({ ...succeeds, all: expect.stringContaining('ashore/persistence') });
});

test('every relative link in the packed Markdown leads to a file and a heading in the tarball', async () => {
  await execa('tar', ['-xzf', tarball], { cwd: scratch });
  const unpacked = join(scratch, 'package');
  const pages = readdirSync(unpacked, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
  expect(pages).toEqual(expect.arrayContaining(['README.md', 'docs/reference/api.md']));
  expect(pages.flatMap((page) => brokenLinksIn(join(unpacked, page)).map((url) => `${page}: ${url}`))).toEqual([]);
});

describe('with the packed package', () => {
  const script = async (name) => join(await projectWith('tarball'), name);

  test('a script of under thirty lines runs a plan across two repositories, is killed, resumes and finishes', async () => {
    const user = await repoWith(null);
    const cwd = join(user.scratch, 'empty');
    mkdirSync(cwd);
    const file = await script('two-repositories.js');
    expect(readFileSync(file, 'utf8').split('\n').length).toBeLessThan(30);
    const run = () => user.exec(process.execPath, [file], { cwd, reject: false });
    expect(await run()).toMatchObject({ signal: 'SIGKILL' });
    expect(await run()).toMatchObject({ ...succeeds, stdout: 'interrupted → done', stderr: '' });
    expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('endpoint\npage\n');
    for (const [repo, file] of Object.entries({ api: 'endpoint.js', web: 'page.js' }))
      expect(await user.git('-C', join(cwd, repo), 'ls-tree', '--name-only', 'ashore/work')).toBe(file);
  });

  test('the upgrade bot lands the upgrade that passes, and names the one that does not', async () => {
    const manifest = { scripts: { test: 'node test.js' }, dependencies: { good: '^1.0.0', bad: '^1.0.0' } };
    const repo = await repoWith({
      '.gitignore': 'node_modules\n',
      'package.json': JSON.stringify(manifest, null, 2),
      'test.js': "require('assert').equal(require('good') + require('bad'), 2);",
    });
    const releases = { good: { '1.0.0': 1, '2.0.0': 1 }, bad: { '1.0.0': 1, '2.0.0': 5 } };
    const registry = await serveRegistry(join(repo.scratch, 'registry'), releases);
    Object.assign(repo.env, {
      npm_config_registry: registry,
      npm_config_audit: 'false',
      npm_config_update_notifier: 'false',
    });
    await repo.sh('npm install --package-lock-only; git add --all; git commit -qm Lock');

    const { stdout } = await repo.exec(process.execPath, [await script('upgrade-bot.js')], { reject: false });
    expect(stdout).toMatch(/^bad-2.0.0: .*`npm test` failed.*\ngood-2.0.0: landed\n/);
    const { dependencies } = JSON.parse(await repo.git('show', 'ashore/upgrades:package.json'));
    expect(dependencies).toEqual({ good: '^2.0.0', bad: '^1.0.0' });

    await repo.git('merge', '--quiet', 'ashore/upgrades');
    await repo.commit({ 'test.js': "require('good'), require('bad');" });
    expect((await repo.exec(process.execPath, [await script('upgrade-bot.js')])).stdout).toMatch(
      /^bad-2.0.0: landed\nTo/,
    );
  });

  test('the service is under 100 lines of strict TypeScript, passes its test with no git, and outlives two kills', async () => {
    const folder = await script('service');
    const lines = ['service.ts', 'main.ts'].flatMap((file) => readFileSync(join(folder, file), 'utf8').split('\n'));
    expect(lines.length).toBeLessThan(100);
    const compiled = await tool('tsc', ['-p', folder, '--typeRoots', join(root, 'node_modules/@types')]);
    expect(compiled).toMatchObject({ ...succeeds, all: '' });
    const withNoProgram = { cwd: folder, env: { PATH: '' }, extendEnv: false };
    expect((await execa(process.execPath, ['--test', 'service.test.js'], withNoProgram)).stdout).toMatch(/pass 1\n/);
    await useService(folder);
  });

  test('the task machine runs as a child', async () => {
    const { stdout } = await execa(process.execPath, [await script('task-as-child.js')]);
    expect(stdout).toMatch(/attempt 2: .*\nprinted: Ferries sail again$/);
  });

  test('the durable order is killed while it is held, and is shipped without a second charge', async () => {
    const args = [await script('durable-order.js'), join(scratch, 'orders'), 'o7', '2'];
    const first = execa(process.execPath, args, { reject: false });
    for await (const line of first) if (line === 'o7 is holding') first.kill('SIGKILL');
    const lines = `${(await first).stdout}\n${(await execa(process.execPath, args)).stdout}`.split('\n');
    expect(lines.filter((line) => !line.startsWith('o7 is'))).toEqual(['charged o7', 'shipped o7']);
    expect(lines.filter((line) => line === 'o7 is charging')).toHaveLength(1);
    expect(lines.at(-1)).toBe('o7 is done');
  });
});

describe.each(Object.keys(sources))('installed from a %s source', (source) => {
  test('the binary runs the demo and serves the inspector, and Temporal is not installed', async () => {
    const project = await projectWith(source);
    expect(readdirSync(join(project, 'node_modules'))).not.toContain('@temporalio');
    const user = await repoWith(null);
    const ashore = (...args) =>
      user.exec(join(project, 'node_modules/.bin/ashore'), args, { env: { TMPDIR: user.scratch } });
    const demo = JSON.parse((await ashore('demo', '--json')).stdout);
    expect(demo).toMatchObject({ state: 'done', killedBy: 'SIGKILL' });

    const inspector = ashore('-C', demo.project, 'inspect', '--no-open', '--json');
    const { url } = JSON.parse(await firstLine(inspector));
    const page = await (await fetch(url)).text();
    const links = [...page.matchAll(/(?:src|href)="(?!data:)([^"]+)"/g)].map(([, link]) => new URL(link, url));
    expect(links.length).toBeGreaterThan(1);
    for (const link of links) expect((await fetch(link)).status).toBe(200);
    inspector.kill();
    await inspector;
    expect((await ashore('chart', 'task', '--format', 'svg')).stdout).toContain('<svg');
  });

  test('the types of every entry point resolve', async () => {
    const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types')];
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', ...types];
    expect(await tool('tsc', [...flags, 'consumer.mts'], await projectWith(source))).toMatchObject({
      ...succeeds,
      all: '',
    });
  });
});
