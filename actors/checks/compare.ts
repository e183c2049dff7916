import type { CheckEdits, Comparison } from '../../machines/comparison.js';
import type { Compared, InputOf } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { findAgent } from '../../plan/agents.js';
import { checksIn, checksInForce, type Task } from '../../plan/plan.js';
import { commitTree, variantOf } from '../git/commits.js';
import { messagesFor, titleOf } from '../git/message.js';
import { findHooks } from '../hooks/find.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import type { Change } from './change.js';
import { findDroppedWork } from './dropped-work.js';
import { type Edit, findEdits } from './edits/find-edits.js';
import { asBeforeOf, looseningsIn, readEdits, workflowEditsIn } from './edits/questions.js';
import { rootsFor } from './edits/roots.js';
import { mostFindings } from './inspect.js';
import { readChange } from './read-change.js';
import { findWeakenedTests } from './weakened-tests/guard.js';

const mostListed = 100;

/** A new test or script takes nothing from the checks, and is not listed. */
function listOf(edits: Edit[]): CheckEdits | undefined {
  const notable = edits.filter(({ kind, status, undo }) => status !== 'added' || (kind !== 'test' && undo));
  const listed = notable.slice(0, mostListed).map(({ path, status }) => ({ file: path, status }));
  return notable.length > 0 ? { listed, count: notable.length } : undefined;
}

/** The task's first reviewer, or else its own agent if that is a built-in one, which can be called read-only. */
function judgeOf({ plan }: RepoContext, task: Task, agent: string): string | null {
  return task.review?.by?.[0] ?? ('program' in (findAgent(plan, agent) ?? {}) ? agent : null);
}

type Questions = Pick<Comparison, 'asBefore' | 'objections' | 'doubts'>;
const noQuestions: Questions = { asBefore: null, objections: [], doubts: [] };

async function questionsOn(
  ctx: RepoContext,
  key: string,
  work: Work,
  change: Change,
  edits: Edit[],
): Promise<Questions> {
  const weakened = (await findWeakenedTests(change)).map((objection) => findingOf('tests', work.commit, objection));
  const read = await readEdits(change, edits);
  return {
    asBefore: await asBeforeOf(ctx, `${key}.1`, ctx.task(ownerOf(key)), work, read),
    objections: [...gathered(weakened), ...workflowEditsIn(read, work)],
    doubts: looseningsIn(read, work),
  };
}

/** A ruling must cover every finding, so those beyond the limit become one. */
function gathered(findings: Comparison['objections']): Comparison['objections'] {
  const [first, ...rest] = findings.slice(mostFindings);
  if (!first) return findings;
  const title = `${first.title}, and ${rest.length} more findings like it`;
  const extent = [first, ...rest].map(({ id }) => id).join();
  return [...findings.slice(0, mostFindings), findingOf('tests', first.commit, { title, extent })];
}

/** Compares a task's work with its base, for the gates that follow, and brings the commit's message up to date. */
export async function compare(ctx: RepoContext, input: InputOf<'compare'>): Promise<Compared> {
  const { key, agent, conflicts, wording } = input;
  const { git, plan } = ctx;
  const task = ctx.task(ownerOf(key));
  const [change, hooks] = await Promise.all([readChange(git, input.work), findHooks(ctx, input.work.base)]);
  const paths = change.files.map(({ path }) => path);
  const found = await findEdits(
    git,
    input.work,
    change,
    [...rootsFor(plan, task, paths), ...(hooks?.sources ?? [])],
    hooks?.files,
  );
  const edits = listOf(found);
  const secrets = await secretsOf(ctx);

  const [title, [composed]] = [
    titleOf(task),
    wording ? maskAll(messagesFor(task, wording, edits), secrets) : [input.message],
  ];
  const message = composed === title ? undefined : composed;
  const work =
    message === input.message ? input.work : await commitTree(ctx, key, input.work.tree, input.work, message ?? title);

  const checks = [...checksIn(plan), ...checksInForce(task, (id) => ctx.landedAs(id) !== undefined)];
  const needsProof = checks.some(({ failsOnBase, at }) => failsOnBase && !at);
  const onlyEdits = () =>
    variantOf(
      ctx,
      `${key}.2`,
      work,
      work.baseTree,
      found.map(({ redo }) => redo),
    );
  const withoutChange = needsProof ? { kind: 'withoutChange' as const, work: await onlyEdits() } : null;

  const judge = agent === null ? null : judgeOf(ctx, task, agent);
  const { asBefore, objections, doubts } =
    agent === null || task.allowTestChanges ? noQuestions : await questionsOn(ctx, key, work, change, found);
  const dropped = agent === null ? [] : await findDroppedWork(git, work, conflicts);
  const comparison = {
    ...{ hasHooks: hooks !== undefined, withoutChange, asBefore, judge },
    objections: [...objections, ...dropped.map((objection) => findingOf('dropped', work.commit, objection))],
    doubts: judge ? doubts : [],
  };
  return { work, message, edits, comparison: maskAll(comparison, secrets) };
}
