import { isDeepStrictEqual } from 'node:util';
import type { Evidence, Regressions, Variant } from '../../machines/check/context.js';
import type { CheckList } from '../../machines/check/selection.js';
import type { Ruling } from '../../machines/comparison.js';
import { nameOfLine } from '../../machines/delivery/line-name.js';
import type { Execution } from '../../machines/execution.js';
import type { Finding } from '../../machines/finding.js';
import { isOfDelivery, ownerOf } from '../../machines/keys.js';
import type { Settlement } from '../../machines/remediation/context.js';
import { short } from '../../machines/short.js';
import type { StepResult } from '../../machines/steps/context.js';
import { commitOfStep } from '../../machines/steps/standing.js';
import { is } from '../../machines/tags.js';
import { type Delivered, isSyncName } from '../../machines/task/sync.js';
import type { StoredRecord } from '../../persistence/record.js';
import { recordIds } from '../format.js';
import { deliveryNews } from './delivery.js';
import { type Seen, seenOf } from './records.js';
import { type Cycle, cycleOf } from './reviews.js';
import type { TaskStatus } from './status.js';
import { isCounted } from './summary.js';

/** The task's own commit, a variant of it, its candidate in the merge queue, or the tip without its change. */
type Checked = 'commit' | Variant['kind'] | 'candidate' | 'tip' | 'pull' | 'base' | 'baseAlone';

type Happening =
  | {
      type: 'attempt';
      attempt: number;
      role: 'implement' | 'remediate';
      isFree: boolean;
      isContinued: boolean;
      agent?: string;
      by?: string;
    }
  | { type: 'executed'; execution: Execution }
  | { type: 'committed'; commit: string; isReworded?: boolean }
  | { type: 'leftOut'; paths: string[] }
  | ({ type: 'ruling' } & Ruling)
  | { type: 'check'; on: Checked; commit: string; evidence: Evidence }
  /** The checks of other tasks that passed. One that failed is a `check`. */
  | ({ type: 'regressions'; on: Checked; commit: string; tree: string } & Regressions)
  | { type: 'ledger'; commit: string; passedBy: string }
  | { type: 'retired'; task: string; by: string[] }
  | { type: 'findings'; findings: Finding[] }
  | ({ type: 'review' } & Cycle)
  /** A step's job has ended, and the step waits for its signal. */
  | { type: 'awaitsSignal'; step: string; commit: string; summary: string }
  | ({ type: 'step'; point: StepResult['at']; step: string } & Pick<
      StepResult,
      'outcome' | 'commit' | 'summary' | 'failure'
    >)
  | { type: 'fixes'; tasks: string[] }
  | { type: 'settled'; settlement: Settlement }
  | { type: 'decision'; decision: string; by: string; detail: string; question?: string }
  | { type: 'delivery'; message: string }
  | { type: 'blocked'; message: string }
  | { type: 'reverted'; message: string }
  | { type: 'notReverted'; message: string }
  | { type: 'landed'; commit: string };

export type StoryEntry = Happening & { at: string };

/** A task as it stands, and all that led there. */
export type Story = TaskStatus & {
  story: StoryEntry[];
  /** The id of the archived run that this is from. */
  archive?: string;
};

const newsOf = (delivered: Delivered | undefined) =>
  delivered
    ? `delivered: ${nameOfLine(delivered.line)} has its work, as of ${short(delivered.commit)}`
    : 'the base no longer has its work';

function* ofTask(seen: Seen<'task'>, before: Seen<'task'> | undefined): Iterable<Happening> {
  const { context, cause } = seen;
  const by = cause.by ?? cause.halt?.by;
  if (by) {
    const decision = cause.halt?.kind ?? (cause.recheck ? 'recheck' : cause.type);
    yield {
      type: 'decision',
      decision,
      by,
      detail: cause.halt?.why ?? cause.why ?? cause.note ?? cause.text ?? cause.finding ?? '',
      question: cause.type === 'answer' ? context.notes.at(-1)?.question : undefined,
    };
  }
  const wasRunning = is(before, 'runsJob', 'stopsExecutor');
  const isLent = is(seen, 'lending') && is(before, 'preparing');
  const isResubmitted = cause.type === 'submit' && before !== undefined && is(before, 'awaitsClaim');
  if ((is(seen, 'runsJob') && !wasRunning) || isLent || isResubmitted) {
    const { isFree, continuing: isContinued } = context;
    const { attempts } = isResubmitted ? before.context : context;
    const role =
      (is(seen, 'runsJob') && !is(seen, 'repairing')) || context.findings.length === 0 ? 'implement' : 'remediate';
    yield {
      type: 'attempt',
      attempt: Math.max(1, attempts + Number(!isFree)),
      role,
      isFree,
      isContinued,
      ...context.agent,
    };
  }
  if (wasRunning && is(seen, 'committing') && context.execution)
    yield { type: 'executed', execution: context.execution };
  if (context.work && context.work.commit !== before?.context.work?.commit && !is(before, 'basing')) {
    const isReworded = context.message !== before?.context.message && context.work.tree === before?.context.work?.tree;
    yield { type: 'committed', commit: context.work.commit, ...(isReworded && { isReworded }) };
  }
  const paths = context.leftOut?.filter((path) => !before?.context.leftOut?.includes(path)) ?? [];
  if (paths.length > 0) yield { type: 'leftOut', paths };
  const ruling = context.rulings?.at(-1);
  if (ruling && !isDeepStrictEqual(ruling, before?.context.rulings?.at(-1))) yield { type: 'ruling', ...ruling };
  const known = new Set(before?.context.findings.map(({ id, commit }) => id + commit));
  const findings = context.findings.filter(({ id, commit }) => !known.has(id + commit));
  if (findings.length > 0) yield { type: 'findings', findings };
  if (is(seen, 'blocked') && !is(before, 'blocked'))
    yield {
      type: context.reason?.kind === 'reverted' ? 'reverted' : 'blocked',
      message: context.reason?.message ?? '',
    };
  const isRefused = is(seen, 'landed') && is(before, 'reverting');
  const failure = isRefused ? (context.revert?.failure ?? { message: 'it was cancelled', findings: [] }) : undefined;
  if (failure?.findings.length) yield { type: 'findings', findings: failure.findings };
  if (failure) yield { type: 'notReverted', message: failure.message };
  else if (cause.type === 'settle' && is(before, 'landed'))
    yield { type: 'delivery', message: newsOf(context.delivered) };
  else if (is(seen, 'landed') && context.commit) yield { type: 'landed', commit: context.commit };
}

function checkedBy({ name, context: { request } }: Seen<'check'>): Checked {
  if (request.of === 'task' && request.variant) return request.variant.kind;
  // A sync checks the base alone in a step of its own, and not in its landing.
  if (request.of === 'base' && isSyncName(name) && !name.includes('.')) return 'baseAlone';
  if (request.of === 'tip' || request.of === 'base') return request.of;
  return isOfDelivery(name) ? 'pull' : /\/.*\./.test(name) ? 'candidate' : 'commit';
}

function* ofCheck(seen: Seen<'check'>, lists: Map<string, CheckList>): Iterable<Happening> {
  const { context, cause, isDone } = seen;
  const { chosen, evidence, request, regressions } = context;
  if (!chosen) return;
  const { commit, tree } = chosen.work;
  const on = checkedBy(seen);
  if (isDone && regressions) yield { type: 'regressions', on, commit, tree, ...regressions };
  if (cause.type === 'xstate.done.actor.chooseChecks') {
    for (const retirement of lists.get(chosen.list)?.retired ?? []) yield { type: 'retired', ...retirement };
    if (chosen.passedBy) yield { type: 'ledger', commit, passedBy: chosen.passedBy };
  }
  // Without the change, a check that is not `failsOnBase` is run only for what it builds.
  const isPrelude = lists.get(chosen.list)?.checks[context.index - 1]?.expects === 'anything' && !evidence?.failure;
  if (cause.type === 'xstate.done.actor.runCheck' && evidence && !isPrelude && !isCounted(context)) {
    yield {
      type: 'check',
      on,
      commit,
      // With no check to try, a command that does nothing stands in, so that `setup` runs.
      evidence: request.of === 'tip' && request.count === 0 ? { ...evidence, command: 'setup' } : evidence,
    };
  }
}

function* ofSteps(seen: Seen<'steps'>, before: Seen<'steps'> | undefined): Iterable<Happening> {
  const { context, cause } = seen;
  if (cause.by) {
    const detail = [cause.step && `${cause.step} ${cause.verdict}`, cause.text, cause.finding]
      .filter(Boolean)
      .join(': ');
    yield { type: 'decision', decision: cause.type, by: cause.by, detail };
  }
  const result = context.results.at(-1);
  // A retry can end in the very same failure.
  const hasFailedAgain = is(seen, 'blocked') && !is(before, 'blocked');
  if (result && (hasFailedAgain || !isDeepStrictEqual(result, before?.context.results.at(-1)))) {
    const { id: step, at: point, outcome, commit, summary, failure } = result;
    yield { type: 'step', step, point, outcome, commit, summary, failure };
  }
  const [step] = context.due;
  if (step && is(seen, 'awaitsSignal') && !is(before, 'awaitsSignal'))
    yield {
      type: 'awaitsSignal',
      step: step.id,
      commit: commitOfStep(context) ?? '',
      summary: context.ran?.summary ?? '',
    };
}

function* ofWave(seen: Seen<'wave'>): Iterable<Happening> {
  const { context, cause } = seen;
  if (cause.by) yield { type: 'decision', decision: cause.type, by: cause.by, detail: '' };
  const fixes = context.fixes.filter(({ findings }) =>
    findings.some(({ commit }) => commit === context.review?.commit),
  );
  if (is(seen, 'fixing')) yield { type: 'fixes', tasks: fixes.map(({ id }) => id) };
  if (is(seen, 'blocked')) yield { type: 'blocked', message: context.reason?.message ?? '' };
}

/** One stored change of one machine, and what it adds to its task's story. */
export interface Moment {
  seen: Seen;
  entries: StoryEntry[];
}

/** `owners` are the names that the task's machine has had, or the name of the wave's or the run's. */
export function* momentsOf(owners: string[], history: StoredRecord[]): Iterable<Moment> {
  const lists = new Map<string, CheckList>();
  const story: StoryEntry[] = [];
  const told = new Set<string>();
  const stepsBefore = new Map<string, Seen<'steps'>>();
  let before: Seen<'task'> | undefined;
  for (const record of history) {
    if (record.id.startsWith(recordIds.list))
      lists.set(record.id.slice(recordIds.list.length), record.data as CheckList);
    const seen = seenOf(record);
    if (!seen || !owners.includes(ownerOf(seen.name)) || seen.cause.type === 'rename') continue;
    const cycle = seen.kind === 'review' && cycleOf(seen.context);
    const settlement = seen.kind === 'remediation' && seen.context.settlement;
    const happenings: Happening[] = [
      ...(seen.kind === 'task' ? ofTask(seen, before) : []),
      ...(seen.kind === 'check' ? ofCheck(seen, lists) : []),
      ...(seen.kind === 'steps' ? ofSteps(seen, stepsBefore.get(seen.name)) : []),
      ...(seen.kind === 'wave' ? ofWave(seen) : []),
      ...(seen.kind === 'delivery' ? deliveryNews(seen, story) : []),
      ...(cycle ? [{ type: 'review', ...cycle } as const] : []),
      ...(settlement ? [{ type: 'settled', settlement } as const] : []),
    ];
    const known = story.length;
    for (const happening of happenings) {
      // A check that was interrupted leaves the evidence of the one before it in place.
      const once =
        happening.type === 'check' ? happening.evidence.log : happening.type === 'retired' ? happening.task : undefined;
      if (once === undefined || !told.has(once)) story.push({ ...happening, at: new Date(seen.at).toISOString() });
      if (once !== undefined) told.add(once);
    }
    if (seen.kind === 'task') before = seen;
    if (seen.kind === 'steps') stepsBefore.set(seen.name, seen);
    yield { seen, entries: story.slice(known) };
  }
}

export const storyOf = (owner: string, task: TaskStatus, history: StoredRecord[]): Story => ({
  ...task,
  story: [...momentsOf([owner, ...(task.formerly ?? [])], history)].flatMap(({ entries }) => entries),
});
