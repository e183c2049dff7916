import { basename } from 'node:path/posix';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import type { Task } from '../../plan/plan.js';
import type { Change } from '../checks/change.js';
import { partialEdits, reachIn, wholeEdit } from '../checks/edits/find-edits.js';
import { hookSetting } from '../checks/edits/kinds.js';
import { installScriptsOf } from '../checks/edits/roots.js';
import { packageParts } from '../checks/edits/shared-files.js';
import { readChange } from '../checks/read-change.js';
import { commitTree, variantOf, workAt, workRef } from '../git/commits.js';
import { asFields } from '../git/git.js';
import { messagesFor, titleOf, withTrailer } from '../git/message.js';
import { markOf, trailersOf } from '../git/trailers.js';
import type { Entry, Replacement } from '../git/trees.js';
import { foldersOf, isWithin } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { inside, jobsIndex, optionsOf, treeOf } from '../workspaces/git/tree.js';
import { locate } from '../workspaces/record.js';
import { findHooks, type Hooks } from './find.js';
import { isSharedBy, rehearseOnBase } from './on-base.js';
import { couldNotRun, type Rehearsed, rehearse } from './rehearse.js';

type Order = InputOf<'runHooks'>;

/** Puts back the hooks, their tools' settings and the scripts that they call. A formatter's settings are the task's. */
async function hooksAsOnBase(
  { git, plan }: RepoContext,
  hooks: Hooks,
  work: Work,
  change: Change,
): Promise<Replacement[]> {
  const reach = await reachIn(git, work, change, [...hooks.sources, ...installScriptsOf(plan)]);
  const isOfHooks = (path: string) =>
    hookSetting.test(path) ||
    reach.scripts.has(path) ||
    hooks.files.includes(path) ||
    isWithin([hooks.folder])(path) ||
    foldersOf(hooks.folder).includes(path);
  const whole = change.files.filter(({ path }) => isOfHooks(path)).map((file) => wholeEdit(file, 'script'));
  const manifests = change.files.filter(
    ({ path, status }) => basename(path) === 'package.json' && status === 'modified',
  );
  const splice = packageParts(reach, true);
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

const refusal = ({ evidence, log }: Rehearsed, title: string) =>
  ({ kind: 'failed', failure: { title, evidence, log } }) as const;

/** What a refusal by `pre-commit` comes to. It comes to nothing if the base shares it. */
async function blameFor(ctx: RepoContext, hooks: Hooks, order: Order, change: Change, ran: Rehearsed) {
  const files = change.files.flatMap(
    ({ path, before, after }): Array<[string, Entry]> => (before && after ? [[path, before]] : []),
  );
  const onBase = await rehearseOnBase(ctx, hooks, order, files);
  if (onBase.kind === 'fault' || onBase.kind === 'interrupted') return onBase;
  if (onBase.kind === 'failed' || !isSharedBy(onBase, ran))
    return refusal(ran, `the pre-commit hook ${ran.ending === 'refused' ? 'refused the commit' : ran.ending}`);
  const cause = couldNotRun(onBase);
  if (cause)
    return {
      kind: 'fault',
      fault: { message: `the pre-commit hook cannot run: ${cause.slice(0, 300)}`, at: Date.now() },
    } as const;
  const task = ownerOf(order.key);
  ctx.warn(
    `hooks ${task}`,
    `The pre-commit hook refused ${task}, and refuses its base in the same way, so that did not count.`,
  );
  return undefined;
}

function refusalOfMessages(ran: Rehearsed, offered: string[], task: Task) {
  const remedy =
    task.run === undefined ? 'Give a "subject" that it accepts.' : 'Give the task a "title" that it accepts.';
  const subjects = [...new Set(offered.map((message) => JSON.stringify(message.split('\n', 1)[0])))].join(' and ');
  const evidence = `${ran.evidence}\n\nIt was offered ${subjects}. ${remedy}`.trim();
  return refusal({ ...ran, evidence }, 'the commit-msg hook refused the message');
}

/** Runs `pre-commit` and `commit-msg` on a task's work, and commits it as they leave it. */
export async function runHooks(ctx: RepoContext, order: Order): Promise<OutputOf<'runHooks'>> {
  const { key, workspace, work, wording, edits } = order;
  const { git, plan } = ctx;
  const task = ctx.task(ownerOf(key));
  const [hooks, change] = await Promise.all([findHooks(ctx, work.base), readChange(git, work)]);
  if (!hooks) return { kind: 'passed', work, message: ctx.wordsOf(task.id).message ?? titleOf(task) };

  /** After a crash the workspace may hold something else, so each commit is made only once. */
  const variant = async (step: number, replacements: () => Promise<Replacement[]>) =>
    (await workAt(git, workRef(ctx, `${key}.${step}`))) ??
    variantOf(ctx, `${key}.${step}`, work, work.tree, await replacements());
  const restored = await hooksAsOnBase(ctx, hooks, work, change);
  const seen = restored.length > 0 ? await variant(1, async () => restored) : work;
  const offered = maskAll(messagesFor(task, wording, edits), await secretsOf(ctx));
  const messages = [
    offered.map((message) => withTrailer(message, `${trailersOf([markOf(task)])}\nAshore-Run: ${plan.name}`)),
  ];
  const rehearsal = { key, workspace, work: seen, parent: work.base, messages };
  let ran = await rehearse(ctx, hooks, { ...rehearsal, part: 'hooks' });
  if (ran.kind !== 'ran') return ran;

  const isRestored = isWithin(restored.map(({ path }) => path));
  const { tree } = await variant(2, async () =>
    (await rewritesIn(ctx, workspace, seen)).filter(({ path }) => !isRestored(path)),
  );
  if (!ran.passedPreCommit) {
    const blame = await blameFor(ctx, hooks, order, change, ran);
    if (blame) return blame;
    ran = await rehearse(ctx, hooks, { ...rehearsal, part: 'hooksmessage', skipsPreCommit: true });
    if (ran.kind !== 'ran') return ran;
  }
  const accepted = ran.accepted.get(0)?.message.replace(/^Ashore-\w+ *:.*\n?|\0/gim, '');
  if (accepted === undefined) return refusalOfMessages(ran, offered, task);
  const message = accepted.trim() || titleOf(task);
  return { kind: 'passed', work: await commitTree(ctx, key, tree, work, message), message };
}
