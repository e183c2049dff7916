import { blankLiterals, type Literal, type SourceTexts } from './literals.js';

/** A file's text and nesting, computed in one pass so that each query is a look-up. */
export interface Source extends SourceTexts {
  /** The offset after the bracket that closes the one at `at`, or after the character if it opens nothing. */
  skip(at: number): number;
  /** The start of the next line that is indented no deeper than the line at `at`. */
  dedent(at: number): number;
  line(at: number): number;
  indent(at: number): number;
}

function pairBrackets(code: string): Map<number, number> {
  const ends = new Map<number, number>();
  const open: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ('([{'.includes(bracket)) open.push(index);
    else ends.set(open.pop() ?? -1, index + 1);
  }
  return ends;
}

const lineStarts = (text: string) => [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];

function lastAtOrBefore(offsets: number[], at: number): number {
  let low = 0;
  let high = offsets.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((offsets[middle] ?? 0) <= at) low = middle;
    else high = middle;
  }
  return low;
}

export function readSource(raw: string, literals: Literal[]): Source {
  const texts = blankLiterals(raw, literals);
  const { text, code } = texts;
  const brackets = pairBrackets(code);
  const textLines = lineStarts(text);
  const starts = lineStarts(code);
  const lines = code.split('\n').map((line, index) => ({
    start: starts[index] ?? 0,
    indent: line.search(/\S/),
    continues: /^\s*(?:[)\]}]|$)/.test(line),
    end: code.length,
  }));
  const open: typeof lines = [];
  for (const line of lines.filter(({ continues }) => !continues)) {
    for (let top = open.at(-1); top && top.indent >= line.indent; top = open.at(-1)) {
      top.end = line.start;
      open.pop();
    }
    open.push(line);
  }
  return {
    ...texts,
    skip: (at) => brackets.get(at) ?? at + 1,
    dedent: (at) => lines[lastAtOrBefore(starts, at)]?.end ?? code.length,
    indent: (at) => lines[lastAtOrBefore(starts, at)]?.indent ?? 0,
    line: (at) => lastAtOrBefore(textLines, at) + 1,
  };
}
