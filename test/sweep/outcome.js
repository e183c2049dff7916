import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { repoBeside } from '../beside.js';
import { repoWith } from '../driver.js';

const branch = 'ashore/work';

/** All that a person would notice of their checkout: HEAD, the stash, the bytes of the index and of every file. */
const checkoutOf = (repo, edited = '.git') =>
  repo.sh(`git symbolic-ref HEAD; git rev-parse HEAD; git stash list --format=%H
    cksum .git/index .git/config; find . -name .git -prune -o -name ${edited} -prune -o -type f -exec cksum {} + | sort`);

/** The plan's repositories, each with a person's stashed, staged, changed and untracked work in its checkout. */
export async function stage({ files, filesIn = {}, plan, edits, prepare }) {
  const repo = await repoWith({ ...files, notes: 'committed\n' });
  repo.plan(plan);
  await prepare?.(repo);
  const places = [{ repo }];
  for (const [name, own] of Object.entries(filesIn))
    places.push({ name, repo: await repoBeside(repo, name, { ...own, notes: 'committed\n' }) });
  for (const place of places) {
    await place.repo.sh(`echo stashed > notes; git stash --quiet; echo staged > notes; git add notes
      echo changed > notes; echo untracked > draft`);
    place.checkout = await checkoutOf(place.repo, edits);
  }
  return { repo, places };
}

/** A person may change their own checkout. From then on it must stay as they left it. */
export async function actAsPerson({ repo, places: [home] }, act) {
  assert.equal(await checkoutOf(repo), home.checkout);
  await act(repo);
  home.checkout = await checkoutOf(repo);
}

/**
 * Runs the checks again in a clone, with no help from ashore. Each commit must pass the plan's, its own task's and
 * those of every task before it. It gives the ones that fail.
 */
export async function failingChecks(repo, plan) {
  const cwd = mkdtempSync(join(repo.scratch, 'clone-'));
  await repo.git('clone', '--quiet', '--branch', branch, '.', cwd);
  const commits = (await repo.git('rev-list', '--reverse', `main..${branch}`)).split('\n');
  const tasks = await repo.landedOn(branch);
  const checks = [plan.setup ?? [], plan.verify ?? []].flat();
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const script = commits.flatMap((commit, index) => {
    checks.push(...[plan.tasks.find(({ id }) => id === tasks[index])?.verify ?? []].flat());
    return [
      `git checkout --quiet --force --detach ${commit}; git clean -ffdxq`,
      ...checks.map((check) => `sh -c ${quote(check)} >&2 || echo ${quote(`${tasks[index]}: ${check}`)}`),
    ];
  });
  const { stdout } = await repo.exec('sh', ['-ec', script.join('\n')], { cwd });
  return stdout.split('\n').filter(Boolean);
}

export const namesUnder = (folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true }) : []);

/** Asserts what must hold after any run of the plan, however it was disturbed. It gives each branch's tree. */
export async function judge({ plan, attempts, answered, fixes = [], again = [], edits }, { repo, places }, run) {
  const ids = [...plan.tasks.map(({ id }) => id), ...fixes];
  assert.deepEqual(
    run.tasks?.map((task) => `${task.id} ${task.state} after ${task.attempts}`),
    ids.map((id) => `${id} landed after ${attempts[id] ?? 1}`),
    `the tasks did not end as the plan expects:\n${run.stderr}`,
  );
  assert.deepEqual([run.exitCode, run.state, run.warnings ?? []], [0, 'done', []]);
  assert.deepEqual([...new Set(repo.tally('answered'))].sort(), answered);
  const held = namesUnder(repo.env.XDG_STATE_HOME).filter((name) =>
    /\/(work|check|trash)-|\/installs|slots\//.test(name),
  );
  assert.deepEqual(held, []);

  const trees = [];
  for (const { name, repo: each, checkout } of places) {
    const own = [...ids, ...again].filter((id) => plan.tasks.find((task) => task.id === id)?.repo === name);
    assert.deepEqual((await each.landedOn(branch)).sort(), own.toSorted(), 'a task did not land exactly once');
    assert.deepEqual(await failingChecks(each, { ...plan, ...plan.repos?.[name] }), []);
    const locks = namesUnder(join(each.dir, '.git')).filter((path) => /\.(lock|sock)$|^worktrees\//.test(path));
    assert.deepEqual(locks, []);
    assert.equal(await checkoutOf(each, edits), checkout);
    await each.git('fsck', '--no-dangling');
    trees.push(await each.git('rev-parse', `${branch}^{tree}`));
  }
  return trees;
}
