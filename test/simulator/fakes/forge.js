import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf } from '../../../dist/machines/keys.js';
import { answersAt, arriveAll, forgeOf, mergedFiles, mergeIntoBase, pushToBase } from './base.js';
import { fakePulls } from './pulls.js';

/** Stands where a task's id would, on a commit that brings the base into the integration branch. */
export const theBase = 'the base';

const obstructed = { kind: 'obstructed', message: 'the remote is away', remedy: 'ashore run' };

/** Whether the task has landed, and its change has yet to reach the remote base. */
export function isUndelivered(sim, task) {
  const { git } = sim.repositories.of(task);
  const [commit] = git.landingsOf(task);
  return sim.plan.deliver !== undefined && commit !== undefined && !forgeOf(git).arrived.has(commit);
}

/** Whether the base has all that this tip of the integration branch has. */
export function hasWholeRun(git, tip) {
  const { base } = forgeOf(git);
  return git.treeOf(mergedFiles(git, tip, base)) === git.treeOf(mergedFiles(git, base, base));
}

/** The delivery effects of the fake world. Reviewers and other pushers act whenever the remote is looked at. */
export function fakeForge(sim, life) {
  const { git, random, guarantees } = sim;
  const forge = forgeOf(git);
  const isAutomatic = (whole) => (whole ? whole.isAuto === true : sim.plan.deliver === 'auto');

  const pulls = fakePulls(sim, life);

  function letOthersAct(branch, isAuto) {
    const pull = forge.pulls.get(branch);
    if (sim.goesWrong()) pushToBase(sim, git);
    if (!pull || pull.state === 'merged' || pull.isWithdrawn) return;
    pull.state = sim.goesWrong(0.5) ? 'closed' : 'open';
    if (pull.state === 'closed') sim.guarantees.pulls.wasClosed(branch);
    pull.checks = sim.goesWrong() ? random.pick(['pending', 'failed']) : 'passed';
    if (!isAuto && pull.state === 'open' && (sim.isCalm || random.chance(0.3))) mergeIntoBase(sim, branch);
  }

  return {
    ...pulls,

    async route({ repo, options: { pr, autoMerge: isAuto } }) {
      const ofRun = [...forge.pulls].filter(([name]) => name.startsWith('whole'));
      for (const [name] of ofRun) letOthersAct(name, isAuto);
      const [tip, base] = [git.tip, 'base'];
      if (pr && hasWholeRun(git, tip))
        return arriveAll(git, tip) && { tip, arrival: { repo, base, outcome: 'merged', message: '' } };
      const branch = pr ? `whole-${ofRun.filter(([, { state }]) => state === 'merged').length}` : base;
      const whole = { repo, base: { branch: base }, to: pr ? 'pull' : 'local', isAuto };
      return { tip, arrival: { repo, base, outcome: 'ready', message: '' }, delivery: { branch, whole } };
    },

    isCurrent: async ({ whole, on }) => whole.to === 'pull' || on.base.commit === forge.base,

    async survey(input) {
      const { branch, whole } = input;
      if (!whole) return pulls.survey(input);
      if (sim.goesWrong(0.5)) return obstructed;
      const isAuto = isAutomatic(whole);
      letOthersAct(branch, isAuto);
      const { isWithdrawn, ...pull } = forge.pulls.get(branch) ?? {};
      const head = forge.heads.get(branch) ?? null;
      const merge = pull.mergeCommit ? { commit: pull.mergeCommit, tree: git.read(pull.mergeCommit).tree } : null;
      const base = git.startAt(forge.base);
      return { kind: 'seen', survey: { baseName: 'base', base, head, pull: pull.url ? pull : null, merge, isAuto } };
    },

    async propose(input) {
      const { whole, commit, on } = input;
      if (!whole) return pulls.propose(input);
      if (hasWholeRun(git, commit)) return arriveAll(git, commit) && { kind: 'contained' };
      // The pull request keeps what its follow-up has pushed.
      const files = { ...(on.head && answersAt(git, on.head)), ...mergedFiles(git, commit, on.base.commit) };
      const work = git.commit(files, on.base.commit, `the run at ${commit}`);
      forge.tips.set(work.commit, commit);
      return { kind: 'built', work, isLanded: false };
    },

    async publish(input) {
      const { key, branch, whole, checked, on, notes } = input;
      if (!whole) return pulls.publish(input);
      if (sim.goesWrong(0.5)) return obstructed;
      const tip = forge.tips.get(checked.commit);
      guarantees.isDelivering(checked.commit, tip, `${key} pushed`);
      if (whole.to === 'local') {
        letOthersAct();
        if (forge.base !== on.base.commit) return { kind: 'moved' };
        forge.base = checked.commit;
        arriveAll(git, tip);
        return { kind: 'arrived' };
      }
      guarantees.pulls.personStepsIn(branch);
      forge.heads.set(branch, checked.commit);
      const opened = { number: forge.pulls.size + 1, url: branch, state: 'open', mergeCommit: null, checks: 'passed' };
      forge.pulls.set(branch, {
        ...opened,
        readiness: '',
        base: 'base',
        ...forge.pulls.get(branch),
        head: checked.commit,
      });
      const at = sim.timeline.now;
      await notes.pull.write({ base: 'base', branch, after: 0, url: branch, pushed: { tip, tree: checked.tree, at } });
      return { kind: 'published', url: branch, at };
    },

    async mergePull({ key, branch, whole, commit, base }) {
      sim.require(isAutomatic(whole), `${key} merged, and the plan did not ask for that`);
      if (forge.pulls.get(branch).state !== 'open' || forge.heads.get(branch) !== commit || forge.base !== base)
        return { kind: 'moved' };
      if (sim.goesWrong()) return obstructed;
      sim.sourceGuarantees.isMerging(key);
      mergeIntoBase(sim, branch);
      guarantees.requireChecked(whole ? commit : forge.base, `${key} merged`);
      return { kind: 'agreed' };
    },

    async withdraw({ key, branch }) {
      const [commit] = git.landingsOf(ownerOf(key));
      const isOnBranch = commit !== undefined && commit === forge.landed.get(branch);
      const mayClose = !isOnBranch || sim.sourceGuarantees.wasWithdrawn(ownerOf(key));
      sim.require(mayClose, `${key} withdrew a task that is on the branch`);
      if (forge.pulls.get(branch)?.state === 'open')
        Object.assign(forge.pulls.get(branch), { state: 'closed', isWithdrawn: !isOnBranch });
    },

    async absorb({ onto }) {
      const tip = git.startAt(onto ?? git.tip);
      const conflicts = sim.goesWrong(0.5) ? [findingOf('conflict', tip.commit, { title: 'they conflict' })] : [];
      const [{ upstream }, files] = [forge.base, tip.commit].map((commit) => git.filesAt(commit));
      const work = upstream === files.upstream ? tip : git.commit({ ...files, upstream }, tip.commit, theBase);
      return { work, conflicts, stale: [] };
    },
  };
}
