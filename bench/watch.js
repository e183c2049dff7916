import assert from 'node:assert/strict';
import { closeGitea, giteaHost, hasGitea } from '../test/scenarios/forge/gitea-host.js';
import { teamOn } from '../test/scenarios/forge/team.js';
import { atTheEnd, discard } from './harness/cleanup.js';
import { figure, megabytes, under } from './harness/table.js';
import { whileRunning } from './harness/timed.js';
import { peakMemoryOf, shareOfCore } from './harness/usage.js';

/** The plan polls once a minute, by default. Ten polls have one at which every pull request is read in full. */
export const settings = { pulls: 3, minutes: 10, rounds: 3 };

export async function run({ pulls, minutes }, compare) {
  assert.ok(hasGitea, 'This row needs `gitea` on the PATH, or GITEA_BIN.');
  const { repo, host, said } = await teamOn({ hostFor: giteaHost });
  const end = atTheEnd(() => discard(repo).finally(closeGitea));
  const issues = [];
  for (let part = 1; part <= pulls; part++) {
    issues.push(await host.openIssue({ title: `Add part ${part}`, body: `Run: touch part-${part}` }));
    await host.label(issues.at(-1));
  }
  repo.plan({ source: { label: 'ashore' }, budget: { usd: 20, per: 'day' } });
  const engine = repo.start(['run', '--watch']);
  for (const number of issues)
    await whileRunning(engine, async () => /pull request/i.test(await said(number)), 'the pull requests');

  async function measure() {
    let requests = 0;
    host.onRequest = (_method, _path, when) => {
      if (when === 'before') requests++;
    };
    const percent = await shareOfCore(engine.pid, minutes * 60);
    assert.ok(requests > 0, 'The engine did not poll.');
    return { percent, requests: requests / minutes, memory: peakMemoryOf(engine.pid) };
  }
  const { percent, requests, memory } = (await compare({ ashore: measure }).finally(end)).ashore;
  return [
    {
      work: `\`run --watch\`, idle, with ${pulls} open pull requests`,
      ashore: `${figure(percent)}% of a core, ${figure(requests)} requests a minute, ${megabytes(memory)}`,
      target: under(0.5, '%', percent),
    },
  ];
}
