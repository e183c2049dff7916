import type { Comparison } from '../../../machines/comparison.js';
import { type Finding, findingOf } from '../../../machines/finding.js';
import type { Work } from '../../../machines/values.js';
import { isFunctionCommand } from '../../../plan/functions.js';
import { checksIn, type Task } from '../../../plan/plan.js';
import { stepsOfCommand } from '../../../plan/shell.js';
import { listed } from '../../../plan/warnings.js';
import { variantOf } from '../../git/commits.js';
import type { Git } from '../../git/git.js';
import { digest } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { type Change, readBothSides } from '../change.js';
import { type Edit, findEdits } from './find-edits.js';
import { lackingOnBase } from './lacking.js';
import { mayLoosen } from './loosening.js';
import { callsIn } from './shell-calls.js';

/** An edit with the text that it replaces and the text that it leaves. */
type Read = Edit & { was: string; is: string };

export async function readEdits(change: Change, edits: Edit[]): Promise<Read[]> {
  const [before, after] = await readBothSides(change, edits);
  return edits.map((edit) => {
    const { path, undo } = edit;
    const was = undo?.entry && 'text' in undo.entry ? undo.entry.text : (before.get(path) ?? '');
    return { ...edit, was, is: after.get(path) ?? '' };
  });
}

/** The same for the same lines removed and added, so that a ruling outlasts a clean rebase and covers no other edit. */
function extentOf(edits: Read[]): string {
  const differences = edits.map(({ path, was, is, before, after }) => {
    const counts = new Map<string, number>();
    for (const line of was.match(/.*\S/g) ?? []) counts.set(line, (counts.get(line) ?? 0) - 1);
    for (const line of is.match(/.*\S/g) ?? []) counts.set(line, (counts.get(line) ?? 0) + 1);
    const changed = [...counts].filter(([, count]) => count !== 0).sort();
    return [path, changed.length > 0 ? changed : [before, after]];
  });
  return digest(differences);
}

/** The work with its checks as they are on the base. Null if it has left them alone. */
export async function asBeforeOf(
  ctx: RepoContext,
  key: string,
  task: Task,
  work: Work,
  all: Read[],
): Promise<Comparison['asBefore']> {
  const edits = all.filter(({ kind, undo }) => kind !== 'workflow' && undo);
  if (edits.length === 0) return null;
  // The plan's checks pass on the base, so the base has their tests.
  const [shared, own] = [checksIn(ctx.plan).map(({ run }) => run), checksIn(task).map(({ run }) => run)];
  const sharedSteps = shared.flatMap(stepsOfCommand);
  const doubtful = ctx.plan.baseMayFail
    ? [...shared, ...own]
    : own.flatMap(stepsOfCommand).filter((step) => !sharedSteps.includes(step));
  const skipped = await lackingOnBase(ctx.git, work.base, doubtful, all);
  // A check that names a new test beside an old one still runs, and so needs the new one.
  const running = doubtful.flatMap(stepsOfCommand).filter((step) => !skipped.includes(step));
  const named = new Set(
    running.flatMap((run) => callsIn(run).flatMap(({ words }) => words.map((word) => word.replace(/^\.\/|::.*/g, '')))),
  );
  const undone = edits.flatMap(({ path, status, kind, undo }) =>
    status === 'added' && kind === 'test' && named.has(path) ? [] : (undo ?? []),
  );
  const restored = await variantOf(ctx, key, work, work.tree, undone);

  const ranked = edits.toSorted((a, b) => Number(a.status === 'added') - Number(b.status === 'added'));
  const finding = findingOf('edit', work.commit, {
    title: `the change passes only with its own edits to ${listed(ranked.map(({ path }) => path))}`,
    file: ranked[0]?.path,
    evidence: ranked
      .slice(0, 20)
      .map(({ path, status }) => `${path} was ${status}`)
      .join('\n'),
    extent: extentOf(edits),
  });
  const ignoresCoverage = edits.every(({ kind }) => kind === 'test');
  return { variant: { kind: 'asBefore', work: restored, skipped, ignoresCoverage }, finding };
}

function findingAbout(edits: Read[], { commit }: Work, what: string): Finding[] {
  if (edits.length === 0) return [];
  const title = `${what}: ${listed(edits.map(({ path }) => path))}`;
  return [findingOf('edit', commit, { title, file: edits[0]?.path, extent: extentOf(edits) })];
}

/** No check runs a workflow, so running cannot show what an edit to one does. */
export const workflowEditsIn = (edits: Read[], work: Work) =>
  findingAbout(
    edits.filter(({ kind }) => kind === 'workflow'),
    work,
    'the change edits CI',
  );

/** A step has effects outside, so it cannot be run a second time as it was, to show what an edit to its script does. */
export async function stepEditsIn(git: Git, { steps = [] }: Task, work: Work, change: Change): Promise<Finding[]> {
  const roots = steps.flatMap(({ run }) => (run && !isFunctionCommand(run) ? { text: run, folders: ['.'] } : []));
  if (roots.length === 0) return [];
  const edits = (await findEdits(git, work, change, roots)).filter(({ kind }) => kind === 'script');
  return findingAbout(await readEdits(change, edits), work, "the change edits what the plan's steps run");
}

/** `isAwaited` says whether a check of a task that is still to come names the file. */
export function looseningsIn(edits: Read[], work: Work, isAwaited: (path: string) => boolean): Finding[] {
  const isSettled = (edit: Read) =>
    edit.kind === 'script' || edit.kind === 'setting'
      ? !mayLoosen(edit, edit.was, edit.is)
      : edit.status === 'added' || !isAwaited(edit.path);
  return findingAbout(
    edits.filter((edit) => edit.undo && edit.kind !== 'workflow' && !isSettled(edit)),
    work,
    'the change may loosen the checks of later tasks',
  );
}
