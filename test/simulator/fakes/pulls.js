import { ownerOf } from '../../../dist/machines/keys.js';
import { forgeOf } from './base.js';
import { lineOf, proposeTask } from './pull-branches.js';
import { letReviewersAct, threadOf } from './reviewers.js';

export const outage = { kind: 'obstructed', message: 'the remote is away', remedy: 'ashore run', outage: 'network' };

/** The effects on a pull request that an engine sees through, as `actors/delivery/` performs them. */
export function fakePulls(sim, life) {
  const { git, random, guarantees } = sim;
  const forge = forgeOf(git);
  const isAway = () => sim.goesWrong(0.5) && !sim.note('forge outage');
  const isAutomatic = (branch) => sim.plan.deliver === 'auto' && !branch.startsWith('whole');
  /** The run's pull request may hold a task that has been reverted since, and whose checks went with it. */
  const isOnBranch = ({ id }, tip) => git.landingsOf(id)[0] === git.landingsOf(id, tip)[0];
  const openPulls = () => [...forge.pulls].filter(([, { state }]) => state === 'open');
  /** Another effect, or a crash, may come between two requests. */
  const nextRequest = () => life.wait(random.pick([1, 10, 300]));

  function pointsOf(branch) {
    const { checks, head } = forge.pulls.get(branch);
    return [...threadOf(git, branch).comments, ...(checks === 'failed' ? [`check-${head}`] : [])];
  }

  function examine({ branch, footing, parent, answerer, answered = [] }, pull, base) {
    const { marks, objectors } = threadOf(git, branch);
    const hasMoved = parent === undefined ? footing !== undefined : footing !== base.commit;
    const isBehind = hasMoved || pull.base !== (parent ?? 'base');
    if (!answerer && !isAutomatic(branch)) return { isBehind };
    const open = pointsOf(branch).filter((id) => ![...answered, ...marks.flat()].includes(id));
    return {
      feedback: { open, objectors, isChecking: pull.checks === 'pending' },
      isBehind: isBehind || git.merge(pull.head, base.commit).conflicted.length > 0,
      parting: open.length > 0 ? git.startAt(git.read(pull.head).parent) : undefined,
    };
  }

  function look(input) {
    const { branch, answerer } = input;
    const { isWithdrawn, ...pull } = forge.pulls.get(branch) ?? {};
    const parent = pull.state === 'merged' ? undefined : input.parent;
    if (parent && !forge.heads.has(parent))
      return { kind: 'obstructed', message: `${parent} is gone`, remedy: 'ashore run' };
    const base = git.startAt(parent ? forge.heads.get(parent) : forge.base);
    const merge = pull.mergeCommit ? { commit: pull.mergeCommit, tree: git.read(pull.mergeCommit).tree } : null;
    const seen = { baseName: parent ?? 'base', base, head: forge.heads.get(branch) ?? null, merge, parent, answerer };
    const needs = pull.state === 'open' && examine(input, pull, base);
    return { kind: 'seen', survey: { ...seen, pull: pull.url ? pull : null, isAuto: isAutomatic(branch), ...needs } };
  }

  return {
    async survey(input) {
      const { branch, answerer } = input;
      if ('answerer' in input) threadOf(git, branch).hasAnswerer = answerer !== undefined;
      letReviewersAct(sim, branch, isAutomatic(branch));
      const seen = isAway() ? outage : look(input);
      guarantees.pulls.isLookedAt(branch, life, seen, ownerOf(input.key));
      return seen;
    },

    async listPulls() {
      for (const branch of forge.pulls.keys()) letReviewersAct(sim, branch, isAutomatic(branch));
      if (isAway()) return outage;
      const stampOf = (branch, { head, base }) => {
        const { comments, marks, objectors } = threadOf(git, branch);
        return [head, base, comments, marks, objectors].join(' ');
      };
      const stamps = new Map(openPulls().map(([branch, pull]) => [branch, stampOf(branch, pull)]));
      return { kind: 'listed', base: forge.base, stamps };
    },

    async propose(input) {
      if (!input.ofRun) forge.landed.set(input.branch, input.commit);
      return proposeTask(sim, input);
    },

    async publish({ key, branch, ofRun, checked: { commit }, on, replaces }) {
      if (isAway()) return outage;
      const head = forge.heads.get(branch) ?? null;
      if ((forge.pulls.get(branch)?.state ?? 'open') !== 'open' || (head !== commit && head !== on.head))
        return { kind: 'moved' };
      if (ofRun) guarantees.isDelivering(commit, forge.tips.get(commit), `${key} pushed`, isOnBranch);
      else guarantees.requireChecked(commit, `${key} pushed`);
      if (head && !lineOf(git, commit).includes(head)) guarantees.pulls.isForced(key, branch, head, replaces);
      forge.heads.set(branch, commit);
      const checks = sim.goesWrong(2) ? random.pick(['pending', 'failed']) : 'passed';
      if (head !== commit) Object.assign(forge.pulls.get(branch) ?? {}, { head: commit, checks });

      await nextRequest();
      if (isAway()) return outage;
      const base = on.parent ?? 'base';
      if (!forge.pulls.has(branch)) {
        guarantees.pulls.isOpened(ownerOf(key), branch);
        const opened = { number: forge.pulls.size + 1, url: branch, state: 'open', mergeCommit: null, readiness: '' };
        forge.pulls.set(branch, { ...opened, head: commit, checks });
      }
      guarantees.pulls.isBasedOn(branch, base);
      forge.pulls.get(branch).base = base;
      return { kind: 'published', url: branch, at: sim.timeline.now };
    },

    async gatherFeedback({ branch, on, ids }) {
      if (isAway()) return outage;
      const findings = ids
        .filter((id) => pointsOf(branch).includes(id))
        .map((id) => ({ id, source: id.startsWith('check-') ? 'ci' : 'comment', title: id, evidence: id }))
        .map((point) => ({ ...point, severity: 'P1', commit: on.head }));
      guarantees.pulls.areGathered(branch, ids);
      return { kind: 'gathered', head: git.startAt(on.head), findings, replies: [] };
    },

    async post({ branch, mark }) {
      if (isAway()) return outage;
      const { marks } = threadOf(git, branch);
      if (!marks.some(([kind, key]) => kind === mark[0] && key === mark[1])) {
        guarantees.pulls.isPosted(branch, mark, marks);
        marks.push(mark);
      }
      return isAway() ? outage : { kind: 'posted' };
    },

    async retire({ key, branch }) {
      if (isAway()) return outage;
      const own = forge.pulls.get(branch);
      if (own?.state !== 'merged') {
        guarantees.pulls.isGivenUp(key, branch);
        Object.assign(own, { state: 'closed', isWithdrawn: true });
        return { kind: 'retired' };
      }
      // The closed ones too, since a reviewer may reopen one at any time.
      for (const pull of forge.pulls.values()) if (pull.base === branch) pull.base = 'base';
      await nextRequest();
      guarantees.pulls.isDeleted(key, branch);
      forge.heads.delete(branch);
      return { kind: 'retired' };
    },
  };
}
