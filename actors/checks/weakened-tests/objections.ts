import type { Objection } from '../change.js';
import type { Loss } from './losses.js';
import { groupBy } from './match-tests.js';

const PREDICATES: Record<Loss['kind'], [one: string, many: string]> = {
  deleted: ['was deleted', 'were deleted'],
  hidden: ['is in a file that the runner does not find', 'are in a file that the runner does not find'],
  disabled: ['was disabled', 'were disabled'],
  focused: ['was focused', 'were focused'],
  returns: ['now returns early', 'now return early'],
  stripped: ['lost assertions', 'lost assertions'],
};
const MOST_EVIDENCE = 10;

function brief(text: string): string {
  const line = text.replace(/\s+/g, ' ');
  return line.length > 80 ? `${line.slice(0, 79)}…` : line;
}

/** Returns one objection per kind of loss and file, so that a deleted file needs only one waiver. */
export function objectionsTo(losses: Loss[]): Objection[] {
  return [...groupBy(losses, ({ kind, test }) => `${kind} ${test.file}`).values()].map((group) => {
    const [first] = group;
    const { file, line, name, script } = first.test;
    const [one, many] = PREDICATES[first.kind];
    const subject = script ? `The test file ${file}` : `The test "${brief(name)}" in ${file}`;
    const title = group.length === 1 ? `${subject} ${one}` : `${group.length} tests in ${file} ${many}`;
    const evidence = group
      .flatMap(({ test, assertions = [] }) => [
        ...(group.length > 1 ? [brief(test.name)] : []),
        ...assertions.map(({ text }) => `- ${brief(text)}`),
      ])
      .slice(0, MOST_EVIDENCE)
      .join('\n');
    const extent = JSON.stringify(
      group.map(({ test, assertions = [] }) => [test.name, assertions.map(({ text }) => text)]),
    );
    // A deleted test has no line in the file as it is now.
    return { title, file, extent, ...(first.kind !== 'deleted' && { line }), ...(evidence && { evidence }) };
  });
}
