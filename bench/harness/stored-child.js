import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { runOverFakes } from './fake-run.js';

// Lands the commits that were made for it, one after another. It is killed at the first task that has none.

const commits = await json(process.stdin);
const byTask = new Map(commits.map((each) => [each.task, each]));
const trees = new Map(commits.map(({ commit, tree }) => [commit, tree]));

const history = {
  treeOf: (commit) => trees.get(commit),
  commitOf(task, parent) {
    assert.equal(byTask.get(task).parent, parent, `${task} did not start in the plan's order.`);
    return byTask.get(task).commit;
  },
};

const amend = ({ effects }) => ({
  prepare(input) {
    const [task] = input.key.split('/');
    if (task.startsWith('task-') && !byTask.has(task)) process.kill(process.pid, 'SIGKILL');
    return effects.prepare(input);
  },
});

await runOverFakes({ history, jobs: 1, amend });
