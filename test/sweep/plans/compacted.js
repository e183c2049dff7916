import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { reports } from '../../driver.js';

// Each task changes one file, and so runs the checks of those before it. Its many assumptions are in each of its
// snapshots, so that the journal's tail is closed more than once.

const ids = ['a', 'b', 'c'];
const assumptions = Array.from({ length: 50 }, (_, index) => `${index} ${'is assumed '.repeat(44)}`);

const taskOf = (id, index) => ({
  id,
  needs: ids.slice(0, index),
  run: `${reports({ assumptions })}; printf '%s\\n' ${ids.slice(0, index + 1).join(' ')} > list`,
  verify: `grep -x ${id} list`,
});

export default {
  // The other plans have the points at which nothing is compacted or removed.
  at: / (journal[-.]|snapshots\.json|\S*\.passed)|: \w+ rm \*\.\*|check:(passed|locking)/,
  everyPoint: true,
  files: {},
  plan: { tasks: ids.map(taskOf) },
  attempts: {},
  answered: [],
  after: ['status'],
  async judgeAfter(repo) {
    const names = readdirSync(repo.stateOf(), { recursive: true });
    assert(names.includes('journal-000001.jsonl.gz'), 'no tail was closed');
    assert.deepEqual(
      names.filter((name) => /\.passed$|^damaged/.test(name)),
      [],
    );
    const stories = [];
    for (const id of ids) {
      const { story } = (await repo.ashore('why', id, '--json')).json;
      stories.push(story.flatMap(({ type, owners }) => (type === 'landed' ? type : (owners ?? []))));
    }
    assert.deepEqual(stories, [['landed'], ['a', 'landed'], ['a', 'b', 'landed']]);
    return stories;
  },
};
