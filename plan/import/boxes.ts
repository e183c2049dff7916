import { limits } from '../limits.js';
import { listed } from '../warnings.js';
import { type BoxLine, boxOn, showsOpenBox, widthOf } from './box-line.js';
import type { Reading } from './format.js';
import { withLabelsJudged } from './labels.js';
import { joined, linesOf, type Markdown, parseMarkdown, type Span } from './markdown.js';
import { type Source, unreadable } from './source.js';

/** A check box. Its span is what it says itself, and what is nested in it. */
export interface Box extends BoxLine, Span {
  parent: Box | undefined;
}

export interface Boxes extends Markdown {
  boxes: Box[];
  /** For each line, the innermost box that it belongs to. */
  owners: Array<Box | undefined>;
  code: Set<number>;
}

/** The lines that look like boxes, by which a format is known without parsing it. */
export const glanceAtBoxes = (text = '') => text.split('\n', 20_000).flatMap((line) => boxOn(line) ?? []);

/**
 * The parser says what is code and where an item ends. Boxes are then sought on every other line, because people
 * write many that Markdown does not take for list items, and none may be lost.
 */
export function parseBoxes(source: Source, { notice }: Reading): Boxes {
  const count = source.text?.match(/^[-*+] \[ \] /gm)?.length ?? 0;
  if (count > limits.tasks) throw unreadable(source, `${count} items are more than the limit of ${limits.tasks}`);
  const markdown = parseMarkdown(source);
  const { lines, itemEnds } = markdown;
  const code = new Set(markdown.verbatim.flatMap(linesOf));
  const hidden = markdown.verbatim.flatMap((block) =>
    linesOf(block).flatMap((line) => {
      if (boxOn(lines[line] ?? '')?.isDone !== false) return [];
      if (block.isClosed) return String(line + 1);
      const what = block.kind === 'code' ? 'code fence' : 'comment';
      throw unreadable(source, `this ${what} is never closed, and hides the check boxes below it`, block.line + 1);
    }),
  );
  if (hidden.length > 0) notice(`Check boxes in code or in comments are not tasks: line ${listed(hidden)}.`);

  const found = lines.flatMap((written, line): Box[] => {
    const box = code.has(line) ? undefined : boxOn(written);
    const isEmpty = box?.text === '' && (itemEnds.get(line) ?? 0) <= line + 1;
    return box && !isEmpty ? [{ ...box, line, end: line + 1, parent: undefined }] : [];
  });
  const boxes = withLabelsJudged(found, markdown.headings);
  if (boxes.length === 0) throw unreadable(source, 'it has no check box; write each task as "- [ ] what to do"');

  const starts = new Map(boxes.map((box) => [box.line, box]));
  const headings = markdown.headings.filter(({ line }) => !starts.has(line));
  const depths = new Map(headings.map(({ line, depth }) => [line, depth]));
  const owners: Boxes['owners'] = [];
  let inner: Box | undefined;
  for (const [line, written] of lines.entries()) {
    const box = starts.get(line);
    const indent = box?.indent ?? (depths.get(line) ?? 7 + widthOf(/^[\s>]*/.exec(written)?.[0] ?? '')) - 7;
    const isInside = (outer: Box) =>
      indent > outer.indent || (!box && (written.trim() === '' || line < (itemEnds.get(outer.line) ?? 0)));
    while (inner && !isInside(inner)) inner = inner.parent;
    if (box) [box.parent, inner] = [inner, box];
    owners.push(inner);
    for (let outer = inner; outer; outer = outer.parent) outer.end = line + 1;
  }
  const strays = lines.flatMap((written, line) => {
    const isAsked = owners[line]?.isDone === false;
    return !isAsked && !code.has(line) && showsOpenBox(written) && /\p{L}/u.test(written) ? String(line + 1) : [];
  });
  if (strays.length > 0) notice(`A "[ ]" within other text is not a task: line ${listed(strays)}.`);
  return { ...markdown, headings, boxes, owners, code };
}

/** Some lines, with finished boxes left out. Bullets and indentation come out the same however they were typed. */
export function openText({ lines, owners, code }: Boxes, wanted: number[]): string {
  const depths = new Map<Box | undefined, number>();
  const margins = new Map<Box, number>();
  const shown = wanted.flatMap((line) => {
    const [box, written = ''] = [owners[line], lines[line]];
    if (box?.isDone) return [];
    if (!box) return !code.has(line) && /^\s*([-*_])\1{2,}\s*$/.test(written) ? [] : written;
    if (box.line === line) {
      depths.set(box, (depths.get(box.parent) ?? -1) + 1);
      return `${'  '.repeat(depths.get(box) ?? 0)}- ${box.text}${box.isOptional ? ' (optional)' : ''}`;
    }
    const text = written.trimStart();
    if (text === '') return '';
    const indent = widthOf(written.slice(0, -text.length));
    const margin = margins.get(box) ?? indent;
    margins.set(box, margin);
    const space = ' '.repeat(2 * ((depths.get(box) ?? -1) + 1) + Math.max(0, indent - margin));
    return space + (code.has(line) ? text : text.replace(/^[-*+]\s+/, '- ').replaceAll('\u00a0', ' '));
  });
  return joined(shown);
}
