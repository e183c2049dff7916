import prettyMs from 'pretty-ms';
import type { LogChunk } from '../../engine/observe/follow.js';
import type { Cycle } from '../../engine/read/reviews.js';
import type { StoryEntry } from '../../engine/read/story.js';
import { isSetAside, needsPerson, type Status, type TaskStatus } from '../../engine/read/types.js';
import { nothingToDo } from '../../engine/report/nothing-to-do.js';
import type { Ruling } from '../../machines/comparison.js';
import type { Execution } from '../../machines/execution.js';
import { short } from '../../machines/short.js';

// Shared by the terminal views and the inspector's page.

export const needsAttention = (task: TaskStatus) =>
  (task.state === 'blocked' && !isSetAside(task)) || needsPerson(task);

export function jobEnding({ end, worker }: LogChunk['job']): string {
  const where = worker ? `, on ${worker}` : '';
  if (!end) return `running${where}`;
  if (end.halt) return `stopped by ${end.halt.by}${end.halt.why && `: ${end.halt.why}`}${where}`;
  return (end.how === 'exited' ? `exit ${end.exit ?? end.detail}` : end.how) + where;
}

export function executionEnding({ outcome }: Execution): string {
  switch (outcome.kind) {
    case 'finished':
      return 'the executor finished';
    case 'failed':
      return outcome.failure.title;
    case 'gaveUp':
      return `the executor gave up: ${outcome.why}`;
    case 'asked':
      return `the executor asked: ${outcome.question}`;
    case 'fault':
      return `${outcome.fault.message}; no attempt spent`;
    case 'limited':
    case 'loggedOut':
      return `${outcome.message}; no attempt spent`;
    case 'interrupted':
      return 'the executor was interrupted; no attempt spent';
  }
}

export const checkLocations = {
  commit: '',
  atEnd: ' ahead of the end, since the change edits the checks',
  asBefore: ' with the checks as they are on the base',
  candidate: ' in the merge queue',
  tip: " on the branch's tip, without this task",
  pull: ' for its pull request',
  base: ' with the base merged into the branch',
  baseAlone: ' on the base alone',
};

export function checkVerdict({ on, evidence: { failure } }: Extract<StoryEntry, { type: 'check' }>): string {
  if (on === 'withoutChange') return failure ? 'passed without the change' : 'failed without the change, as it must';
  return `${failure ? 'failed' : 'passed'}${checkLocations[on]}`;
}

export function regressionsLine({ on, count, owners, hasMore }: Extract<StoryEntry, { type: 'regressions' }>): string {
  const where = on === 'withoutChange' ? '' : checkLocations[on];
  return `${count} ${count === 1 ? 'check' : 'checks'} of ${owners.join(', ')}${hasMore ? ' and others' : ''} passed${where}`;
}

export const commitLine = ({ commit, isReworded }: Extract<StoryEntry, { type: 'committed' }>) =>
  `${isReworded ? 'with its message written, ' : ''}its work is commit ${short(commit)}`;

export const decisionLine = ({ decision, by, detail }: Extract<StoryEntry, { type: 'decision' }>) =>
  `${decision} by ${by}${detail && `: ${detail}`}`;

export const leftOutLine = (paths: string[]) => `left out of the commit, as debris: ${paths.join(', ')}`;

export const rulingLines = ({ findings, isAllowed, by, why }: Ruling) => [
  `${by} ruled that the task ${isAllowed ? 'asks' : 'does not ask'} for this${why && `: ${why}`}`,
  ...findings.map(({ source, title }) =>
    isAllowed && source === 'dropped' ? `${title}, which the other side rightly overrides` : title,
  ),
];

export const outcomes = {
  passed: 'passed',
  failed: 'failed',
  noVerdict: 'came to no verdict',
  gaveOut: 'could not be held',
  stopped: 'was stopped',
};

export const retiredLine = ({ task, by }: { task: string; by: string[] }) =>
  `the checks of ${task} are retired, in favour of those of ${by.join(', ')}`;

export const lensLines = ({ chosen, why }: Cycle['lenses']) =>
  why ? [`lenses: ${chosen.join(', ') || 'none'}, because ${why}`] : [];

export function gapsLines(gaps: Cycle['gaps']): string[] {
  if (gaps === null) return [];
  if (gaps === 'silent') return ['the critic gave no answer, so nobody looked for what the panel missed'];
  const counts = (['merged', 'duplicate', 'rejected', 'unverified'] as const).map(
    (kind) => `${gaps.filter(({ is }) => is === kind).length} ${kind}`,
  );
  return [
    `the critic proposed ${gaps.length}: ${counts.join(', ')}`,
    ...gaps.filter(({ is }) => is === 'unverified' || is === 'rejected').map(({ is, title }) => `${is}: ${title}`),
  ];
}

/** Who raised a finding and who did not, and what became of it. */
export function attributionOf({ by, notBy, isBlocking, refutation }: Cycle['findings'][number]): string {
  const raised = `${by.length > 1 && notBy.length === 0 ? 'agreed' : 'raised'} by ${by.join(', ')}`;
  const summary = refutation ? `refuted: ${refutation}` : isBlocking ? 'blocks' : 'a known issue';
  return `${raised}${notBy.length > 0 ? `, not by ${notBy.join(', ')}` : ''}; ${summary}`;
}

type StepEntry = Extract<StoryEntry, { type: 'step' }>;

const stepEndings = { passed: 'passed', failed: 'failed', waived: 'was given up', stopped: 'was stopped' };

export const stepLine = ({ step, point, outcome, commit }: StepEntry) =>
  `the step "${step}" (at ${point}) ${stepEndings[outcome]} on commit ${short(commit)}`;

/** The failure of a step at `accept` is told as a finding. */
export const stepDetail = ({ point, summary, failure }: StepEntry) =>
  failure ? (point === 'accept' ? '' : `${failure.title}\n${failure.evidence}`.trim()) : summary;

export const signalLine = ({ step, commit }: Extract<StoryEntry, { type: 'awaitsSignal' }>) =>
  `the step "${step}" waits for a signal on commit ${short(commit)}`;

/** Such as `About 12m left`. The estimate is rough, so it has one unit, or two from an hour on. */
export function timeLeft({ estimatedEnd }: Pick<Status, 'estimatedEnd'>): string | undefined {
  if (estimatedEnd === undefined) return undefined;
  const left = Math.max(1000, Date.parse(estimatedEnd) - Date.now());
  const rounded = left < 60_000 ? left : Math.round(left / 60_000) * 60_000;
  return `About ${prettyMs(rounded, { unitCount: 2, secondsDecimalDigits: 0 })} left`;
}

/** What to type once the run is done. */
export function afterDone({ tasks, path, warnings, pullRequests = [] }: Status): string {
  const notice = !tasks.some(({ delivery }) => delivery) && nothingToDo({ tasks });
  // `run` has said it in a warning, which programs see too.
  if (notice)
    return [!warnings.includes(notice) && notice, path && 'Archive the run: ashore finish'].filter(Boolean).join('\n');
  if (pullRequests.length > 0) return `Once ${pullRequests.join(' and ')} is merged: ashore finish`;
  if (tasks.some(({ delivery }) => delivery?.state === 'open'))
    return 'Once the pull requests are merged: ashore finish';
  if (tasks.some(({ delivery }) => delivery) || !tasks.some(({ state }) => state === 'landed'))
    return 'Archive the run: ashore finish';
  return 'Take the work: ashore finish    Or open a pull request: ashore finish --pr';
}
