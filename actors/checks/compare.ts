import type { CheckEdits, Comparison } from '../../machines/comparison.js';
import type { Compared, InputOf } from '../../machines/effects.js';
import { type Finding, findingOf } from '../../machines/finding.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { findAgent, isDriven } from '../../plan/agents.js';
import type { Task } from '../../plan/plan.js';
import { commitTree, variantOf } from '../git/commits.js';
import { messagesFor, titleOf } from '../git/message.js';
import { findHooks } from '../hooks/find.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import type { Change } from './change.js';
import { findDroppedWork } from './dropped-work.js';
import { touchesEndChecks } from './edits/at-end.js';
import { type Edit, findEdits } from './edits/find-edits.js';
import { asBeforeOf, looseningsIn, readEdits, stepEditsIn, workflowEditsIn } from './edits/questions.js';
import type { Source } from './edits/reach.js';
import { rootsFor } from './edits/roots.js';
import { suppressionsIn } from './edits/suppressions.js';
import { checksFor } from './in-force.js';
import { mostFindings } from './inspect.js';
import { readChange } from './read-change.js';
import { findWeakenedTests } from './weakened-tests/guard.js';

/** A task's work, and what it changes. */
interface Subject {
  key: string;
  task: Task;
  work: Work;
  change: Change;
  edits: Edit[];
  /** The commands of the checks and the hooks. */
  roots: Source[];
}

const mostListed = 100;

/** A new test or script takes nothing from the checks, and is not listed. */
function listOf(edits: Edit[]): CheckEdits | undefined {
  const notable = edits.filter(({ kind, status, undo }) => status !== 'added' || (kind !== 'test' && undo));
  const listed = notable.slice(0, mostListed).map(({ path, status }) => ({ file: path, status }));
  return notable.length > 0 ? { listed, count: notable.length } : undefined;
}

/** The task's first reviewer, or else its own agent if that is a built-in or ACP one, which can be called read-only. */
const judgeOf = ({ plan }: RepoContext, task: Task, agent: string) =>
  task.review?.by?.[0] ?? (isDriven(findAgent(plan, agent)) ? agent : null);

/** A ruling must cover every finding, so those beyond the limit become one. */
function gathered(findings: Finding[]): Finding[] {
  const [first, ...rest] = findings.slice(mostFindings);
  if (!first) return findings;
  const title = `${first.title}, and ${rest.length} more findings like it`;
  const extent = [first, ...rest].map(({ id }) => id).join();
  return [...findings.slice(0, mostFindings), findingOf('tests', first.commit, { title, extent })];
}

type Questions = Pick<Comparison, 'asBefore' | 'atEnd' | 'objections' | 'doubts'>;
const noQuestions: Questions = { asBefore: null, objections: [], doubts: [] };

async function questionsOn(
  ctx: RepoContext,
  { key, task, work, change, edits, roots }: Subject,
  hasPlea: boolean,
): Promise<Questions> {
  // Until the agent has given a reason, inspection stops weakened tests.
  const weakened = (hasPlea ? await findWeakenedTests(change) : []).map((objection) =>
    findingOf('tests', work.commit, objection),
  );
  const read = await readEdits(change, edits);
  const isAwaited = (path: string) =>
    ctx.plan.tasks.some(
      ({ id, verify }) => id !== task.id && verify.some(({ run }) => run.includes(path)) && !ctx.landedAs(id),
    );
  const needsEnd = await touchesEndChecks(ctx.git, work, change, checksFor(ctx, task), edits);
  return {
    asBefore: await asBeforeOf(ctx, `${key}.1`, task, work, read),
    atEnd: needsEnd ? { kind: 'atEnd', work, withEnd: true } : undefined,
    objections: [
      ...gathered(weakened),
      ...workflowEditsIn(read, work),
      ...(await stepEditsIn(ctx.git, task, work, change)),
    ],
    // Where nothing is checked, nothing can be loosened.
    doubts:
      roots.length > 0
        ? [...looseningsIn(read, work, isAwaited), ...(await suppressionsIn(ctx.git, work, change, roots))]
        : [],
  };
}

async function withoutChangeOf(
  ctx: RepoContext,
  { key, task, work, edits }: Subject,
): Promise<Comparison['withoutChange']> {
  if (!checksFor(ctx, task).some(({ failsOnBase, at }) => failsOnBase && !at)) return null;
  const onlyEdits = edits.flatMap(({ kind, redo }) => (kind === 'stand-in' ? [] : redo));
  return { kind: 'withoutChange', work: await variantOf(ctx, `${key}.2`, work, work.baseTree, onlyEdits) };
}

/** Commits the work again if its message is out of date. */
async function reworded(ctx: RepoContext, task: Task, input: InputOf<'compare'>, edits: CheckEdits | undefined) {
  const { key, work, wording } = input;
  const title = titleOf(task);
  const [composed] = wording ? maskAll(messagesFor(task, wording, edits), await secretsOf(ctx)) : [input.message];
  const message = composed === title ? undefined : composed;
  return {
    message,
    work: message === input.message ? work : await commitTree(ctx, key, work.tree, work, message ?? title),
  };
}

/** Compares a task's work with its base, for the gates that follow, and brings the commit's message up to date. */
export async function compare(ctx: RepoContext, input: InputOf<'compare'>): Promise<Compared> {
  const { key, agent, hasPlea, conflicts } = input;
  const { git, plan } = ctx;
  const task = ctx.task(ownerOf(key));
  const [change, hooks] = await Promise.all([readChange(git, input.work), findHooks(ctx, input.work.base)]);
  const roots = [...rootsFor(plan, task, change.files), ...(hooks?.sources ?? [])];
  const found = await findEdits(git, input.work, change, roots, { hooks: hooks?.files, prompt: task.prompt });
  const edits = listOf(found);
  const { work, message } = await reworded(ctx, task, input, edits);

  const subject = { key, task, work, change, edits: found, roots };
  const judge = agent === null ? null : judgeOf(ctx, task, agent);
  const questions = agent === null || task.allowTestChanges ? noQuestions : await questionsOn(ctx, subject, hasPlea);
  const dropped = agent === null ? [] : await findDroppedWork(git, work, conflicts);
  const comparison = {
    ...questions,
    hasHooks: hooks !== undefined,
    withoutChange: await withoutChangeOf(ctx, subject),
    objections: [...questions.objections, ...dropped.map((objection) => findingOf('dropped', work.commit, objection))],
    judge,
  };
  return { work, message, edits, comparison: maskAll(comparison, await secretsOf(ctx)) };
}
