import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf } from '../../../dist/machines/keys.js';
import { forgeOf, pushToBase } from './base.js';

/** Stands where a task's id would, on a commit that brings the base into the integration branch. */
export const theBase = 'the base';

const obstructed = { kind: 'obstructed', message: 'the remote is away', remedy: 'ashore run' };

/** Whether the task has landed, and its change has yet to reach the remote base. */
export function isUndelivered(sim, task) {
  const { git } = sim.repositories.of(task);
  const [commit] = git.landingsOf(task);
  return sim.plan.deliver !== undefined && commit !== undefined && !forgeOf(git).arrived.has(commit);
}

/** The tip's files on top of a base, whose own `upstream` file stays. */
function mergedFiles(git, tip, base) {
  const { synced, ...files } = git.filesAt(tip);
  return { ...files, upstream: git.filesAt(base).upstream ?? 'none' };
}

/** Whether the base has all that this tip of the integration branch has. */
export function hasWholeRun(git, tip) {
  const { base } = forgeOf(git);
  return git.treeOf(mergedFiles(git, tip, base)) === git.treeOf(mergedFiles(git, base, base));
}

/** The delivery effects of the fake world. Reviewers and other pushers act whenever the remote is looked at. */
export function fakeForge(sim) {
  const { git, random, guarantees } = sim;
  const forge = forgeOf(git);
  const isAutomatic = (whole) => (whole ? whole.isAuto === true : sim.plan.deliver === 'auto');

  const arriveAll = (tip) => git.history(tip).map((commit) => forge.arrived.add(commit));

  function merge(branch) {
    const head = forge.heads.get(branch);
    const files = branch.startsWith('whole') ? mergedFiles(git, head, forge.base) : git.merge(head, forge.base).files;
    forge.base = git.commit(files, forge.base, 'a merge').commit;
    Object.assign(forge.pulls.get(branch), { state: 'merged', mergeCommit: forge.base });
    if (branch.startsWith('whole')) arriveAll(forge.tips.get(head));
    else forge.arrived.add(forge.landed.get(branch));
  }

  function letOthersAct(branch, isAuto) {
    const pull = forge.pulls.get(branch);
    if (sim.goesWrong()) pushToBase(sim, git);
    if (!pull || pull.state === 'merged' || pull.isWithdrawn) return;
    pull.state = sim.goesWrong(0.5) ? 'closed' : 'open';
    pull.checks = sim.goesWrong() ? random.pick(['pending', 'failed']) : 'passed';
    if (!isAuto && pull.state === 'open' && (sim.isCalm || random.chance(0.3))) merge(branch);
  }

  return {
    async route({ repo, options: { pr, autoMerge: isAuto } }) {
      const ofRun = [...forge.pulls].filter(([name]) => name.startsWith('whole'));
      for (const [name] of ofRun) letOthersAct(name, isAuto);
      const [tip, base] = [git.tip, 'base'];
      if (pr && hasWholeRun(git, tip))
        return arriveAll(tip) && { tip, arrival: { repo, base, outcome: 'merged', message: '' } };
      const branch = pr ? `whole-${ofRun.filter(([, { state }]) => state === 'merged').length}` : base;
      const whole = { repo, base: { branch: base }, to: pr ? 'pull' : 'local', isAuto };
      return { tip, arrival: { repo, base, outcome: 'ready', message: '' }, delivery: { branch, whole } };
    },

    isCurrent: async ({ whole, on }) => whole.to === 'pull' || on.base.commit === forge.base,

    async survey({ branch, whole }) {
      if (sim.goesWrong(0.5)) return obstructed;
      const isAuto = isAutomatic(whole);
      letOthersAct(branch, isAuto);
      const { isWithdrawn, ...pull } = forge.pulls.get(branch) ?? {};
      const head = forge.heads.get(branch) ?? null;
      const merge = pull.mergeCommit ? { commit: pull.mergeCommit, tree: git.read(pull.mergeCommit).tree } : null;
      const base = git.startAt(forge.base);
      return { kind: 'seen', survey: { baseName: 'base', base, head, pull: pull.url ? pull : null, merge, isAuto } };
    },

    async propose({ key, branch, whole, commit, on: { base, head } }) {
      if (whole && hasWholeRun(git, commit)) return arriveAll(commit) && { kind: 'contained' };
      if (whole) {
        const work = git.commit(mergedFiles(git, commit, base.commit), base.commit, `the run at ${commit}`);
        forge.tips.set(work.commit, commit);
        return { kind: 'built', work, isLanded: false };
      }
      forge.landed.set(branch, commit);
      const { files, conflicted } = git.merge(commit, base.commit);
      if (conflicted.length > 0 && !sim.isCalm) return obstructed;
      // In the calm, somebody settles it.
      for (const path of conflicted) files[path] = git.filesAt(commit)[path] ?? 'settled';
      if (git.treeOf(files) === base.tree) {
        forge.arrived.add(commit);
        return { kind: 'contained' };
      }
      const made = git.commit(files, base.commit, ownerOf(key));
      const work =
        head && git.read(head).parent === base.commit ? { ...made, commit: head, tree: git.read(head).tree } : made;
      const { tree, parent } = git.read(commit);
      return { kind: 'built', work, isLanded: work.tree === tree && base.tree === git.read(parent).tree };
    },

    async publish({ key, branch, whole, checked, on }) {
      if (sim.goesWrong(0.5)) return obstructed;
      if (whole) guarantees.isDelivering(checked.commit, forge.tips.get(checked.commit), `${key} pushed`);
      else guarantees.requireChecked(checked.commit, `${key} pushed`);
      if (whole?.to === 'local') {
        letOthersAct();
        if (forge.base !== on.base.commit) return { kind: 'moved' };
        forge.base = checked.commit;
        arriveAll(forge.tips.get(checked.commit));
        return { kind: 'arrived' };
      }
      forge.heads.set(branch, checked.commit);
      const opened = { number: forge.pulls.size + 1, url: branch, state: 'open', mergeCommit: null, checks: 'passed' };
      forge.pulls.set(branch, { ...opened, readiness: '', ...forge.pulls.get(branch), head: checked.commit });
      return { kind: 'published', url: branch, at: sim.timeline.now };
    },

    async mergePull({ key, branch, whole, commit, base }) {
      sim.require(isAutomatic(whole), `${key} merged, and the plan did not ask for that`);
      if (forge.pulls.get(branch).state !== 'open' || forge.heads.get(branch) !== commit || forge.base !== base)
        return { kind: 'moved' };
      if (sim.goesWrong()) return obstructed;
      merge(branch);
      guarantees.requireChecked(whole ? commit : forge.base, `${key} merged`);
      return { kind: 'agreed' };
    },

    async withdraw({ key, branch }) {
      const [commit] = git.landingsOf(ownerOf(key));
      sim.require(!commit || commit !== forge.landed.get(branch), `${key} withdrew a task that is on the branch`);
      if (forge.pulls.get(branch)?.state === 'open')
        Object.assign(forge.pulls.get(branch), { state: 'closed', isWithdrawn: true });
    },

    retire: async () => ({ kind: 'retired' }),
    listPulls: async () => ({ kind: 'listed', base: forge.base, stamps: new Map() }),
    ...Object.fromEntries(
      ['gatherFeedback', 'post', 'readSource', 'keepComment', 'repliesTo', 'closeIssue', 'report'].map((name) => [
        name,
        async () => sim.fail(`${name} was called, though nobody gives feedback and the plan has no source`),
      ]),
    ),

    async absorb({ onto }) {
      const tip = git.startAt(onto ?? git.tip);
      const conflicts = sim.goesWrong(0.5) ? [findingOf('conflict', tip.commit, { title: 'they conflict' })] : [];
      const [{ upstream }, files] = [forge.base, tip.commit].map((commit) => git.filesAt(commit));
      const work = upstream === files.upstream ? tip : git.commit({ ...files, upstream }, tip.commit, theBase);
      return { work, conflicts, stale: [] };
    },
  };
}
