import assert from 'node:assert/strict';
import { cli } from '../test/driver.js';
import { finishedRun, halfOf, killedRun } from './harness/stored-run.js';
import { atMost, timeBeside, whole } from './harness/table.js';
import { node, settle, timed } from './harness/timed.js';

export const settings = { few: 10, tasks: 10_000, cache: '', rounds: 7 };

export async function run({ few, tasks, cache }, compare) {
  const cases = [
    { count: few, landed: halfOf(few), repo: await killedRun(few), limit: 3 },
    { count: tasks, landed: halfOf(tasks), repo: await killedRun(tasks, cache), limit: 6 },
    { count: tasks, landed: tasks, repo: await finishedRun(tasks, cache), limit: 6 },
  ].map((each) => ({ ...each, work: `\`status\` on ${whole(each.count)} tasks, ${whole(each.landed)} landed` }));

  const status = ({ repo, count, landed }) =>
    timed(() => assert.match(node(repo, cli, 'status'), new RegExp(`: ${landed} of ${count} landed`)));
  await settle(cases[0].repo);
  const medians = await compare({
    node: () => timed(() => node(cases[0].repo, '-e', '0')),
    ...Object.fromEntries(cases.map((each) => [each.work, () => status(each)])),
  });
  return cases.map(({ work, limit }) => timeBeside(work, medians[work], '`node -e 0`', medians.node, atMost(limit)));
}
