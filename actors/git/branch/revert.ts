import { short } from '../../../machines/short.js';
import { Refusal } from '../../../plan/refusal.js';
import { slugOf } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { commitTree, refsOf, resolveAll, updateRefs, workAt } from '../commits.js';
import { listRefs, trailerFormat } from '../reader.js';
import { markOf, marksOn } from '../trailers.js';
import { rebase } from './rebase.js';
import { baseRef, tipOf } from './refs.js';

/** The commit that undoes a landed one, and how it merges with `onto`, or else the tip. It moves no branch. */
export async function invert(ctx: RepoContext, task: string, commit: string, onto: string | null) {
  const landed = await workAt(ctx.git, commit);
  if (!landed)
    throw new Refusal('state', `The commit of ${task} is gone from the repository.`, 'See: ashore reconcile');
  if ((await marksOn(ctx.git, [`${commit}^!`])).length > 1) {
    const message = `${task} reached the base squashed together with other tasks, so it has no commit of its own to revert.`;
    throw new Refusal(
      'usage',
      message,
      `Have it undone: ashore do "Undo the task ${task}, from commit ${short(commit)}."`,
    );
  }
  // Recovery never takes a key with a dot for the task's own work.
  const on = { base: commit, baseTree: landed.tree, isRevert: true };
  const work = await commitTree(ctx, `${task}/0.1`, landed.baseTree, on);
  return { work, merged: await rebase(ctx, { key: `${task}/0.2`, work, onto }) };
}

const renamesRef = (ctx: RepoContext) => `${refsOf(ctx.plan.name)}/renamed/`;

/** A landed commit's trailer keeps the task's old id. A ref records the new id, even if the journal is lost. */
export async function noteRename(ctx: RepoContext, task: string, formerly: string[]): Promise<void> {
  const [base] = await resolveAll(ctx.git, [baseRef(ctx)]);
  const lines = formerly.map((old) => `update ${renamesRef(ctx)}${slugOf(old)}/${slugOf(task)} ${base}`);
  if (base) await updateRefs(ctx.git, lines);
}

/** Returns a function that maps the id in a trailer to the task's present id. */
export async function presentIds(ctx: RepoContext): Promise<(id: string) => string> {
  const pairs = (await listRefs(ctx.git, renamesRef(ctx))).map(({ ref }) => ref.split('/').slice(-2));
  if (pairs.length === 0) return (id) => id;
  const ids = new Map(ctx.plan.tasks.map(({ id }) => [slugOf(id), id]));
  const renamed = new Map(pairs.flatMap(([old, now = '']) => (ids.has(now) ? [[old, ids.get(now)]] : [])));
  return (id) => ids.get(slugOf(id)) ?? renamed.get(slugOf(id)) ?? id;
}

/** For each task, the last commit of this run on the integration branch that landed or reverted it, by its trailers. */
export async function lastWords(ctx: RepoContext): Promise<Map<string, { commit: string; isRevert: boolean }>> {
  const [tip, [base]] = await Promise.all([tipOf(ctx), resolveAll(ctx.git, [baseRef(ctx)])]);
  if (!tip || !base) return new Map();
  const format = `--format=%H ${['Ashore-Run', 'Ashore-Task', 'Ashore-Revert', 'Ashore-Hash'].map(trailerFormat).join(' ')}`;
  const text = await ctx.git.read(['log', '--no-show-signature', '--reverse', format, `${base}..${tip.commit}`, '--']);
  const presentId = await presentIds(ctx);
  return new Map(
    text.split('\n').flatMap((line) => {
      const [commit = '', run, landed, reverted, hash] = line.split(' ');
      const task = reverted || landed;
      if (run !== ctx.plan.name || !task) return [];
      // A delivered id may stand for other work by now.
      const now = markOf(ctx.task(presentId(task)));
      return hash && now.hash && hash !== now.hash
        ? []
        : [[now.task, { commit, isRevert: Boolean(reverted) }] as const];
    }),
  );
}
