import type { Handlers, Language } from './language.js';
import type { Layout } from './layout.js';
import { bracesAfter } from './outline.js';

/** These limits keep the scan linear in a file full of handlers, or on an endless call chain. */
const LONGEST_HANDLER = 1000;
const MOST_LINKS = 10;

/** Where the statement at `from` ends. Brackets are skipped whole, so the end may be past `from + longest`. */
export function endOfStatement(code: string, layout: Layout, from: number, longest: number): number {
  const limit = Math.min(code.length, from + longest);
  let end = from;
  while (end < limit && !';)]}'.includes(code.charAt(end))) {
    if (code[end] === '\n' && !/^\s*\./.test(code.slice(end, end + 80))) break;
    end = layout.skip(end);
  }
  return end;
}

function endOfBlock(code: string, layout: Layout, { blocks }: Language, at: number, header: string): number {
  if (blocks === 'indentation') return layout.dedent(at);
  return bracesAfter(code, layout, at) ?? endOfStatement(code, layout, at + header.length, 200);
}

/** Whether every statement in the range ignores the failure. */
function isQuiet(code: string, layout: Layout, { quiet }: Handlers, from: number, to: number): boolean {
  let outermost = '';
  for (let at = from; at < to; at = layout.skip(at)) {
    outermost += code[at];
    if (outermost.length > LONGEST_HANDLER) return false;
  }
  return outermost.split(/[;\n]/).every((statement) => statement.trim() === '' || quiet.test(statement.trim()));
}

/** Whether the first handler after `from` that catches a failed assertion ignores it. */
function swallows(code: string, layout: Layout, { blocks, handlers }: Language, from: number): boolean {
  for (let at = from, links = 0; handlers && links < MOST_LINKS; links++) {
    const header = handlers.header.exec(code.slice(at, at + 400))?.[0];
    if (header === undefined) break;
    const body = at + header.length;
    const end = blocks === 'indentation' ? layout.dedent(at) : layout.skip(body - 1);
    if (handlers.catches.test(header)) {
      return isQuiet(code, layout, handlers, body, blocks === 'indentation' ? end : end - 1);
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
export function findInert(code: string, layout: Layout, language: Language): (at: number) => boolean {
  const endOf = (match: RegExpExecArray) => endOfBlock(code, layout, language, match.index, match[0]);
  const tried = language.handlers ? [...code.matchAll(language.handlers.tries)] : [];
  const swallowing = new Set([...new Set(tried.map(endOf))].filter((end) => swallows(code, layout, language, end)));
  const swallowed = tried.filter((match) => swallowing.has(endOf(match)) && !isRetry(code, match.index, endOf(match)));
  const inert = new Uint8Array(code.length);
  let filled = 0;
  for (const match of [...code.matchAll(language.unreachable), ...swallowed].sort((a, b) => a.index - b.index)) {
    const end = endOf(match);
    inert.fill(1, Math.max(filled, match.index), end);
    filled = Math.max(filled, end);
  }
  return (at) => inert[at] === 1;
}

/** Whether the call chain at `from` ignores a rejection, as `.catch(() => {})` does. */
export function dropsRejection(code: string, layout: Layout, { handlers }: Language, from: number): boolean {
  for (let at = from, links = 0; handlers?.chained && links < MOST_LINKS; links++) {
    const rest = code.slice(at, at + 200);
    const header = handlers.chained.exec(rest)?.[0];
    if (header !== undefined) {
      const body = at + header.length;
      const end = layout.skip(header.endsWith('{') ? body - 1 : at + header.indexOf('('));
      return end > body && isQuiet(code, layout, handlers, body, end - 1);
    }
    const link = /^(?:\s*\.\w+|\()/.exec(rest)?.[0];
    if (link === undefined) break;
    at = link === '(' ? layout.skip(at) : at + link.length;
  }
  return false;
}
