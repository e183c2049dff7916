import type { Cycle } from '../../engine/read/reviews.js';
import { colors, oneLine, short } from '../text.js';

const outcomes = {
  passed: 'passed',
  failed: 'failed',
  noVerdict: 'came to no verdict',
  gaveOut: 'could not be held',
  stopped: 'was stopped',
};

function gapsLine(gaps: Cycle['gaps']): string[] {
  if (gaps === null) return [];
  if (gaps === 'silent') return ['the critic gave no answer, so nobody looked for what the panel missed'];
  const counts = (['merged', 'duplicate', 'rejected', 'unverified'] as const).map(
    (kind) => `${gaps.filter(({ is }) => is === kind).length} ${kind}`,
  );
  return [
    `the critic proposed ${gaps.length}: ${counts.join(', ')}`,
    ...gaps.filter(({ is }) => is === 'unverified').map(({ title }) => `  unverified: ${title}`),
  ];
}

function findingLine({
  id,
  severity,
  title,
  file,
  line,
  by,
  notBy,
  isBlocking,
  refutation,
}: Cycle['findings'][number]): string {
  const standing = refutation ? `refuted: ${refutation}` : isBlocking ? 'blocks' : 'a known issue';
  const voices =
    notBy.length > 0
      ? `raised by ${by.join(', ')}, not by ${notBy.join(', ')}`
      : by.length > 1
        ? `agreed by ${by.join(', ')}`
        : `raised by ${by[0]}`;
  return `${id} ${severity ?? 'unlabelled'}: ${title}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}; ${voices}; ${standing}`;
}

export function cycleLines({
  cycle,
  commit,
  outcome,
  threshold,
  lenses,
  panel,
  isCrossChecked,
  findings,
  earlier,
  gaps,
}: Cycle): string[] {
  const verdicts = panel.map(({ seat, verdict, absence }) => `${seat}: ${verdict ?? `no verdict (${absence})`}`);
  const details = [
    verdicts.join('; ') + (isCrossChecked ? '' : ' (not cross-checked)'),
    ...(lenses.why ? [`lenses: ${lenses.chosen.join(', ') || 'none'}, because ${lenses.why}`] : []),
    ...earlier.map(({ id, title, status }) => `${id} is ${status === 'open' ? 'still open' : status}: ${title}`),
    ...findings.map(findingLine),
    ...gapsLine(gaps),
  ];
  return [
    `  review cycle ${cycle} of ${short(commit)} ${outcomes[outcome]} ${colors.dim(`(threshold ${threshold})`)}`,
    ...details.map((line) => `    ${oneLine(line)}`),
  ];
}
