import type { Assignment, Note } from '../../machines/execution.js';
import { type Finding, isConflict } from '../../machines/finding.js';
import type { Site } from '../site.js';

/** Fenced with more backticks than it holds, so that output cannot pass for a part of the brief. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

function describe({ id, title, file, line, evidence, log }: Finding): string {
  const place = file && `Where: ${file}${line ? `:${line}` : ''}`;
  return [`### ${title} (${id})`, place, evidence && fenced(evidence), log && `The whole output is in ${log}`]
    .filter(Boolean)
    .join('\n\n');
}

function conflictAdvice(site: Site, findings: Finding[]): string[] {
  if (!findings.some(isConflict)) return [];
  const others = [...new Set(findings.flatMap(({ against }) => against ?? []))].map((id) => site.task(id));
  return [
    '## Resolving the conflict',
    'Your change was moved onto work that has landed since, and the conflict markers are in the files. The first side ' +
      'of each conflict has landed and the second is yours. Keep what both set out to do, and remove every marker.',
    ...others.map(
      ({ id, title, prompt, run }) =>
        `The task "${id}" (${title}) set out to:\n\n${fenced((prompt ?? run ?? title).slice(0, 4000))}`,
    ),
  ];
}

const describeNote = ({ kind, text, question }: Note) =>
  kind === 'answer' ? `You asked: ${question}\n\nThe answer: ${text}` : text;

/** What an agent reads: the task's prompt, and after it all that has happened since. */
export function briefOf(site: Site, { task, findings, notes, tried, continuing }: Assignment): string {
  const { prompt = '' } = site.task(task);
  const history = tried.map(({ attempt, commit, summary, found }) => {
    const said = summary && `\n\nIts last words:\n\n${fenced(summary)}`;
    return `Attempt ${attempt} (commit ${commit.slice(0, 10)}) was turned down: ${found.join('; ')}.${said}`;
  });
  const sections = [
    ...(continuing
      ? [
          '## Work in progress',
          'An earlier run of this task was cut short. What it did is in the files: go on from there.',
        ]
      : []),
    ...(findings.length > 0
      ? [
          '## Findings against the last attempt',
          'The last attempt is in the files, and did not land. Repair the causes below. Do not weaken a test or a check to get past it.',
          ...findings.map(describe),
          ...conflictAdvice(site, findings),
          ...(history.length > 0 ? ['## What was tried', ...history] : []),
        ]
      : []),
    ...(notes.length > 0 ? ['## From the person who runs this plan', ...notes.map(describeNote)] : []),
  ];
  return sections.length === 0 ? prompt : `${[prompt.trimEnd(), ...sections].join('\n\n')}\n`;
}
