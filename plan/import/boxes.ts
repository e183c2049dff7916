import { limits } from '../limits.js';
import { listed } from '../warnings.js';
import { type BoxLine, boxOn, showsOpenBox, widthOf } from './box-line.js';
import type { ReadOptions } from './format.js';
import { type Heading, joinLines, linesOf, type Markdown, parseMarkdown, type Span } from './markdown.js';
import { badList, type Source } from './source.js';

/** A check box. Its span covers its own text and everything nested in it. */
export interface Box extends BoxLine, Span {
  parent: Box | undefined;
}

export interface Boxes extends Markdown {
  boxes: Box[];
  /** For each line, the innermost box that it belongs to. */
  boxAt: Array<Box | undefined>;
  code: Set<number>;
}

/** Finds lines that look like boxes, to detect a format without parsing the Markdown. */
export const scanBoxes = (text = '') => text.split('\n', 20_000).flatMap((line) => boxOn(line) ?? []);

export const labelsOf = (boxes: BoxLine[]) => boxes.flatMap(({ label }) => label ?? []);

/** `2` for `2.5`, and `T` for `T5`. */
const seriesOf = (label: string) => (label.startsWith('T') ? 'T' : label.replace(/\.[^.]*$/, ''));

/** A bare `2.5` or `T5` may be a quantity, a version or a name. `2.5.`, `2)` and `T005` are ids. */
const isAmbiguous = ({ text }: BoxLine) => /^(\d+(\.\d+)+[a-z]?|T\d{1,2})\s/.test(text);

/**
 * An ambiguous label is an id only if it belongs to a series. It is cut from the title only under a box or a heading
 * with the series' number, because `3.11 support` and `3.12 support` look like a series too.
 */
function resolveLabels(boxes: Box[], headings: Heading[]): Box[] {
  const labels = labelsOf(boxes);
  const parents = new Set([...labels, ...headings.flatMap(({ text }) => /\d+(?:\.\d+)*/.exec(text)?.[0] ?? [])]);
  const sizes = new Map<string, number>();
  for (const series of labels.map(seriesOf)) sizes.set(series, (sizes.get(series) ?? 0) + 1);
  return boxes.map((box) => {
    if (box.label === undefined || !isAmbiguous(box) || parents.has(seriesOf(box.label))) return box;
    return { ...box, title: box.text, label: sizes.get(seriesOf(box.label)) === 1 ? undefined : box.label };
  });
}

/**
 * The Markdown parser only tells us what is code and where list items end. All lines outside code are then searched for
 * boxes, because people write many that are not valid list items, and none may be lost.
 */
export function parseBoxes(source: Source, { notice }: ReadOptions): Boxes {
  const count = source.text?.match(/^[-*+] \[ \] /gm)?.length ?? 0;
  if (count > limits.tasks) throw badList(source, `${count} items are more than the limit of ${limits.tasks}`);
  const markdown = parseMarkdown(source);
  const { lines, itemEnds } = markdown;
  const code = new Set(markdown.verbatim.flatMap(linesOf));
  const hidden = markdown.verbatim.flatMap((block) =>
    linesOf(block).flatMap((line) => {
      if (boxOn(lines[line] ?? '')?.isDone !== false) return [];
      if (block.isClosed) return String(line + 1);
      const what = block.kind === 'code' ? 'code fence' : 'comment';
      throw badList(source, `this ${what} is never closed, and hides the check boxes below it`, block.line + 1);
    }),
  );
  if (hidden.length > 0) notice(`Check boxes in code or in comments are not tasks: line ${listed(hidden)}.`);

  const found = lines.flatMap((written, line): Box[] => {
    const box = code.has(line) ? undefined : boxOn(written);
    const isEmpty = box?.text === '' && (itemEnds.get(line) ?? 0) <= line + 1;
    return box && !isEmpty ? [{ ...box, line, end: line + 1, parent: undefined }] : [];
  });
  const boxes = resolveLabels(found, markdown.headings);
  if (boxes.length === 0) throw badList(source, 'it has no check box; write each task as "- [ ] what to do"');

  const starts = new Map(boxes.map((box) => [box.line, box]));
  const headings = markdown.headings.filter(({ line }) => !starts.has(line));
  const depths = new Map(headings.map(({ line, depth }) => [line, depth]));
  const boxAt: Boxes['boxAt'] = [];
  let inner: Box | undefined;
  for (const [line, written] of lines.entries()) {
    const box = starts.get(line);
    const indent = box?.indent ?? (depths.get(line) ?? 7 + widthOf(/^[\s>]*/.exec(written)?.[0] ?? '')) - 7;
    const isInside = (outer: Box) =>
      indent > outer.indent || (!box && (written.trim() === '' || line < (itemEnds.get(outer.line) ?? 0)));
    while (inner && !isInside(inner)) inner = inner.parent;
    if (box) [box.parent, inner] = [inner, box];
    boxAt.push(inner);
    for (let outer = inner; outer; outer = outer.parent) outer.end = line + 1;
  }
  const strays = lines.flatMap((written, line) => {
    const isAsked = boxAt[line]?.isDone === false;
    return !isAsked && !code.has(line) && showsOpenBox(written) && /\p{L}/u.test(written) ? String(line + 1) : [];
  });
  if (strays.length > 0) notice(`A "[ ]" within other text is not a task: line ${listed(strays)}.`);
  return { ...markdown, headings, boxes, boxAt, code };
}

/** The wanted lines without finished boxes, and with bullets and indentation normalised. */
export function openText({ lines, boxAt, code }: Boxes, wanted: number[]): string {
  const depths = new Map<Box | undefined, number>();
  const margins = new Map<Box, number>();
  const shown = wanted.flatMap((line) => {
    const [box, written = ''] = [boxAt[line], lines[line]];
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
  return joinLines(shown);
}
