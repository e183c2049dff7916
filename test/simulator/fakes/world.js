import { plainComparison } from '../../../dist/machines/comparison.js';
import { executionOf } from '../../../dist/machines/execution.js';
import { findingOf } from '../../../dist/machines/finding.js';
import { ownerOf, stepsOf } from '../../../dist/machines/keys.js';
import { markers } from '../../../dist/testing/memory/git.js';
import { repositoryWorld } from '../../../dist/testing/memory/repository.js';
import { bentFile } from '../plan.js';
import { fakeBase } from './base.js';
import { fakeForge } from './forge.js';
import * as programs from './programs.js';

/** The `World` of one process, over the repository, the worktrees and the jobs that all of them share. */
export function fakeWorld(sim, life, jobs) {
  const { git, worktrees, guarantees } = sim;
  const taskOf = (key) => sim.plan.tasks.find(({ id }) => id === ownerOf(key));
  const spendOf = (key) => (sim.jobs.all.has(key) ? { model: 'any', usd: 1, tokens: 1, isEstimate: false } : null);

  const { effects, save, checkOut } = repositoryWorld({
    git,
    worktrees,
    isGenerated: (path) => path in sim.plan.generated,
    jobs: () =>
      [...sim.jobs.all.values()].map(({ key, kind, end }) => ({
        key,
        isExecutor: kind === 'executor',
        hasSucceeded: end?.kind === 'finished',
      })),
    onClear: (workspace) => guarantees.worktreeIsCleared(workspace, worktrees.get(workspace)),
  });

  async function prepare({ key, workspace, work }) {
    const worktree = checkOut(key, workspace, work.commit);
    if (sim.plan.setup.length === 0 || worktree.isInstalled) return { kind: 'ready' };
    const end = await jobs.run({ key: `${key}+setup`, kind: 'setup', workspace, ...programs.chore(sim, 'setup') });
    worktree.isInstalled = end.kind === 'ready';
    return end;
  }

  return {
    ...effects,
    ...fakeForge(sim, life),
    ...sim.issues.world(),
    ...fakeBase(sim),
    prepare,

    async execute({ key, workspace, start, notes }) {
      const [task, worktree] = [taskOf(key), worktrees.get(workspace)];
      if (!sim.jobs.all.has(key)) worktree.unsaved = { key, base: start.base };
      const order = { key, kind: 'executor', workspace, tree: start.tree, locks: task.lock, notes };
      const outcome = await jobs.run({ ...order, ...programs.executor(sim, worktree, task, key) });
      const isSilent = !sim.isCalm && Number.parseInt(stepsOf(key), 10) % 5 === 0;
      return { ...executionOf(outcome), spend: spendOf(key), summary: isSilent ? '' : 'The task asks for it.' };
    },

    async lend(order) {
      guarantees.isLent(ownerOf(order.key), order.workspace, order.notes);
      return effects.lend(order);
    },

    async capture(order) {
      guarantees.worktreeIsIdle(order.workspace);
      return effects.capture(order);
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

    async inspect({ key, work, waived }) {
      const files = git.filesAt(work.commit);
      // A file that a merge has brought along is not the task's.
      const sourceOf = (file) => (files[file] === markers ? 'markers' : file === `stray-${ownerOf(key)}` && 'scope');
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

    async consult({ key, workspace, work, role, findings, plea }) {
      const program = programs.reader(sim, role, findings);
      const outcome = await jobs.run({ key, kind: role, workspace, tree: work.tree, ...program });
      if (outcome.kind === 'answered' && role === 'review' && plea === undefined)
        guarantees.wasReviewed(ownerOf(key), work);
      return { outcome, spend: spendOf(key), conversation: null };
    },

    runStep: async (order) => sim.steps.run(sim, jobs, order),

    async advance(order) {
      const { commit, base } = order.candidate;
      const moves = git.tip === base && !git.isCheckedOut;
      if (moves && sim.goesWrong(0.2)) return programs.faultAt(sim);
      if (moves && commit !== base) guarantees.lands(commit);
      return effects.advance(order);
    },

    stopJobs: async (key) => void (await jobs.stop(key)),
    stopTask: async (task) => void (await jobs.stopTask(task)),
    spendingOf: () => ({ usd: 1, tokens: 1, isEnding: false }),
    setCeiling: () => {},
    stopAll: () => jobs.stopAll(),
    close: () => jobs.close(),
  };
}
