import type { Cycle } from '../../engine/read/reviews.js';
import { colors, oneLine, short } from '../text.js';
import { gapsLines, outcomes, voicesOf } from './phrases.js';

function findingLine(finding: Cycle['findings'][number]): string {
  const { id, severity, title, file, line } = finding;
  return `${id} ${severity ?? 'unlabelled'}: ${title}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}; ${voicesOf(finding)}`;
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
    ...gapsLines(gaps),
  ];
  return [
    `  review cycle ${cycle} of ${short(commit)} ${outcomes[outcome]} ${colors.dim(`(threshold ${threshold})`)}`,
    ...details.map((line) => `    ${oneLine(line)}`),
  ];
}
