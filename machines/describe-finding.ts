import type { Finding } from './finding.js';

// `status` calls this, so the file imports no schema.

/** It comes from a pull request, and no gate can tell whether it has been answered. */
export const isFromForge = ({ source }: Finding) => source === 'comment' || source === 'ci';

/** Uses a fence longer than any run of backticks in the text, so that output cannot pass for part of the brief. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

export function describeFinding(
  heading: string,
  { file, line, evidence }: Pick<Finding, 'file' | 'line' | 'evidence'>,
  log?: string,
): string {
  const place = file && `Where: ${file}${line ? `:${line}` : ''}`;
  return [`### ${heading}`, place, evidence && fenced(evidence), log && `The whole output is in ${log}`]
    .filter(Boolean)
    .join('\n\n');
}
