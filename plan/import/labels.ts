import type { BoxLine } from './box-line.js';
import type { Heading } from './markdown.js';

/** `2` for `2.5`, and `T` for `T5`. */
const seriesOf = (label: string) => (label.startsWith('T') ? 'T' : label.replace(/\.[^.]*$/, ''));

/** A bare `2.5` or `T5` may be a quantity, a version or a name. `2.5.`, `2)` and `T005` are ids. */
const isDoubtful = ({ text }: BoxLine) => /^(\d+(\.\d+)+[a-z]?|T\d{1,2})\s/.test(text);

/**
 * A doubtful label is an id only if it belongs to a series. It leaves the title only under a box or a heading with the
 * series' number, because `3.11 support` and `3.12 support` look like a series too.
 */
export function withLabelsJudged<Line extends BoxLine>(boxes: Line[], headings: Heading[]): Line[] {
  const labels = boxes.flatMap(({ label }) => label ?? []);
  const parents = new Set([...labels, ...headings.flatMap(({ text }) => /\d+(?:\.\d+)*/.exec(text)?.[0] ?? [])]);
  const sizes = new Map<string, number>();
  for (const series of labels.map(seriesOf)) sizes.set(series, (sizes.get(series) ?? 0) + 1);
  return boxes.map((box) => {
    if (box.label === undefined || !isDoubtful(box) || parents.has(seriesOf(box.label))) return box;
    return { ...box, title: box.text, label: sizes.get(seriesOf(box.label)) === 1 ? undefined : box.label };
  });
}
