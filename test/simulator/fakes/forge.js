import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf } from '../../../dist/machines/keys.js';

/** Stands where a task's id would, on a commit that brings the base into the integration branch. */
export const theBase = 'the base';

const forges = new WeakMap();
const obstructed = { kind: 'obstructed', message: 'the remote is away', remedy: 'ashore run' };

/** A repository's remote: its base, its branches and their pull requests, and the landed commits that it has. */
function forgeOf(git) {
  if (!forges.has(git))
    forges.set(git, { base: git.base, heads: new Map(), pulls: new Map(), landed: new Map(), arrived: new Set() });
  return forges.get(git);
}

/** Whether the task has landed, and its change has yet to reach the remote base. */
export function isUndelivered(sim, task) {
  const { git } = sim.repositories.of(task);
  const [commit] = git.landingsOf(task);
  return sim.plan.deliver !== undefined && commit !== undefined && !forgeOf(git).arrived.has(commit);
}

/** The delivery effects of the fake world. Reviewers and other pushers act whenever the remote is looked at. */
export function fakeForge(sim) {
  const { git, random, guarantees } = sim;
  const forge = forgeOf(git);
  const isAuto = sim.plan.deliver === 'auto';

  function merge(branch) {
    const { files } = git.merge(forge.heads.get(branch), forge.base);
    forge.base = git.commit(files, forge.base, 'a merge').commit;
    Object.assign(forge.pulls.get(branch), { state: 'merged', mergeCommit: forge.base });
    forge.arrived.add(forge.landed.get(branch));
  }

  function letOthersAct(branch) {
    const pull = forge.pulls.get(branch);
    if (sim.goesWrong())
      forge.base = git.commit(
        { ...git.filesAt(forge.base), upstream: `at ${sim.timeline.now}` },
        forge.base,
        'others',
      ).commit;
    if (!pull || pull.state === 'merged' || pull.isWithdrawn) return;
    pull.state = sim.goesWrong(0.5) ? 'closed' : 'open';
    pull.checks = sim.goesWrong() ? random.pick(['pending', 'failed']) : 'passed';
    if (!isAuto && pull.state === 'open' && (sim.isCalm || random.chance(0.3))) merge(branch);
  }

  return {
    async survey({ branch }) {
      if (sim.goesWrong(0.5)) return obstructed;
      letOthersAct(branch);
      const { isWithdrawn, ...pull } = forge.pulls.get(branch) ?? {};
      const head = forge.heads.get(branch) ?? null;
      const merge = pull.mergeCommit ? { commit: pull.mergeCommit, tree: git.read(pull.mergeCommit).tree } : null;
      const base = git.startAt(forge.base);
      return { kind: 'seen', survey: { baseName: 'base', base, head, pull: pull.url ? pull : null, merge, isAuto } };
    },

    async propose({ key, branch, commit, on: { base, head } }) {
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

    async publish({ key, branch, checked }) {
      if (sim.goesWrong(0.5)) return obstructed;
      guarantees.requireChecked(checked.commit, `${key} pushed`);
      forge.heads.set(branch, checked.commit);
      const opened = { number: forge.pulls.size + 1, url: branch, state: 'open', mergeCommit: null, checks: 'passed' };
      forge.pulls.set(branch, { ...opened, readiness: '', ...forge.pulls.get(branch), head: checked.commit });
      return { kind: 'published', url: branch, at: sim.timeline.now };
    },

    async mergePull({ key, branch, commit, base }) {
      sim.require(isAuto, `${key} merged, and the plan did not ask for that`);
      if (forge.pulls.get(branch).state !== 'open' || forge.heads.get(branch) !== commit || forge.base !== base)
        return { kind: 'moved' };
      if (sim.goesWrong()) return obstructed;
      merge(branch);
      guarantees.requireChecked(forge.base, `${key} merged`);
      return { kind: 'agreed' };
    },

    async withdraw({ key, branch }) {
      const [commit] = git.landingsOf(ownerOf(key));
      sim.require(!commit || commit !== forge.landed.get(branch), `${key} withdrew a task that is on the branch`);
      if (forge.pulls.get(branch)?.state === 'open')
        Object.assign(forge.pulls.get(branch), { state: 'closed', isWithdrawn: true });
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
