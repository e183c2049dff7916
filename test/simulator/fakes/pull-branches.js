import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf } from '../../../dist/machines/keys.js';
import { followUpName } from '../../../dist/machines/task/follow-up.js';
import { forgeOf } from './base.js';

// The commits of pull requests. Such a commit's parent in the fake git is the commit of its base that it has taken, so
// that its change is the pull request's. Its ancestors on the branch are kept beside that.

const theAnswer = 'the answer';

/** The branch's commits up to and including this one, oldest first. */
export const lineOf = (git, commit) => forgeOf(git).lines.get(commit) ?? [commit];

export function commitOnBranch(git, files, base, parents) {
  const { lines, tips } = forgeOf(git);
  const { commit } = git.commit(files, base, `a pull request after ${parents}`);
  lines.set(commit, [...new Set([...parents.flatMap((parent) => lineOf(git, parent)), commit])]);
  if (tips.has(parents[0])) tips.set(commit, tips.get(parents[0]));
  return commit;
}

/** As `proposeTask` does it. */
export function proposeTask(sim, { key, commit: landed, on, ofRun, answer, footing, isShared, earlier, unconfirmed }) {
  const { git, audit } = sim;
  const forge = forgeOf(git);
  const { base, head, parent } = on;
  const baseOf = (commit) => git.read(commit).parent;
  const changeFrom = (ancestor, commit) => git.commit(git.filesAt(commit), ancestor, 'a change');

  /** Returns the merged files, or an obstacle. In the calm, somebody settles what no agent would be asked to. */
  function merge(change, onto, ground) {
    const { files, conflicted } = git.merge(change.commit, onto);
    if (conflicted.length === 0) return { files };
    const id = `conflict-${ground?.merges ? onto : change.commit}`;
    const { answered = [] } = audit.machine(`delivery/${key.split('.')[0]}`).context;
    if (sim.isCalm && !(ground && on.answerer && !answered.includes(id))) {
      for (const path of conflicted) files[path] = git.filesAt(change.commit)[path] ?? 'settled';
      return { files };
    }
    sim.note('pull request conflicts');
    const findings = conflicted.map((file) => findingOf('conflict', onto, { title: `${file} conflicts`, file }));
    const trouble = ground && { ...ground, on: git.startAt(onto), change, id, findings };
    return { obstacle: { kind: 'obstructed', message: 'it conflicts', remedy: 'ashore run', trouble } };
  }

  /** The answer as a commit of the branch. The next round replaces the record that says what it has merged. */
  function answerOnBranch() {
    if (forge.answers.has(answer.commit)) return forge.answers.get(answer.commit);
    const { change, merges } = audit.machine(`task/${followUpName(ownerOf(key))}`)?.context.round ?? {};
    const [files, start] = [git.filesAt(answer.commit), baseOf(answer.commit)];
    const place = () => {
      if (!merges) return change ? [start, []] : [baseOf(start), [start]];
      return merges.name === theAnswer ? [baseOf(merges.commit), [start, merges.commit]] : [merges.commit, [start]];
    };
    forge.answers.set(answer.commit, commitOnBranch(git, files, ...place()));
    return forge.answers.get(answer.commit);
  }

  function built(commit, placing) {
    const [{ tree }, own] = [git.read(commit), git.read(landed)];
    const isLanded = !ofRun && tree === own.tree && base.tree === git.read(own.parent).tree;
    return { kind: 'built', work: { commit, tree, base: base.commit, baseTree: base.tree }, isLanded, placing };
  }

  function first() {
    const own = answer ? answerOnBranch() : landed;
    const theirs = earlier.flatMap((commit) => git.changedBy(commit));
    const relies = git.merge(own, base.commit).conflicted.some((path) => theirs.includes(path));
    const change = { ...git.startAt(own), base: baseOf(own), baseTree: git.read(baseOf(own)).tree };
    const { files, obstacle } = merge(change, base.commit, relies ? undefined : {});
    const placing = { footing: parent && base.commit, mayRely: earlier.length > 0 };
    return obstacle ?? built(commitOnBranch(git, files, base.commit, []), placing);
  }

  function withAnswer() {
    const theirs = answer && answerOnBranch();
    if (!theirs || lineOf(git, head).includes(theirs)) return { tip: head };
    if (lineOf(git, theirs).includes(head)) return { tip: theirs };
    const shared = lineOf(git, head).findLast((commit) => lineOf(git, theirs).includes(commit)) ?? baseOf(theirs);
    const merges = { name: theAnswer, commit: theirs };
    const { files, obstacle } = merge(changeFrom(shared, theirs), head, { merges });
    return obstacle ? { obstacle } : { tip: commitOnBranch(git, files, baseOf(theirs), [head, theirs]) };
  }

  function next() {
    const { tip, obstacle } = withAnswer();
    if (obstacle) return obstacle;
    if ((answer || (head === unconfirmed && on.pull)) && !on.isAuto && !on.isBehind) return built(tip, { footing });
    const merges = { name: on.baseName, commit: base.commit };
    const merged = merge(changeFrom(baseOf(tip), base.commit), tip, { merges });
    if (merged.obstacle) return merged.obstacle;
    const placing = { footing: parent && base.commit };
    if (footing !== undefined && footing !== base.commit && !isShared)
      return built(commitOnBranch(git, merged.files, base.commit, []), { ...placing, replaces: head });
    return built(baseOf(tip) === base.commit ? tip : commitOnBranch(git, merged.files, base.commit, [tip]), placing);
  }

  const alone = git.merge(landed, base.commit);
  if (!ofRun && alone.conflicted.length === 0 && git.treeOf(alone.files) === base.tree) {
    if (parent) return { kind: 'obstructed', message: 'it adds nothing to its parent', remedy: 'ashore run' };
    forge.arrived.add(landed);
    return { kind: 'contained' };
  }
  return head ? next() : first();
}
