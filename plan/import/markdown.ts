import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as plainText } from 'mdast-util-to-string';
import { limits } from '../limits.js';
import { frontmatterOf } from './frontmatter.js';
import { badList, type Source } from './source.js';

/** Lines are counted from 0, and an end is the line after the last. */
export interface Span {
  line: number;
  end: number;
}

export interface Heading extends Span {
  depth: number;
  text: string;
}

interface Verbatim extends Span {
  kind: 'code' | 'comment';
  language: string;
  text: string;
  isClosed: boolean;
}

/** The blocks of a Markdown file. Text is taken from `lines`, so that it stays as its author wrote it. */
export interface Markdown {
  lines: string[];
  headings: Heading[];
  verbatim: Verbatim[];
  /** Where the list item that starts on a line ends. */
  itemEnds: Map<number, number>;
}

// Only blocks matter here, and some inline constructs take quadratic time. People indent lists by any amount, so
// indentation alone must not make code.
const unwanted = [
  ...['attention', 'autolink', 'characterEscape', 'characterReference', 'codeText', 'hardBreakEscape', 'htmlText'],
  ...['labelStartImage', 'labelStartLink', 'labelEnd', 'definition', 'codeIndented'],
];
const options = { extensions: [{ disable: { null: unwanted } }] };

/** Parsing time is superlinear, so a long document is parsed in pieces. */
const markdownLimits = { lines: 400_000, usualPiece: 200, longestPiece: 10_000 };

function requireWithinLimits(source: Source, lines: string[]): void {
  if (lines.length > markdownLimits.lines) {
    throw badList(source, `longer than the limit of ${markdownLimits.lines} lines; split it`);
  }
  const tooDeep = new RegExp(`^(?:[ \\t]*(?:>|(?:[-*+]|\\d+[.)])[ \\t])){${limits.nesting + 1}}`);
  const indents: number[] = [];
  for (const [index, line] of lines.entries()) {
    const indent = /^\s*(?=[-*+]\s|\d+[.)]\s)/.exec(line)?.[0].length;
    if (indent !== undefined) {
      while ((indents.at(-1) ?? -1) >= indent) indents.pop();
      indents.push(indent);
    }
    if (indents.length > limits.nesting || tooDeep.test(line)) {
      throw badList(source, `nested deeper than the limit of ${limits.nesting}`, index + 1);
    }
  }
}

type Blocks = Pick<Markdown, 'headings' | 'verbatim'> & { items: Span[] };

function blocksOf(lines: string[], piece: Span): Blocks {
  const blocks: Blocks = { headings: [], verbatim: [], items: [] };
  function visit(node: Nodes): void {
    const { start, end } = node.position ?? {};
    if (!start || !end) return;
    const span = { line: piece.line + start.line - 1, end: piece.line + end.line };
    if (node.type === 'heading') {
      blocks.headings.push({ ...span, depth: node.depth, text: plainText(node).replace(/\s+/g, ' ').trim() });
    } else if (node.type === 'code') {
      const [opening, closing] = [span.line, span.end - 1].map(
        (line) => /`{3,}|~{3,}/.exec(lines[line] ?? '')?.[0] ?? '',
      );
      const isClosed =
        span.end - span.line > 1 &&
        /^[\s>]*[`~]+\s*$/.test(lines[span.end - 1] ?? '') &&
        Boolean(closing?.startsWith(opening ?? ''));
      blocks.verbatim.push({ ...span, kind: 'code', language: node.lang ?? '', text: node.value, isClosed });
    } else if (node.type === 'html' && node.value.trimStart().startsWith('<!--')) {
      const isClosed = node.value.includes('-->');
      blocks.verbatim.push({ ...span, kind: 'comment', language: '', text: node.value, isClosed });
    } else if (node.type === 'listItem') blocks.items.push(span);
    if ('children' in node) for (const child of node.children) visit(child);
  }
  visit(fromMarkdown(lines.slice(piece.line, piece.end).join('\n'), options));
  return blocks;
}

/** An unindented heading or bullet ends every block above it, except code and comments. */
const startsBlock = (line = '- ') => /^(#{1,6}|[-*+]|\d{1,9}[.)])\s|^\[.\]\s/.test(line);

export function parseMarkdown(source: Source): Markdown {
  const { body = source.text ?? '' } = frontmatterOf(source.text) ?? {};
  // Text copied from a web page may have a no-break space after `#`, which would break the heading.
  const lines = body.replace(/^(#{1,6})\u00a0/gm, '$1 ').split('\n', markdownLimits.lines + 1);
  requireWithinLimits(source, lines);
  const pieces: Blocks[] = [];
  for (let line = 0, length = markdownLimits.usualPiece; line < lines.length; ) {
    let end = Math.min(line + length, lines.length);
    while (!startsBlock(lines[end])) end++;
    if (end - line > markdownLimits.longestPiece) {
      throw badList(source, `a block is longer than the limit of ${markdownLimits.longestPiece} lines`, line + 1);
    }
    const piece = blocksOf(lines, { line, end });
    const last = piece.verbatim.at(-1);
    if (last && !last.isClosed && last.end >= end - 1 && end < lines.length) length *= 2;
    else {
      pieces.push(piece);
      [line, length] = [end, markdownLimits.usualPiece];
    }
  }
  return {
    lines,
    headings: pieces.flatMap(({ headings }) => headings),
    verbatim: pieces.flatMap(({ verbatim }) => verbatim),
    itemEnds: new Map(pieces.flatMap(({ items }) => items.map(({ line, end }) => [line, end]))),
  };
}

export const linesOf = ({ line, end }: Span) => Array.from({ length: end - line }, (_, index) => line + index);

/** Each heading down to this depth, with all that follows it up to the next. */
export function sectionsOf({ headings, lines }: Markdown, depth: number): Array<Span & { heading: Heading }> {
  const cuts = headings.filter((heading) => heading.depth <= depth);
  return cuts.map((heading, index) => ({ heading, line: heading.line, end: cuts[index + 1]?.line ?? lines.length }));
}

/** Joins lines, collapsing runs of blank ones. */
export const joinLines = (lines: string[]) =>
  lines
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();

/** The parser counts the rest of a comment's last line as comment, though it may hold real text. */
const isOnlyComments = (text: string) =>
  text.split('-->').every((piece) => /^\s*(<!--|$)/.test(piece)) && /-->\s*$/.test(text);

/** A document without its comments, and without the sections whose headings match. */
export function textWithout(markdown: Markdown, unwantedHeading: RegExp): string {
  const sections = sectionsOf(markdown, 2).filter(({ heading }) => unwantedHeading.test(heading.text));
  const comments = markdown.verbatim.filter(({ kind, text }) => kind === 'comment' && isOnlyComments(text));
  const hidden = new Set([...sections, ...comments].flatMap(linesOf));
  return joinLines(markdown.lines.filter((_, line) => !hidden.has(line)));
}
