import { ownerOf } from '../../machines/keys.js';
import { followedBy, roundOf } from '../../machines/task/follow-up.js';
import { type Sync, syncOf } from '../../machines/task/sync.js';
import type { Work } from '../../machines/values.js';
import { revertSubject } from '../hooks/subjects.js';
import { pathOfKey } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { requireWhole } from './gc-guard.js';
import type { Git } from './git.js';
import { titleOf, withTrailer } from './message.js';
import { followUpTrailer, markOf, trailersOf } from './trailers.js';
import { type Replacement, treeWith } from './trees.js';

export const refsOf = (run: string) => `refs/ashore/${run}`;
/** These refs keep what the run's workspaces borrow, for as long as it has any. */
export const borrowedRefsOf = (run: string) => `${refsOf(run.replace(/^\./, '@'))}/borrowed/`;

export const workRef = (ctx: RepoContext, key: string) => `${refsOf(ctx.plan.name)}/${pathOfKey(key)}`;

/** The hash of each revision, or undefined where there is none. One git call serves them all. */
export async function resolveAll(git: Git, revisions: string[]): Promise<Array<string | undefined>> {
  if (revisions.length === 0) return [];
  const text = await git.text(['cat-file', '--batch-check=%(objectname)'], { input: `${revisions.join('\n')}\n` });
  return text.split('\n').map((line) => (/^[0-9a-f]+$/.test(line) ? line : undefined));
}

/** Those of these paths at which the commit has neither a file nor a folder. */
export async function absentAt(git: Git, commit: string, paths: string[]): Promise<Set<string>> {
  const found = await resolveAll(
    git,
    paths.map((path) => `${commit}:${path}`),
  );
  return new Set(paths.filter((_, index) => !found[index]));
}

/** A commit as a `Work` with no change yet. */
export async function startAt(git: Git, revision: string): Promise<Work | undefined> {
  const [commit] = await resolveAll(git, [`${revision}^{commit}`]);
  const [tree] = commit ? await resolveAll(git, [`${commit}^{tree}`]) : [];
  return commit && tree ? { commit, tree, base: commit, baseTree: tree } : undefined;
}

/** A task's commit, measured from its parent. */
export async function workAt(git: Git, revision: string): Promise<Work | undefined> {
  const revisions = ['', '^{tree}', '^', '^^{tree}'].map((suffix) => revision + suffix);
  const [commit, tree, base, baseTree] = await resolveAll(git, revisions);
  return commit && tree && base && baseTree ? { commit, tree, base, baseTree } : undefined;
}

/** Puts a new commit under the key's ref. If that fails, it leaves no broken ref. */
export async function keepCommit(ctx: RepoContext, key: string, commit: string, parents: string[]) {
  const ref = workRef(ctx, key);
  await updateRefs(ctx.git, [`update ${ref} ${commit}`]);
  await requireWhole(ctx.git, commit, parents).catch(async (error) => {
    await updateRefs(ctx.git, [`delete ${ref}`]);
    throw error;
  });
}

/** Writes a commit with this very message, and with `author` in that person's name. No ref holds it yet. */
export async function writeCommitAs(
  ctx: RepoContext,
  tree: string,
  parents: string[],
  { message, author }: { message: string; author?: Record<string, string> },
) {
  const flags = [...((await ctx.signsCommits()) ? ['-S'] : []), ...parents.flatMap((each) => ['-p', each])];
  return ctx.git.text(['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', ...flags, tree], {
    input: message,
    env: author,
  });
}

/** Writes a commit whose last trailer names the run. */
export const writeCommit = (ctx: RepoContext, tree: string, parents: string[], message: string) =>
  writeCommitAs(ctx, tree, parents, { message: `${message}\nAshore-Run: ${ctx.plan.name}\n` });

type On = Pick<Work, 'base' | 'baseTree' | 'isRevert'>;

async function commitWork(ctx: RepoContext, key: string, tree: string, on: On, message: string, merged: string[] = []) {
  const parents = [...new Set([on.base, ...merged])];
  const commit = await writeCommit(ctx, tree, parents, message);
  await keepCommit(ctx, key, commit, parents);
  const work = { commit, tree, base: on.base, baseTree: on.baseTree, isRevert: on.isRevert };
  ctx.git.recent.add(work);
  return work;
}

/** A commit of a sync, which has the base as a further parent. */
export const commitSync = (
  ctx: RepoContext,
  key: string,
  tree: string,
  on: On,
  { base, rewrites }: Pick<Sync, 'base' | 'rewrites'>,
  message: string,
): Promise<Work> =>
  commitWork(ctx, key, tree, on, withTrailer(message, `Ashore-Base: ${base.commit}`), [base.commit, ...rewrites]);

/** The one commit of a task, under the key's ref. It runs no hooks. */
export async function commitTree(
  ctx: RepoContext,
  key: string,
  tree: string,
  on: On,
  message = ctx.wordsOf(ownerOf(key)).message ?? titleOf(ctx.task(ownerOf(key))),
): Promise<Work> {
  const task = ctx.task(ownerOf(key));
  const sync = syncOf(task);
  if (sync) return commitSync(ctx, key, tree, on, sync, message);
  const round = roundOf(task);
  if (round) {
    const signed = withTrailer(message, `${followUpTrailer}: ${followedBy(task.id)}`);
    return commitWork(ctx, key, tree, on, signed, round.merges ? [round.merges.commit] : []);
  }
  const text = on.isRevert ? revertSubject(ctx, message.split('\n', 1).join()) : message;
  return commitWork(ctx, key, tree, on, withTrailer(text, trailersOf([markOf(task, on.isRevert)])));
}

/**
 * A commit on the work's base, of the tree `from` with these replacements, for checks or hooks to run on. It never lands.
 */
export async function variantOf(ctx: RepoContext, key: string, work: Work, from: string, replacements: Replacement[]) {
  const tree = await treeWith(ctx.git, from, replacements);
  const commit = await ctx.git.text(['commit-tree', '-p', work.base, '-m', "A variant of a task's work", tree]);
  await keepCommit(ctx, key, commit, [work.base]);
  return { commit, tree, base: work.base, baseTree: work.baseTree };
}

/** Changes several refs at once, or none. Each line is an instruction to `git update-ref --stdin`. */
export async function updateRefs(git: Git, lines: string[]): Promise<void> {
  if (lines.length === 0) return;
  // Without "start" and "commit", git would act on whatever part of its input a killed engine had written.
  await git.text(['update-ref', '--no-deref', '--stdin'], {
    input: `start\n${lines.join('\n')}\ncommit\n`,
  });
}

export const isAncestor = (git: Git, commit: string, of: string) =>
  git.isTrue(['merge-base', '--is-ancestor', commit, of]);

/** Returns '' for unrelated histories. */
export const mergeBase = (git: Git, a: string, b: string) => git.text(['merge-base', a, b], { allow: [1] });

/** The paths that each commit changed. */
export async function changedPaths(git: Git, commits: string[]): Promise<Map<string, string[]>> {
  const changed = new Map<string, string[]>();
  if (commits.length === 0) return changed;
  const flags = ['-r', '-z', '--no-renames', '--raw', '--always', '--diff-merges=first-parent'];
  const fields = await git.fields(['diff-tree', '--stdin', ...flags], {
    input: `${commits.join('\n')}\n`,
  });
  let paths: string[] = [];
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] ?? '';
    if (field.startsWith(':')) paths.push(fields[++index] ?? '');
    else {
      paths = [];
      changed.set(field, paths);
    }
  }
  return changed;
}

/** Reads the blob at each name's revision in one git call, skipping those that are missing. */
export async function readBlobs(git: Git, names: string[], revisionOf: (name: string) => string | undefined) {
  const blobs = new Map<string, Buffer>();
  if (names.length === 0) return blobs;
  const input = names.map((name) => `${revisionOf(name)}\n`).join('');
  let { stdout: rest } = await git.bytes(['cat-file', '--batch=%(objectsize)'], { input });
  for (const name of names) {
    const start = rest.indexOf(10) + 1;
    const size = Number(rest.subarray(0, start).toString());
    if (Number.isInteger(size)) blobs.set(name, rest.subarray(start, start + size));
    rest = rest.subarray(Number.isInteger(size) ? start + size + 1 : start);
  }
  return blobs;
}
