import { basename } from 'node:path/posix';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import type { Change } from '../checks/change.js';
import { partialEdits, reachIn, wholeEdit } from '../checks/edits/find-edits.js';
import { hookSetting } from '../checks/edits/kinds.js';
import { variantOf } from '../checks/edits/questions.js';
import { packageParts } from '../checks/edits/shared-files.js';
import { readChange } from '../checks/read-change.js';
import { commitTree, workAt, workRef } from '../git/commits.js';
import { asFields } from '../git/git.js';
import { messagesFor, titleOf, withTrailer } from '../git/message.js';
import { type Replacement, treeWith } from '../git/trees.js';
import { foldersOf, isWithin } from '../globs.js';
import { looksLikeCause } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { inside, jobsIndex, optionsOf, treeOf } from '../workspaces/git/tree.js';
import { locate } from '../workspaces/record.js';
import { findHooks, type Hooks } from './find.js';
import { type Rehearsed, rehearse } from './rehearse.js';

type Order = InputOf<'runHooks'>;

/** Puts back the hooks, their tools' settings and the scripts that they call. A formatter's settings are the task's. */
async function hooksAsOnBase({ git }: RepoContext, hooks: Hooks, work: Work, change: Change): Promise<Replacement[]> {
  const reach = await reachIn(git, work, change, hooks.sources);
  const isOfHooks = (path: string) =>
    hookSetting.test(path) ||
    reach.scripts.has(path) ||
    isWithin([hooks.folder])(path) ||
    foldersOf(hooks.folder).includes(path);
  const whole = change.files.filter(({ path }) => isOfHooks(path)).map((file) => wholeEdit(file, 'script'));
  const manifests = change.files.filter(
    ({ path, status }) => basename(path) === 'package.json' && status === 'modified',
  );
  const splice = packageParts(reach.packageScripts, true);
  const partial = await partialEdits(change, () => ({ kind: 'script', splice }), manifests);
  return [...whole, ...partial].flatMap(({ undo }) => undo ?? []);
}

/** The files that the hooks have rewritten and staged, as they now are in the workspace. */
async function rewritesIn(ctx: RepoContext, workspace: string, seen: Work): Promise<Replacement[]> {
  const { git } = ctx;
  const { worktree } = locate(ctx, workspace);
  const [tree, own] = [treeOf(ctx, worktree), inside(ctx, worktree)];
  const index = jobsIndex(tree);
  if (!index) throw new Error("the hooks' workspace has lost its index");
  const listing = ['diff-index', '--cached', '-z', '--name-only', '--no-renames', '--ignore-submodules', seen.tree];
  const paths = await git.fields(listing, optionsOf(tree, index));
  if (paths.length === 0) return [];
  await git.text(['update-index', '--add', '--remove', '-z', '--stdin'], { ...own, input: asFields(paths) });
  const { files } = await readChange(git, { base: seen.tree, commit: await git.text(['write-tree'], own) });
  return files.map(({ path, after }) => ({ path, entry: after }));
}

/** The lines of a refusal that name a cause or a changed file, less their numbers. */
const complaintsIn = ({ said }: Rehearsed, paths: string[]) =>
  said
    .split('\n')
    .filter((line) => looksLikeCause.test(line) || paths.some((path) => line.includes(path)))
    .map((line) => line.replace(/\b[0-9a-f]{7,}\b|\d+/g, '').replace(/\s+/g, ' '));

/**
 * Whether `pre-commit` refuses the base's version of the same files, and has no further complaint about the work. They
 * are staged with only their mode changed, so a hook that reads the added lines finds none.
 */
async function isSharedByBase(ctx: RepoContext, hooks: Hooks, order: Order, change: Change, refusal: Rehearsed) {
  const { key, workspace, work } = order;
  const flipped = change.files.flatMap(({ path, before, after }) =>
    before?.mode.startsWith('100') && after
      ? { path, entry: { ...before, mode: before.mode === '100644' ? '100755' : '100644' } }
      : [],
  );
  const parent = await variantOf(ctx, `${key}.2`, work, work.baseTree, flipped);
  const base = { ...work, commit: work.base, tree: work.baseTree };
  const ran = await rehearse(ctx, hooks, {
    key,
    part: 'hooksbase',
    workspace,
    work: base,
    parent: parent.commit,
    messages: [],
  });
  if (ran.kind !== 'ran' || ran.passedPreCommit)
    return ran.kind === 'fault' || ran.kind === 'interrupted' ? ran : false;
  const paths = change.files.slice(0, 1000).map(({ path }) => path);
  const known = complaintsIn(ran, paths);
  return complaintsIn(refusal, paths).every((line) => known.includes(line) && known.splice(known.indexOf(line), 1));
}

/** Runs `pre-commit` and `commit-msg` on a task's work, and commits it as they leave it. */
export async function runHooks(ctx: RepoContext, order: Order): Promise<OutputOf<'runHooks'>> {
  const { key, workspace, work, wording, edits } = order;
  const { git, plan } = ctx;
  const task = ctx.task(ownerOf(key));
  const offered = messagesFor(task, wording, edits);
  const [hooks, change] = await Promise.all([findHooks(ctx, work.base), readChange(git, work)]);
  if (!hooks) return { kind: 'passed', work, message: ctx.wordsOf(task.id).message ?? titleOf(task) };

  const restored = await hooksAsOnBase(ctx, hooks, work, change);
  const earlier = await workAt(git, workRef(ctx, `${key}.1`));
  const seen = earlier ?? (restored.length > 0 ? await variantOf(ctx, `${key}.1`, work, work.tree, restored) : work);
  const messages = [
    offered.map((message) => withTrailer(message, `Ashore-Task: ${task.id}\nAshore-Run: ${plan.name}`)),
  ];
  const rehearsal = { key, workspace, work: seen, parent: work.base, messages };
  let ran = await rehearse(ctx, hooks, { ...rehearsal, part: 'hooks' });
  if (ran.kind !== 'ran') return ran;
  const refusal = ({ evidence, log }: Rehearsed, title: string) =>
    ({ kind: 'failed', failure: { title, evidence, log } }) as const;

  const rewrites = ran.passedPreCommit ? await rewritesIn(ctx, workspace, seen) : [];
  if (!ran.passedPreCommit) {
    const isShared = await isSharedByBase(ctx, hooks, order, change, ran);
    if (typeof isShared === 'object') return isShared;
    if (!isShared)
      return refusal(ran, `the pre-commit hook ${ran.ending}${ran.ending === 'refused' ? ' the commit' : ''}`);
    ctx.warn(
      `hooks ${task.id}`,
      `The pre-commit hook refused ${task.id}, and refuses its base in the same way, so that did not count.`,
    );
    ran = await rehearse(ctx, hooks, { ...rehearsal, part: 'hooksmessage', skipsPreCommit: true });
    if (ran.kind !== 'ran') return ran;
  }

  const accepted = ran.accepted.get(0);
  if (!accepted) {
    const remedy =
      task.run === undefined ? 'Give a "subject" that it accepts.' : 'Give the task a "title" that it accepts.';
    const subjects = [...new Set(offered.map((message) => JSON.stringify(message.split('\n', 1)[0])))].join(' and ');
    const evidence = `${ran.evidence}\n\nIt was offered ${subjects}. ${remedy}`.trim();
    return refusal({ ...ran, evidence }, 'the commit-msg hook refused the message');
  }
  const isRestored = isWithin(restored.map(({ path }) => path));
  const tree = await treeWith(
    git,
    work.tree,
    rewrites.filter(({ path }) => !isRestored(path)),
  );
  const message =
    accepted.message
      .replace(/^Ashore-\w+ *:.*\n?/gim, '')
      .replaceAll('\0', '')
      .trim() || titleOf(task);
  return { kind: 'passed', work: await commitTree(ctx, key, tree, work, message), message };
}
