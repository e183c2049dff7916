interface Report {
  /** Matches from the start of a line, and captures the test's name. */
  opening: RegExp;
  /** Captures the cause, in the text between this opening and the next. */
  cause: RegExp;
  /** Captures the cause in the text before the opening. */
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
    // Skips expected failures, and suites that failed only through their tests.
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
/** In characters, between an opening and its cause. */
const maxDistance = 4000;

function failuresIn(output: string, { opening, cause, causeBefore }: Report, withCauses: boolean): string[] {
  const openings = [...output.matchAll(opening)];
  return openings.map(({ 0: whole, 1: name = '', index }, place) => {
    const end = index + whole.length;
    const after = output.slice(end, Math.min(end + maxDistance, openings[place + 1]?.index ?? Infinity));
    const found = cause.exec(after) ?? causeBefore?.exec(output.slice(Math.max(0, index - maxDistance), index));
    const why = withCauses ? found?.slice(1).filter(Boolean).join(' ') : undefined;
    // pytest names a case by its arguments, which include what it expects.
    const shown = withCauses ? name : name.replace(/(?<=::.*)\[.*\]$/, '');
    return [shown.replace(/\s+/g, ' ').trim().slice(0, 120), why?.trim().slice(0, 120)].filter(Boolean).join(': ');
  });
}

/** Lists the first failing tests with their causes. Returns '' if no known runner reports any. */
export function listFailingTests(output: string, { withCauses } = { withCauses: true }): string {
  const failures = [...new Set(Object.values(reports).flatMap((report) => failuresIn(output, report, withCauses)))];
  if (failures.length === 0) return '';
  const more = failures.length > mostListed ? [`and ${failures.length - mostListed} more`] : [];
  return [heading, ...failures.slice(0, mostListed), ...more].join('\n  ');
}

/** Extracts the output of `listFailingTests` from a check's evidence. */
export function failingTestsIn(evidence: string): string | undefined {
  const start = evidence.lastIndexOf(`\n\n${heading}\n`);
  return start < 0 ? undefined : evidence.slice(start + 2);
}
