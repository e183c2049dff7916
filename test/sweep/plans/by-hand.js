import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A person gets `cart` wrong, repairs it, reverts it once it has landed, and lands it again.

const cart = async (repo) => (await repo.status()).task('cart');
const types = (text) => async (repo) => writeFileSync(join((await cart(repo)).worktree, 'cart'), text);

export default {
  // The other plans have the points of checking and landing a task's own work.
  at: /task:(executing|allocating\.collecting|reverting\.queued)|reverting\.landing > landing:advancing|on (claim|revert)/,
  files: {},
  plan: { verify: '! grep -s bad cart', tasks: [{ id: 'cart', agent: 'manual', prompt: 'Add a cart.' }] },
  before: [
    ...['claim cart', types('bad'), 'submit cart', 'run', types('good'), 'claim cart', 'submit cart', 'run'],
    ...['revert cart', 'run'],
    async (repo) => {
      assert.equal((await cart(repo)).reason.kind, 'reverted');
      assert.deepEqual(await repo.filesOn('ashore/work'), ['notes']);
      assert.equal(await repo.git('rev-list', '--count', 'main..ashore/work'), '2');
      await repo.ashore('retry', 'cart', '--recheck');
    },
  ],
  again: ['cart'],
  attempts: { cart: 2 },
  answered: [],
};
