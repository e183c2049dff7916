import type { Handlers, Language } from './language.js';
import { bracesAfter } from './outline.js';
import type { Source } from './source.js';

/** These limits keep the scan linear in a file full of handlers, or on an endless call chain. */
const LONGEST_HANDLER = 1000;
const MOST_LINKS = 10;

/** Where the statement at `from` ends. Brackets are skipped whole, so the end may be past `from + longest`. */
export function endOfStatement({ code, skip }: Source, from: number, longest: number): number {
  const limit = Math.min(code.length, from + longest);
  let end = from;
  while (end < limit && !';)]}'.includes(code.charAt(end))) {
    if (code[end] === '\n' && !/^\s*\./.test(code.slice(end, end + 80))) break;
    end = skip(end);
  }
  return end;
}

function endOfBlock(source: Source, { blocks }: Language, at: number, header: string): number {
  if (blocks === 'indentation') return source.dedent(at);
  return bracesAfter(source, at) ?? endOfStatement(source, at + header.length, 200);
}

/** Whether every statement in the range ignores the failure. */
function isQuiet({ code, skip }: Source, { quiet }: Handlers, from: number, to: number): boolean {
  let outermost = '';
  for (let at = from; at < to; at = skip(at)) {
    outermost += code[at];
    if (outermost.length > LONGEST_HANDLER) return false;
  }
  return outermost.split(/[;\n]/).every((statement) => statement.trim() === '' || quiet.test(statement.trim()));
}

/** Whether the first handler after `from` that catches a failed assertion ignores it. */
function swallows(source: Source, { blocks, handlers }: Language, from: number): boolean {
  for (let at = from, links = 0; handlers && links < MOST_LINKS; links++) {
    const header = handlers.header.exec(source.code.slice(at, at + 400))?.[0];
    if (header === undefined) break;
    const body = at + header.length;
    const end = blocks === 'indentation' ? source.dedent(at) : source.skip(body - 1);
    if (handlers.catches.test(header)) {
      return isQuiet(source, handlers, body, blocks === 'indentation' ? end : end - 1);
    }
    at = end;
  }
  return false;
}

/** A retry loop exits once the block passes, and the code after the loop reports the failure. */
function isRetry(code: string, from: number, to: number): boolean {
  return (
    /\b(?:break|return)[\s;}]*$/.test(code.slice(Math.max(from, to - 200), to)) &&
    /\b(?:for|while|loop|times)\b/.test(code.slice(Math.max(0, from - 200), from))
  );
}

/** Returns a test for whether an offset is in a block that never runs, or whose failures are ignored. */
export function findInert(source: Source, language: Language): (at: number) => boolean {
  const endOf = (match: RegExpExecArray) => endOfBlock(source, language, match.index, match[0]);
  const tried = language.handlers ? [...source.code.matchAll(language.handlers.tries)] : [];
  const swallowing = new Set([...new Set(tried.map(endOf))].filter((end) => swallows(source, language, end)));
  const swallowed = tried.filter(
    (match) => swallowing.has(endOf(match)) && !isRetry(source.code, match.index, endOf(match)),
  );
  const inert = new Uint8Array(source.code.length);
  let filled = 0;
  for (const match of [...source.code.matchAll(language.unreachable), ...swallowed].sort((a, b) => a.index - b.index)) {
    const end = endOf(match);
    inert.fill(1, Math.max(filled, match.index), end);
    filled = Math.max(filled, end);
  }
  return (at) => inert[at] === 1;
}

/** Whether the call chain at `from` ignores a rejection, as `.catch(() => {})` does. */
export function dropsRejection(source: Source, { handlers }: Language, from: number): boolean {
  for (let at = from, links = 0; handlers?.chained && links < MOST_LINKS; links++) {
    const rest = source.code.slice(at, at + 200);
    const header = handlers.chained.exec(rest)?.[0];
    if (header !== undefined) {
      const body = at + header.length;
      const end = source.skip(header.endsWith('{') ? body - 1 : at + header.indexOf('('));
      return end > body && isQuiet(source, handlers, body, end - 1);
    }
    const link = /^(?:\s*\.\w+|\()/.exec(rest)?.[0];
    if (link === undefined) break;
    at = link === '(' ? source.skip(at) : at + link.length;
  }
  return false;
}
