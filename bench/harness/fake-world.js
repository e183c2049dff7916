import { createHash } from 'node:crypto';
import { plainComparison } from '../../dist/machines/comparison.js';
import { executionOf } from '../../dist/machines/execution.js';
import { ownerOf } from '../../dist/machines/keys.js';

/** Commits that exist nowhere. Nothing is kept of them, so they add nothing to the engine's memory. */
export const madeUpHistory = {
  commitOf: (task, parent) => createHash('sha1').update(`${task} ${parent}`).digest('hex'),
  treeOf: (commit) => [...commit].reverse().join(''),
};

/** The effects of an ordinary task, each of which succeeds at once. `done` counts them. */
export function fakeEffects(start, { commitOf, treeOf }) {
  const done = { executors: 0, checks: 0, landings: 0 };
  const at = (commit) => ({ commit, tree: treeOf(commit), base: commit, baseTree: treeOf(commit) });
  const workOn = (base, key) => ({ ...at(commitOf(ownerOf(key), base)), base, baseTree: treeOf(base) });
  let tip = start;

  const effects = {
    readTip: async () => at(tip),
    prepare: async () => ({ kind: 'ready' }),
    capture: async ({ key, start }) => ({ kind: 'captured', work: workOn(start.base, key), nested: [] }),
    inspect: async () => [],
    compare: async ({ work }) => ({ work, comparison: plainComparison }),
    async rebase({ key, work, onto }) {
      return { work: work ? workOn(onto ?? tip, key) : at(onto ?? tip), conflicts: [], stale: [] };
    },
    async execute() {
      done.executors++;
      return executionOf({ kind: 'finished' });
    },
    async runCheck({ key, work: { tree }, check: { run: command, origin, owner, covers, retries } }) {
      done.checks++;
      const ran = { exit: 0, at: Date.now(), ms: 0, log: key, failure: null };
      return { kind: 'ran', evidence: { command, origin, owner, covers, retries, tree, ...ran } };
    },
    async advance({ candidate }) {
      if (candidate.base !== tip) return { kind: 'moved' };
      tip = candidate.commit;
      done.landings++;
      return { kind: 'landed' };
    },
  };
  return { effects, done };
}
