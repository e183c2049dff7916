import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

// After the run the base moves, so `finish` merges, checks, moves the checkout and archives the run.

export default {
  at: /@finish|^engine in (run:done|unrecorded)/,
  everyPoint: true,
  files: {},
  plan: { verify: 'test -s notes', tasks: [{ id: 'cart', run: 'echo cart > cart' }] },
  attempts: {},
  answered: [],
  after: [(repo) => repo.sh('git commit --quiet --message Notes notes'), 'finish'],

  async judgeAfter(repo) {
    const archives = readdirSync(join(repo.dir, '.git/ashore/.archive'));
    assert.deepEqual(archives.length, 1, 'the run was not archived exactly once');
    assert.equal(await repo.git('for-each-ref', 'refs/ashore/work', 'refs/heads/ashore'), '');
    assert.equal(await repo.git('rev-parse', `ashore-archive/${archives[0]}`), await repo.git('rev-parse', 'main^2'));
    assert.equal(await repo.git('rev-list', '--count', '--merges', 'main'), '1');
    assert.equal(await repo.git('status', '--porcelain', '--untracked-files=no'), '');
    await repo.git('fsck', '--no-dangling');
    return repo.git('rev-parse', 'main^{tree}');
  },
};
