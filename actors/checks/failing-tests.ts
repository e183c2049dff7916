/** How a test runner reports a failure. */
interface Report {
  /** Matches from the start of a line, and captures the test's name. */
  opening: RegExp;
  /** Its captures, in the text from there to the next opening, say what went wrong. */
  cause: RegExp;
  /** The same for the text before the opening. */
  causeBefore?: RegExp;
}

const nextLine = /^\s*(\S.*)/;

const reports: Record<string, Report> = {
  vitest: { opening: /^ FAIL {2}(.+)/gm, cause: nextLine },
  jest: {
    opening: /^ {2}● (?!Console$)(.+)/gm,
    cause: /^\s*(?:expect\(.*\n\n +(Expected\b.*)\n +(Received\b.*)|(\S.*))/,
  },
  mocha: { opening: /^ {2}\d+\) ((?:.+\n {5,}(?=\S)){0,9}?.+):\n(?=\n? {5,6}\w*Error\b)/gm, cause: nextLine },
  node: { opening: /^test at .+\n✖ (.+?)(?: \([\d.]+ms\))?$/gm, cause: nextLine },
  tap: {
    // Neither a test that is known to fail, nor a suite that failed only through its tests.
    opening: /^ *not ok \d+ (?:- )?(?!.* # (?:TODO|SKIP))(.+)$(?!(?:\n +\S.*){1,5}'subtestsFailed')/gm,
    cause: /^ +(?:error|message): (?:[|>]-?\n +(.+)|'(.*)'$|(.+))/m,
  },
  pytest: { opening: /^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?= - |$)/gm, cause: /^ - (.+)/ },
  unittest: { opening: /^={70}\n(?:FAIL|ERROR): (.+)/gm, cause: /^Traceback.*\n(?: .*\n)+(.+)/m },
  go: {
    opening: /^ *--- FAIL: (\S+) \(.*\)$(?!\n +--- )/gm,
    cause: /^\n +(\S+\.go:\d+: .*)/,
    causeBefore: /^ +(\S+\.go:\d+: .*)\n(?:--- FAIL.*\n)?(?![\s\S])/m,
  },
  cargo: { opening: /^---- (.+) stdout ----$/gm, cause: /panicked at (.+)\n(.+)/ },
};

const heading = 'Failing tests:';
const mostListed = 4;
/** How far from its opening a cause is looked for, in characters. */
const maxDistance = 4000;

function failuresIn(output: string, { opening, cause, causeBefore }: Report): string[] {
  const openings = [...output.matchAll(opening)];
  return openings.map(({ 0: whole, 1: name = '', index }, place) => {
    const end = index + whole.length;
    const after = output.slice(end, Math.min(end + maxDistance, openings[place + 1]?.index ?? Infinity));
    const found = cause.exec(after) ?? causeBefore?.exec(output.slice(Math.max(0, index - maxDistance), index));
    const why = found?.slice(1).filter(Boolean).join(' ');
    return [name.replace(/\s+/g, ' ').trim().slice(0, 120), why?.trim().slice(0, 120)].filter(Boolean).join(': ');
  });
}

/** A short list of the tests that failed, each with its cause. It is empty if no known runner reports any. */
export function listFailingTests(output: string): string {
  const failures = [...new Set(Object.values(reports).flatMap((report) => failuresIn(output, report)))];
  if (failures.length === 0) return '';
  const more = failures.length > mostListed ? [`and ${failures.length - mostListed} more`] : [];
  return [heading, ...failures.slice(0, mostListed), ...more].join('\n  ');
}

/** The list of failing tests that ends a check's evidence, if there is one. */
export function failingTestsIn(evidence: string): string | undefined {
  const start = evidence.lastIndexOf(`\n\n${heading}\n`);
  return start < 0 ? undefined : evidence.slice(start + 2);
}
