import type { World } from '../actors/world.js';
import { present } from '../machines/present.js';
import { Refusal } from '../plan/refusal.js';
import type { MemoryGit } from './memory/git.js';

export const notInMemory = (what: string) =>
  new Refusal('usage', `A test run has no ${what}.`, 'Leave it out of the test, or test with openRun on a repository.');

const noForge = () => Promise.reject(notInMemory('forge'));

/** The effects on the base, a local branch that only the run moves. So each delivery is a fast-forward. */
export function baseEffects(git: MemoryGit, base: { commit: string }, branch: string) {
  const has = (commit: string) => git.history(base.commit).includes(commit);
  return {
    async route({ made }) {
      const tip = present(git.tip);
      if (made?.tip === tip) return made;
      if (has(tip)) return { tip, arrival: { base: branch, outcome: 'merged', message: `${branch} has the work` } };
      const delivery = { branch, whole: { base: { branch }, to: 'local' as const } };
      return { tip, arrival: { base: branch, outcome: 'ready', message: '' }, delivery };
    },
    survey: async () => ({
      kind: 'seen',
      survey: { baseName: branch, base: git.startAt(base.commit), head: null, pull: null, merge: null, isAuto: false },
    }),
    async propose({ commit, on }) {
      const work = { ...git.startAt(commit), base: on.base.commit, baseTree: on.base.tree };
      return has(commit) ? { kind: 'contained' } : { kind: 'built', work, isLanded: false };
    },
    isCurrent: async ({ on }) => on.base.commit === base.commit,
    async publish({ on, checked }) {
      if (on.base.commit !== base.commit) return { kind: 'moved' };
      base.commit = checked.commit;
      return { kind: 'arrived' };
    },
    async findDone({ landed }) {
      const there = new Set(git.history(base.commit));
      const delivered = { commit: base.commit, line: `refs/heads/${branch}` };
      const news = landed.filter((task) => !task.delivered && there.has(task.commit));
      return { done: new Map(news.map(({ id, commit }) => [id, { commit, delivered }])), refs: {} };
    },
    surveySync: async () => ({ lines: [branch] }),

    mergePull: noForge,
    withdraw: noForge,
    retire: noForge,
    gatherFeedback: noForge,
    post: noForge,
    listPulls: noForge,
    absorb: noForge,
    keepComment: noForge,
    repliesTo: noForge,
    closeIssue: noForge,
  } satisfies Partial<World>;
}
