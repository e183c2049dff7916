import assert from 'node:assert/strict';
import { scriptedAgent, writes } from '../scripts.js';

// After the run a teammate's commit conflicts, so `sync` pays for a repair. The base moves again, and `finish --landed`
// delivers a squash. The last `run` must find nothing to pay for.

const commits =
  (file, ...lines) =>
  (repo) =>
    repo.sh(`${writes(file, ...lines)}; git add ${file}; git commit --quiet --message Teammate ${file} notes`);

export default {
  at: /@sync|@finish|pears.*: during order|^engine in (run:done|task:landed|unrecorded)/,
  everyPoint: true,
  files: { list: 'bread\n' },
  plan: {
    verify: 'grep -qx bread list',
    ...scriptedAgent({
      pears: { first: writes('list', 'bread', 'pears') },
      '@sync': { first: writes('list', 'bread', 'apples', 'pears') },
    }),
    tasks: [{ id: 'pears', prompt: 'Add pears.' }],
  },
  attempts: {},
  answered: [],
  after: [commits('list', 'bread', 'apples'), 'sync', commits('other', 'news'), 'finish --landed --squash', 'run'],

  async judgeAfter(repo, paid) {
    assert.deepEqual(paid, ['pears implement 1', '@sync remediate 1']);
    assert.equal(await repo.git('log', '--format=%s', 'main'), 'Add pears.\nTeammate\nTeammate\nStart');
    assert.deepEqual(await repo.landedOn('main'), ['pears']);
    assert.equal(await repo.sh('cat list other'), 'bread\napples\npears\nnews');
    assert.equal((await repo.status()).task('pears').delivered, true);
    const [{ deliveries }] = (await repo.ashore('history', '--json')).json.runs;
    assert.deepEqual(
      deliveries.map(({ tasks }) => tasks),
      [['pears']],
    );
    await repo.git('fsck', '--no-dangling');
    return repo.git('rev-parse', 'main^{tree}');
  },
};
