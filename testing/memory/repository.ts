import type { World } from '../../actors/world.js';
import { findingOf } from '../../machines/finding.js';
import { ownerOf, stepsOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import type { Work } from '../../machines/values.js';
import type { Files, MemoryGit } from './git.js';

export interface Worktree {
  files: Files;
  /** The effect that last brought it to a commit. A repeat of that effect leaves it alone. */
  resetBy: string;
  isInstalled?: boolean;
  /** Set while it may hold work that no commit has. */
  unsaved?: { key: string; base: string; isLent?: boolean };
}

export interface Repository {
  git: MemoryGit;
  worktrees: Map<string, Worktree>;
  isGenerated(path: string): boolean;
  /** Every job that has started, oldest first. */
  jobs(): Array<{ key: string; isExecutor: boolean; hasSucceeded: boolean }>;
  /** Hears that a worktree is about to be reset or removed. */
  onClear?(workspace: string): void;
}

/** The part of the `World` that needs only a repository and its worktrees, and the means to build the rest. */
export function repositoryWorld({ git, worktrees, isGenerated, jobs, onClear }: Repository) {
  const tip = () => present(git.tip);
  const worktreeAt = (workspace: string) => present(worktrees.get(workspace));

  function save(key: string, files: Files, parent: string, isRevert?: boolean): Work {
    const work = git.commit(files, parent, ownerOf(key), isRevert);
    git.refs.set(key, work);
    return work;
  }

  function salvage(worktree: Worktree | undefined): void {
    if (worktree?.unsaved) save(`${worktree.unsaved.key}+saved`, worktree.files, worktree.unsaved.base);
    delete worktree?.unsaved;
  }

  function clear(workspace: string): void {
    onClear?.(workspace);
    salvage(worktrees.get(workspace));
  }

  function checkOut(key: string, workspace: string, commit: string): Worktree {
    const resetBy = `${key} ${commit}`;
    if (worktrees.get(workspace)?.resetBy !== resetBy) {
      clear(workspace);
      worktrees.set(workspace, { ...worktrees.get(workspace), files: git.filesAt(commit), resetBy });
    }
    return worktreeAt(workspace);
  }

  const conflictsIn = (paths: string[], commit: string) =>
    paths.flatMap((file) =>
      isGenerated(file) ? [] : findingOf('conflict', commit, { title: `${file} conflicts`, file }),
    );

  const effects = {
    resolveBase: async () => git.startAt(git.base),
    readTip: async () => git.startAt(tip()),
    async createBranch({ commit }) {
      git.tip ??= commit;
      return undefined;
    },

    async rebase({ key, work, onto }) {
      const target = onto ?? tip();
      if (!work || work.base === target) return { work: work ?? git.startAt(target), conflicts: [], stale: [] };
      const { files, conflicted } = git.merge(work.commit, target);
      const stale = conflicted.filter(isGenerated);
      for (const path of stale) files[path] = git.filesAt(target)[path] ?? '';
      return { work: save(key, files, target, work.isRevert), conflicts: conflictsIn(conflicted, work.commit), stale };
    },

    async lend({ key, workspace, start }) {
      worktreeAt(workspace).unsaved = { key, base: start.base, isLent: true };
      return { kind: 'lent', paths: { worktree: workspace, packet: 'packet', brief: 'brief' } };
    },

    async invert(task, commit, onto) {
      const work = git.commit(git.filesAt(git.parentOf(commit)), commit, task, true);
      const { files, conflicted } = git.merge(work.commit, onto ?? tip());
      const merged = git.commit(files, onto ?? tip(), task, true);
      return { work, merged: { work: merged, conflicts: conflictsIn(conflicted, commit), stale: [] } };
    },

    async capture({ key, workspace, start }) {
      const worktree = worktreeAt(workspace);
      const work = git.refs.get(key) ?? save(key, worktree.files, start.base);
      worktree.unsaved = worktree.unsaved?.isLent ? { key, base: start.base, isLent: true } : undefined;
      return { kind: 'captured', work, nested: [] };
    },

    assess: async ({ work }) => ({ patch: git.patchOf(work, isGenerated), files: 1, lines: 1, sensitive: [] }),

    async spanOf(commits) {
      const base = git.parentOf(present(git.history().findLast((commit) => commits.includes(commit))));
      return { ...git.startAt(tip()), base, baseTree: git.read(base).tree };
    },

    async advance({ candidate: { commit, base } }) {
      if (git.tip !== base) return { kind: git.history().includes(commit) ? 'landed' : 'moved' };
      if (git.isCheckedOut) return { kind: 'checkedOut', path: '/checkout' };
      git.tip = commit;
      return { kind: 'landed' };
    },

    async outdatedKeys(keys) {
      const last = new Map<string, number>();
      for (const ref of git.refs.keys())
        last.set(ownerOf(ref), Math.max(last.get(ownerOf(ref)) ?? 0, Number.parseInt(stepsOf(ref), 10) || 0));
      return keys.filter((key) => (last.get(ownerOf(key)) ?? 0) > Number(stepsOf(key)));
    },

    worktreeUsers: () => [...worktrees.values()].flatMap(({ resetBy }) => (resetBy ? ownerOf(resetBy) : [])),

    async findTraces(tasks) {
      for (const worktree of worktrees.values())
        if (tasks.includes(ownerOf(worktree.unsaved?.key ?? ''))) salvage(worktree);
      const stepOf = (key: string) => Number.parseInt(stepsOf(key), 10) || 0;
      const tracesOf = (task: string) => {
        const refs = [...git.refs.keys()].filter((key) => ownerOf(key) === task);
        const started = jobs().filter(({ key }) => ownerOf(key) === task);
        const latest = refs.findLast((key) => !key.includes('.') || key.endsWith('+saved'));
        const executor = started.findLast(({ isExecutor }) => isExecutor);
        return {
          step: Math.max(0, ...[...refs, ...started.map(({ key }) => key)].map(stepOf)),
          work: git.refs.get(latest ?? '') ?? null,
          isComplete: latest !== undefined && executor?.hasSucceeded === true && stepOf(latest) >= stepOf(executor.key),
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
    async commitsNotIn(commit) {
      const there = new Set(git.history(commit));
      return new Set(git.history().filter((each) => !there.has(each)));
    },
    findCheckout: async () => (git.isCheckedOut ? '/checkout' : undefined),
    hasStarted: async () => git.tip !== undefined,

    // No process is left behind here, no object is pruned, no file is hidden and no text is a secret.
    takeOver: async () => {},
    noteRename: async () => {},
    noteArrival: async () => {},
    followPull: async () => {},
    digestOfHidden: () => '',
    masked: async (value) => value,
    missingOf: async () => [],
    secureWork: async () => [],
    setCeiling: () => {},
    forfeitsOf: () => [],
  } satisfies Partial<World>;
  return { effects, save, checkOut, worktreeAt };
}
