import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pathOfKey } from '../../dist/actors/names.js';
import { originFile, storedOrigin } from '../../dist/engine/locate/run-location.js';
import { agent } from '../../test/driver.js';
import { commitOf, emptyRepo, fastImport, repoOf, sourceFile, verify } from './repository.js';
import { idsOf, tasksAs } from './shapes.js';

// Stored runs that the real command line opens. The real engine writes them over fake effects, which hand it real
// commits: to land 10,000 tasks with git would take longer than all the rest of the benchmark.

const child = fileURLToPath(new URL('./stored-child.js', import.meta.url));
const files = 200;
const branch = 'refs/heads/ashore/work';
const prepared = 'refs/bench/prepared';

/** The agent's first act is to write the time, in ms, to `started.tally`. Then it waits. */
const planOf = (count) => ({
  verify,
  ...agent('date +%s%3N >> "$SCRATCH/started.tally"; sleep 600'),
  tasks: tasksAs('layers', count, (id) => ({ prompt: `Carry out ${id}, and keep the tests passing.` })),
});

/** Lands the first tasks of the plan, less those that have landed. The engine is killed if others remain. */
async function land(repo, landed, count) {
  const ids = idsOf(landed);
  const stream = ids.map((id, index) => {
    const message = `${id}\n\nAshore-Task: ${id}\nAshore-Run: work\n`;
    const change = [sourceFile(index % (files - 1)), `export const last = '${id}';\n`];
    return commitOf({ ref: prepared, message, files: [change], from: index === 0 && 'refs/heads/main' });
  });
  await fastImport(repo, stream.join(''));
  const log = (await repo.git('log', '--reverse', '--format=%s %H %T %P', prepared)).split('\n');
  const commits = log
    .map((line) => line.split(' '))
    .map(([task, commit, tree, parent]) => ({ task, commit, tree, parent }));

  const input = JSON.stringify(commits);
  const ended = await repo.exec(process.execPath, [child], { stdin: 'pipe', input, reject: false });
  assert.equal(ended.signal ?? ended.exitCode, landed < count ? 'SIGKILL' : 0, ended.stderr);
  const refs = commits.map(({ task, commit }) => `update refs/ashore/work/${pathOfKey(`${task}/1`)} ${commit}\n`);
  const updates = `${refs.join('')}update ${branch} ${commits.at(-1).commit}\ndelete ${prepared}\n`;
  await repo.exec('git', ['update-ref', '--stdin'], { stdin: 'pipe', input: updates });
  // A real run has git do this every few dozen tasks.
  await repo.git('pack-refs', '--all');
  return repo;
}

export async function copyOf({ dir }) {
  const repo = await emptyRepo();
  await repo.exec('cp', ['-a', `${dir}/.`, '.']);
  // A run remembers where its worktrees go, and the copy's must go with the copy.
  const origin = { ...storedOrigin(repo.stateOf()), stateHome: repo.env.XDG_STATE_HOME };
  writeFileSync(join(repo.stateOf(), originFile), JSON.stringify(origin));
  return repo;
}

const made = new Map();

/** Rows share a stored run, so whatever would change it takes a copy. With a `cache` folder, later calls share it too. */
async function storedRun({ count, landed, cache }, start) {
  const name = `${landed}-of-${count}`;
  if (made.has(name)) return made.get(name);
  const dir = cache && resolve(cache, name);
  const isCached = dir && existsSync(dir);
  console.error(`  ${isCached ? 'copying' : 'making'} a run with ${landed} of ${count} tasks landed`);
  const repo = isCached ? await copyOf({ dir }) : await land(await start(), landed, count);

  const { state, tasks, warnings } = await repo.status();
  const found = { state, landed: tasks.filter((task) => task.state === 'landed').length, warnings };
  assert.deepEqual(found, { state: landed < count ? 'interrupted' : 'done', landed, warnings: [] });
  if (dir && !isCached) {
    mkdirSync(cache, { recursive: true });
    await repo.exec('cp', ['-a', '.', dir]);
  }
  made.set(name, repo);
  return repo;
}

export const halfOf = (count) => Math.ceil(count / 2);

export const killedRun = (count, cache) =>
  storedRun({ count, landed: halfOf(count), cache }, async () => {
    const repo = await repoOf(files);
    repo.plan(planOf(count));
    return repo;
  });

export const finishedRun = (count, cache) =>
  storedRun({ count, landed: count, cache }, async () => copyOf(await killedRun(count, cache)));
