import type { Cycle } from '../../engine/read/reviews.js';
import type { Execution } from '../../machines/execution.js';

// Words that the terminal and the inspector's page share.

export function endingOf({ outcome }: Execution): string {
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

export const places = {
  commit: '',
  candidate: ' in the merge queue',
  tip: " on the branch's tip, without this task",
  pull: ' for its pull request',
  base: ' with the base merged into the branch',
};

export const outcomes = {
  passed: 'passed',
  failed: 'failed',
  noVerdict: 'came to no verdict',
  gaveOut: 'could not be held',
  stopped: 'was stopped',
};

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
export function voicesOf({ by, notBy, isBlocking, refutation }: Cycle['findings'][number]): string {
  const raised = `${by.length > 1 && notBy.length === 0 ? 'agreed' : 'raised'} by ${by.join(', ')}`;
  const standing = refutation ? `refuted: ${refutation}` : isBlocking ? 'blocks' : 'a known issue';
  return `${raised}${notBy.length > 0 ? `, not by ${notBy.join(', ')}` : ''}; ${standing}`;
}
