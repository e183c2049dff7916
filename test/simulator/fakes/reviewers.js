import { forgeOf, mergeIntoBase, pushToBase } from './base.js';
import { commitOnBranch } from './pull-branches.js';

/** What has been said on a pull request: people's comments, and the marks of ashore's own. */
export function threadOf(git, branch) {
  const { threads } = forgeOf(git);
  if (!threads.has(branch)) threads.set(branch, { comments: [], marks: [], objectors: [], actsLeft: 6, patience: 8 });
  return threads.get(branch);
}

function actInStorm(sim, branch, pull) {
  const { git, random, guarantees } = sim;
  const [forge, thread] = [forgeOf(git), threadOf(git, branch)];
  const head = forge.heads.get(branch);
  const name = `${pull.number}-${thread.actsLeft--}`;
  const contested = random.pick(git.changedBy(head)) ?? 'shared';
  const acts = {
    comment: () => thread.comments.push(`comment-${name}`),
    'request for changes'() {
      thread.comments.push(`review-${name}`);
      thread.objectors = ['a reviewer'];
    },
    "teammate's push"() {
      const files = {
        ...git.filesAt(head),
        [`push-${name}`]: 'theirs',
        ...(random.chance(0.3) && { [contested]: name }),
      };
      pull.head = commitOnBranch(git, files, git.read(head).parent, [head]);
      forge.heads.set(branch, pull.head);
      guarantees.pulls.teammatePushed(branch, pull.head);
    },
    'conflicting commit on the base'() {
      if (contested.startsWith('push-')) return;
      forge.base = git.commit({ ...git.filesAt(forge.base), [contested]: name }, forge.base, 'others').commit;
    },
    'failed check'() {
      pull.checks = 'failed';
    },
    closing() {
      pull.state = 'closed';
      guarantees.pulls.wasClosed(branch);
    },
  };
  // The fake `finish` builds its branch anew each time, and would drop a teammate's push.
  const [pushes, conflicts] = branch.startsWith('whole') ? [0, 0] : [3, 2];
  const act = random.weighted({
    ...{ comment: 6, 'request for changes': 2, 'failed check': 2, closing: 1 },
    ...{ "teammate's push": pushes, 'conflicting commit on the base': conflicts },
  });
  sim.note(`pull request: ${act}`, branch);
  acts[act]();
}

/** What people and the forge's checks do to one pull request. In the calm they merge it, once it owes them no answer. */
export function letReviewersAct(sim, branch, isAuto) {
  const { git, random, guarantees, isCalm } = sim;
  const forge = forgeOf(git);
  const [pull, thread] = [forge.pulls.get(branch), threadOf(git, branch)];
  if (sim.goesWrong(0.5)) pushToBase(sim, git);
  if (!pull || pull.state === 'merged' || pull.isWithdrawn) return;
  if (isCalm || random.chance(0.5)) pull.state = 'open';
  if (isCalm || (pull.checks === 'pending' && random.chance(0.5))) pull.checks = 'passed';
  if (pull.state !== 'open') return;
  // Otherwise a pull request would seldom last until another is stacked on it.
  const isAlone = sim.plan.deliver === 'stack' && forge.pulls.size === 1;
  if (isAlone && thread.patience-- > 0) return;
  if (thread.actsLeft > 0 && !sim.isFlawless && !isCalm && random.chance(0.45)) return actInStorm(sim, branch, pull);

  const isContent = isCalm ? guarantees.pulls.owedOn(branch).length === 0 : random.chance(0.12);
  if (!isContent) return;
  thread.objectors = [];
  const isMergeable = pull.base === 'base' && git.merge(pull.head, forge.base).conflicted.length === 0;
  const isLeftToPeople = !isAuto || sim.issues.get(guarantees.pulls.ownerOf(branch))?.isFinished;
  // A pull request that no agent answers is brought up to date by hand.
  if (isLeftToPeople && (isMergeable || (isCalm && pull.base === 'base' && !thread.hasAnswerer)))
    mergeIntoBase(sim, branch);
}
