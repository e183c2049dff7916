import { dropsRejection, endOfStatement, findInert } from './inert.js';
import type { Language } from './language.js';
import type { Source } from './source.js';

export interface Statement {
  at: number;
  text: string;
}

const LONGEST_STATEMENT = 400;
const CONSTANT = /^(?:true|false|null|nil|none|undefined|not|is|\d\w*)$/i;
const MATCHER = /^(?:\s*\.\s*\w+)+(?: +(?:eq|eql|equal|be\w*)\b)?/;

export function statementAt(source: Source, at: number): Statement {
  const end = Math.min(endOfStatement(source, at, LONGEST_STATEMENT), at + LONGEST_STATEMENT);
  return { at, text: source.uncommented.slice(at, end).trimEnd() };
}

/** The ranges of the values that an assertion compares. */
function operandsOf(source: Source, from: number, to: number): [number, number][] {
  if (source.code[from] === '(') {
    const close = Math.min(source.skip(from), to);
    const matcher = MATCHER.exec(source.code.slice(close, to));
    if (matcher) {
      return [
        [from, close],
        [close + matcher[0].length, to],
      ];
    }
    if (close === to) return split(source, from + 1, to - 1);
  }
  return split(source, from, to);
}

function split({ code, skip }: Source, from: number, to: number): [number, number][] {
  const ranges: [number, number][] = [];
  let start = from;
  for (let at = from; at < to; at = skip(at)) {
    if (code[at] !== ',' && !code.startsWith('==', at)) continue;
    ranges.push([start, at]);
    while (code[at + 1] === '=') at++;
    start = at + 1;
  }
  return [...ranges, [start, to]];
}

function cannotFail(source: Source, { at, text }: Statement, head: string): boolean {
  if (text.length >= LONGEST_STATEMENT - 80) return false;
  // With type arguments, the compiler does the checking.
  if (/\w</.test(source.code.slice(at, at + text.length))) return false;
  const operands = operandsOf(source, at + head.length, at + text.length)
    .map(([from, to]) => ({
      code: source.code.slice(from, to).trim(),
      text: source.uncommented.slice(from, to).replace(/^[\s(]+|[\s)]+$/g, ''),
    }))
    .filter((operand, index) => operand.text !== '' && !(index === 0 && operand.text === 't' && head.includes('.')));
  const [first, second] = operands;
  if (!first) return false;
  if (operands.some(({ code }) => /(?:\|\||\bor) *true\)?$/i.test(code))) return true;
  // Two equal calls may still differ, as in a test of a cache.
  if (first.text === second?.text && !first.text.includes('(')) return true;
  // A brace may be an interpolation.
  return operands.every(
    ({ code, text }) => !text.includes('{') && (code.match(/[\w$]+/g) ?? []).every((word) => CONSTANT.test(word)),
  );
}

/** Finds the assertions that can fail a test. */
export function findAssertions(source: Source, language: Language): Statement[] {
  const isInert = findInert(source, language);
  const found: Statement[] = [];
  for (const { 0: head, index } of source.code.matchAll(language.assertion)) {
    if (isInert(index) || dropsRejection(source, language, index + head.length)) continue;
    const statement = statementAt(source, index);
    // An `expect` with no matcher checks nothing.
    const bare =
      statement.text.startsWith('expect(') && source.skip(index + head.length) === index + statement.text.length;
    if (bare && statement.text.length < LONGEST_STATEMENT && source.code[index + statement.text.length] !== ')')
      continue;
    if (language.failure.test(statement.text) || !cannotFail(source, statement, head)) found.push(statement);
  }
  return found;
}
