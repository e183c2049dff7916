import { syncName } from '../../../dist/machines/task/sync.js';

const forges = new WeakMap();

/**
 * A repository's remote: its base, its branches and their pull requests, and the landed commits that the base has.
 * Of the base's files, the integration branch takes only `upstream`. The file `synced` names the commit of the base that a sync took.
 */
export function forgeOf(git) {
  if (!forges.has(git))
    forges.set(git, {
      ...{ base: git.base, heads: new Map(), pulls: new Map(), landed: new Map() },
      // For each commit that `finish` proposes, the tip of the integration branch that it brings.
      tips: new Map(),
      ...{ threads: new Map(), lines: new Map(), answers: new Map() },
      arrived: new Set(git.history(git.base)),
    });
  return forges.get(git);
}

/** A teammate's commit. It may break a check by itself, or only together with a task's work. */
export function pushToBase(sim, git) {
  const forge = forgeOf(git);
  const flaws = ['clashes', ...sim.plan.verify.map(({ run }) => `breaks ${run}`)];
  const upstream = sim.goesWrong(2) ? sim.random.pick(flaws) : `at ${sim.timeline.now}`;
  forge.base = git.commit({ ...git.filesAt(forge.base), upstream }, forge.base, 'others').commit;
}

/** The files that follow-ups have added to pull requests. The integration branch never has them. */
export const answersAt = (git, commit) =>
  Object.fromEntries(Object.entries(git.filesAt(commit)).filter(([path]) => path.includes('@pr')));

/** The tip's files on top of a base, whose own `upstream` file and answers stay. */
export function mergedFiles(git, tip, base) {
  const { synced, ...files } = git.filesAt(tip);
  return { ...answersAt(git, base), ...files, upstream: git.filesAt(base).upstream ?? 'none' };
}

export const arriveAll = (git, tip) => git.history(tip).map((commit) => forgeOf(git).arrived.add(commit));

/** Squashes a pull request into the base. Whoever merges it settles any conflict in its favour. */
export function mergeIntoBase(sim, branch) {
  const { git } = sim;
  const forge = forgeOf(git);
  const [head, isWhole] = [forge.heads.get(branch), branch.startsWith('whole')];
  const { files, conflicted } = git.merge(head, forge.base);
  for (const path of conflicted) files[path] = git.filesAt(head)[path] ?? 'settled';
  forge.base = git.commit(isWhole ? mergedFiles(git, head, forge.base) : files, forge.base, 'a merge').commit;
  Object.assign(forge.pulls.get(branch), { state: 'merged', mergeCommit: forge.base });
  if (isWhole) return arriveAll(git, forge.tips.get(head));
  forge.arrived.add(forge.landed.get(branch));
  sim.issues.taskIsMerged(git.read(forge.landed.get(branch)).task);
}

/** What the fake world says of the base: which tasks it has, and what a sync must take. */
export function fakeBase(sim) {
  const { git } = sim;
  const forge = forgeOf(git);
  const deliveredOf = (commit) => (forge.arrived.has(commit) ? { commit: forge.base, line: 'base' } : undefined);
  return {
    async findDone({ sought, landed }) {
      const found = sought.flatMap(({ id, hash, scope }) => {
        const [commit] = git.landingsOf(id, git.tip ?? git.base);
        if (!forge.arrived.has(commit)) return [];
        if (git.hashes.get(commit) !== hash) git.superseded.add(commit);
        return scope === 'all' && !git.superseded.has(commit) ? { id, commit } : [];
      });
      const news = [...found, ...landed.filter(({ commit, delivered }) => !delivered && forge.arrived.has(commit))];
      return {
        done: new Map(news.map(({ id, commit }) => [id, { commit, delivered: deliveredOf(commit) }])),
        refs: { base: forge.base },
      };
    },

    async surveySync({ repo, keptAs }) {
      const [ours, { upstream }] = [git.tip, forge.base].map((commit) => git.filesAt(commit));
      if (ours.synced === forge.base || ours.upstream === upstream) return { lines: ['base'] };
      // The change conflicts if what both sides share differs from what the branch has.
      const shared = sim.goesWrong(2) ? git.commit({ ...ours, upstream: 'older' }, git.tip, 'shared').commit : git.tip;
      const change = git.commit({ ...ours, upstream, synced: forge.base }, shared, syncName(repo));
      git.refs.set(keptAs, change);
      const next = { line: 'base', title: 'Merge', words: '', base: git.startAt(forge.base), rewrites: [], change };
      return { lines: ['base'], next: { ...next, hasConflicts: shared !== git.tip, guarded: [] } };
    },
  };
}
