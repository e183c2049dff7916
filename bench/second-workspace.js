import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { emptyRepo } from './harness/repository.js';
import { atMost, duration } from './harness/table.js';
import { settle } from './harness/timed.js';

/** `project` is a folder with a package.json and its lockfile, and `setup` the command that installs them. */
export const settings = { project: fileURLToPath(new URL('..', import.meta.url)), setup: 'npm ci', rounds: 3 };

const manifests = ['package.json', '*lock.json', '*lock.yaml', 'yarn.lock', 'pnpm-workspace.yaml', '.npmrc'];

const stamp = (name) => `date +%s%3N >> "$SCRATCH/${name}.tally"`;

/** A repository with the project's manifests. It lacks the sources, so the project's scripts are taken out. */
async function repoOf(project) {
  const repo = await emptyRepo();
  // The package managers need the user's caches and settings.
  const own = Object.entries(process.env).filter(([name]) =>
    /^(XDG_(CACHE|DATA|CONFIG)_|NODE_EXTRA)|_proxy$/i.test(name),
  );
  Object.assign(repo.env, Object.fromEntries(own), {
    HOME: homedir(),
    GIT_CONFIG_GLOBAL: join(repo.scratch, '.gitconfig'),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  });
  const names = (await repo.git('-C', project, 'ls-files', '--', ...manifests)).split('\n');
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(project, name), 'utf8')]));
  const { scripts: _, ...manifest } = JSON.parse(files['package.json']);
  await repo.commit({ ...files, 'package.json': JSON.stringify(manifest), '.gitignore': 'node_modules\n' });
  return repo;
}

/** The base is checked in the first workspace. The second is ready when its task starts. */
async function timeWorkspaces(project, setup) {
  const repo = await repoOf(project);
  try {
    await settle(repo);
    const list = 'find node_modules | sort | cksum >> "$SCRATCH/files.tally"';
    const began = Date.now();
    const run = await repo.run({
      setup,
      verify: `${stamp('checking')}; ${list}; ${stamp('checked')}`,
      tasks: [{ id: 'task', run: `${stamp('working')}; ${list}; touch done` }],
    });
    assert.deepEqual(run.states(), ['landed']);
    assert.equal(new Set(repo.tally('files')).size, 1, 'The workspaces have different files.');
    const [checking, checked, working] = ['checking', 'checked', 'working'].map((name) => Number(repo.tally(name)[0]));
    return { first: checking - began, second: working - checked };
  } finally {
    await repo.discard();
  }
}

export async function run({ project, setup }, compare) {
  const warming = await repoOf(project);
  await warming.sh(setup).finally(warming.discard);
  const { copied, again } = await compare({
    copied: () => timeWorkspaces(project, setup),
    // ashore copies only an install with which `setup` begins.
    again: () => timeWorkspaces(project, `true && ${setup}`),
  });
  const line = (work, which, target) => ({
    work,
    ashore: duration(copied[which]),
    beside: `\`${setup}\` in each: ${duration(again[which])}`,
    ratio: copied[which] / again[which],
    target,
  });
  return [
    line("a second workspace with a real project's packages", 'second', atMost(0.3)),
    line('the first workspace, whose install is kept', 'first'),
  ];
}
