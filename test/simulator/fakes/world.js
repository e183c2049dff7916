import { plainComparison } from '../../../dist/machines/comparison.js';
import { executionOf } from '../../../dist/machines/execution.js';
import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf, stepsOf } from '../../../dist/machines/keys.js';
import { bentFile } from '../plan.js';
import { fakeBase } from './base.js';
import { fakeForge } from './forge.js';
import { markers } from './git.js';
import * as programs from './programs.js';

/** The `World` of one process, over the repository, the worktrees and the jobs that all of them share. */
export function fakeWorld(sim, life, jobs) {
  const { git, worktrees, guarantees } = sim;
  const taskOf = (key) => sim.plan.tasks.find(({ id }) => id === ownerOf(key));
  const spendOf = (key) => (sim.jobs.all.has(key) ? { model: 'any', usd: 1, tokens: 1, isEstimate: false } : null);

  function save(key, files, parent, isRevert) {
    git.refs.set(key, git.commit(files, parent, ownerOf(key), isRevert));
    return git.refs.get(key);
  }

  function salvage(worktree) {
    if (worktree?.unsaved) save(`${worktree.unsaved.key}+saved`, worktree.files, worktree.unsaved.base);
    delete worktree?.unsaved;
  }

  function clear(workspace) {
    guarantees.worktreeIsCleared(workspace, worktrees.get(workspace));
    salvage(worktrees.get(workspace));
  }

  async function prepare({ key, workspace, work }) {
    const reset = `${key} ${work.commit}`;
    if (worktrees.get(workspace)?.resetBy !== reset) {
      clear(workspace);
      worktrees.set(workspace, { ...worktrees.get(workspace), files: git.filesAt(work.commit), resetBy: reset });
    }
    const worktree = worktrees.get(workspace);
    if (sim.plan.setup.length === 0 || worktree.isInstalled) return { kind: 'ready' };
    const end = await jobs.run({ key: `${key}+setup`, kind: 'setup', workspace, ...programs.chore(sim, 'setup') });
    worktree.isInstalled = end.kind === 'ready';
    return end;
  }

  return {
    ...fakeForge(sim, life),
    ...sim.issues.world(),
    ...fakeBase(sim),
    prepare,
    resolveBase: async () => git.startAt(git.base),
    readTip: async () => git.startAt(git.tip),
    async createBranch({ commit }) {
      git.tip ??= commit;
    },

    async rebase({ key, work, onto }) {
      const target = onto ?? git.tip;
      if (!work || work.base === target) return { work: work ?? git.startAt(target), conflicts: [], stale: [] };
      const { files, conflicted } = git.merge(work.commit, target);
      const stale = conflicted.filter((path) => path in sim.plan.generated);
      for (const path of stale) files[path] = git.filesAt(target)[path];
      const conflicts = conflicted
        .filter((file) => !stale.includes(file))
        .map((file) => findingOf('conflict', work.commit, { title: `${file} conflicts`, file }));
      return { work: save(key, files, target, work.isRevert), conflicts, stale };
    },

    async execute({ key, workspace, start, notes }) {
      const [task, worktree] = [taskOf(key), worktrees.get(workspace)];
      if (!sim.jobs.all.has(key)) worktree.unsaved = { key, base: start.base };
      const order = { key, kind: 'executor', workspace, tree: start.tree, locks: task.lock, notes };
      const outcome = await jobs.run({ ...order, ...programs.executor(sim, worktree, task, key) });
      const isSilent = !sim.isCalm && Number.parseInt(stepsOf(key), 10) % 5 === 0;
      return { ...executionOf(outcome), spend: spendOf(key), summary: isSilent ? '' : 'The task asks for it.' };
    },

    async lend({ key, workspace, start, notes }) {
      guarantees.isLent(ownerOf(key), workspace, notes);
      worktrees.get(workspace).unsaved = { key, base: start.base, isLent: true };
      return { kind: 'lent', paths: { worktree: workspace, packet: 'packet', brief: 'brief' } };
    },

    async invert(task, commit, onto) {
      const work = git.commit(git.filesAt(git.read(commit).parent), commit, task, true);
      const { files, conflicted } = git.merge(work.commit, onto ?? git.tip);
      const conflicts = conflicted
        .filter((path) => !(path in sim.plan.generated))
        .map((file) => findingOf('conflict', commit, { title: `${file} conflicts` }));
      return { work, merged: { work: git.commit(files, onto ?? git.tip, task, true), conflicts } };
    },

    async capture({ key, workspace, start }) {
      const worktree = worktrees.get(workspace);
      guarantees.worktreeIsIdle(workspace);
      const work = git.refs.get(key) ?? save(key, worktree.files, start.base);
      worktree.unsaved = worktree.unsaved?.isLent ? { key, base: start.base, isLent: true } : undefined;
      return { kind: 'captured', work, nested: [] };
    },

    async regenerate({ key, workspace, work, paths }) {
      if (git.refs.has(key)) return { kind: 'made', work: git.refs.get(key) };
      let end = await prepare({ key, workspace, work });
      const order = { key: `${key}+generate`, kind: 'generator', workspace, ...programs.chore(sim, 'the generator') };
      if (end.kind === 'ready') end = await jobs.run(order);
      if (end.kind !== 'ready') return end;
      const { files } = worktrees.get(workspace);
      for (const path of paths.length > 0 ? paths : sim.random.some(Object.keys(sim.plan.generated), 0.5))
        files[path] = key;
      return { kind: 'made', work: save(key, files, work.base, work.isRevert) };
    },

    async inspect({ work, waived }) {
      const files = git.filesAt(work.commit);
      const sourceOf = (file) => (files[file] === markers ? 'markers' : file.startsWith('stray') && 'scope');
      return git
        .changedBy(work.commit)
        .filter((file) => file in files && sourceOf(file))
        .map((file) => findingOf(sourceOf(file), work.commit, { title: `${file} is wrong`, file }))
        .filter(({ id }) => !waived.includes(id));
    },

    async compare({ work, agent }) {
      const [task, files] = [git.read(work.commit).task, git.filesAt(work.commit)];
      const comparison = { ...plainComparison, hasHooks: sim.plan.hooks === true };
      const bent = files[bentFile(task)];
      if (agent === null || bent === undefined) return { work, comparison };
      // As it was on the base, the check that the agent bent fails.
      const restored = git.commit(
        { ...files, [bentFile(task)]: bent.replace('bends', 'breaks') },
        work.base,
        'variant',
      );
      const finding = findingOf('edit', work.commit, { title: bent });
      const atEnd = sim.plan.verify.some(({ at }) => at) ? { kind: 'atEnd', work, withEnd: true } : undefined;
      const judge = taskOf(task)?.review?.by[0] ?? (sim.plan.jobs === 2 ? agent : null);
      return {
        work,
        comparison: {
          ...comparison,
          judge,
          atEnd,
          asBefore: { variant: { kind: 'asBefore', work: restored }, finding },
        },
      };
    },

    async runHooks({ key, workspace, work }) {
      if (git.refs.has(key)) return { kind: 'passed', work: git.refs.get(key), message: 'hooked' };
      let end = await prepare({ key, workspace, work });
      const order = { key: `${key}+hooks`, kind: 'hooks', workspace, ...programs.chore(sim, 'the hook') };
      if (end.kind === 'ready') end = await jobs.run(order);
      if (end.kind !== 'ready') return end;
      const formatted = sim.random.chance(0.3) && { [`formatted-${ownerOf(key)}`]: 'yes' };
      return {
        kind: 'passed',
        work: save(key, { ...git.filesAt(work.commit), ...formatted }, work.base),
        message: 'hooked',
      };
    },

    async runCheck({ key, workspace, work: { tree }, check }) {
      const { run: command, origin, owner, covers, retries, lock: locks } = check;
      const program = programs.check(sim, worktrees.get(workspace), command);
      const end = await jobs.run({ key, kind: command, workspace, tree, locks, ...program });
      if (end.kind !== 'ran') return end;
      const failure = end.passes ? null : programs.failureOf(`${command} failed`);
      const ran = { exit: Number(!end.passes), at: life.now(), ms: 0, log: key, failure };
      return { kind: 'ran', evidence: { command, origin, owner, covers, retries, tree, ...ran } };
    },

    assess: async ({ work }) => ({ patch: git.patchOf(work, sim.plan.generated), files: 1, lines: 1, sensitive: [] }),

    async consult({ key, workspace, work, role, findings, plea }) {
      const program = programs.reader(sim, role, findings);
      const outcome = await jobs.run({ key, kind: role, workspace, tree: work.tree, ...program });
      if (outcome.kind === 'answered' && role === 'review' && plea === undefined)
        guarantees.wasReviewed(ownerOf(key), work);
      return { outcome, spend: spendOf(key), conversation: null };
    },

    runStep: async (order) => sim.steps.run(sim, jobs, order),

    async spanOf(commits) {
      const { parent } = git.read(git.history().findLast((commit) => commits.includes(commit)));
      return { ...git.startAt(git.tip), base: parent, baseTree: git.read(parent).tree };
    },

    async advance({ candidate: { commit, base } }) {
      if (git.tip !== base) return { kind: git.history().includes(commit) ? 'landed' : 'moved' };
      if (git.isCheckedOut) return { kind: 'checkedOut', path: '/checkout' };
      if (sim.goesWrong(0.2)) return programs.faultAt(sim);
      if (commit !== base) guarantees.lands(commit);
      git.tip = commit;
      return { kind: 'landed' };
    },

    async findTraces(tasks) {
      for (const worktree of worktrees.values())
        if (tasks.includes(ownerOf(worktree.unsaved?.key ?? ''))) salvage(worktree);
      const stepOf = (key) => Number.parseInt(stepsOf(key), 10) || 0;
      const tracesOf = (task) => {
        const [refs, started] = [git.refs, sim.jobs.all].map((map) =>
          [...map.keys()].filter((key) => ownerOf(key) === task),
        );
        const latest = refs.findLast((key) => !key.includes('.') || key.endsWith('+saved'));
        const executor = started.map((key) => sim.jobs.all.get(key)).findLast(({ kind }) => kind === 'executor');
        return {
          step: Math.max(0, ...[...refs, ...started].map(stepOf)),
          work: git.refs.get(latest) ?? null,
          isComplete: Boolean(latest) && executor?.end?.kind === 'finished' && stepOf(latest) >= stepOf(executor.key),
          landed: git.landingsOf(task)[0] ?? null,
          reverted: git.landingsOf(task).length === 0 ? git.commitsOf(task)[0] : undefined,
        };
      };
      return new Map(tasks.map((task) => [task, tracesOf(task)]));
    },

    async removeWorktrees(held) {
      for (const workspace of [...worktrees.keys()].filter((each) => !held.has(each))) {
        clear(workspace);
        worktrees.delete(workspace);
      }
    },

    changedPaths: async (commits) => new Map(commits.map((commit) => [commit, git.changedBy(commit)])),
    commitsNotIn: async (commit) => new Set(git.history().filter((each) => !git.history(commit).includes(each))),
    findCheckout: async () => (git.isCheckedOut ? '/checkout' : undefined),
    hasStarted: async () => git.tip !== undefined,
    takeOver: async () => {},
    noteRename: async () => {},
    digestOfHidden: () => '',
    masked: async (value) => value,
    missingOf: async () => [],
    secureWork: async () => [],
    stopJobs: async (key) => void (await jobs.stop(key)),
    stopTask: async (task) => void (await jobs.stopTask(task)),
    spendingOf: () => ({ usd: 1, tokens: 1, isEnding: false }),
    forfeitsOf: () => [],
    stopAll: () => jobs.stopAll(),
    close: () => jobs.close(),
  };
}
