import { escaped } from '../text.js';
import { columnOf, topPathsOf } from './column.js';
import { drawColumn, type Shape, shape } from './draw.js';
import type { Outline } from './outline.js';

/** The picture fits a screen of 1440 by 900. */
const [widest, room, gap] = [1416, 856, 12];

function markupOf(node: Shape['children'][number]): string {
  if (node.type === 'text') return escaped(node.value);
  const attributes = Object.entries(node.properties).flatMap(([name, value]) =>
    value === undefined ? [] : ` ${name}="${escaped(String(value))}"`,
  );
  return `<${node.tagName}${attributes.join('')}>${node.children.map(markupOf).join('')}</${node.tagName}>`;
}

/** A whole machine as one picture: its top states, and each group opened beside them. Short groups share a column. */
export function svgOf(kind: string, outline: Outline, styles: string): string {
  const groups = outline.states.filter(({ inner }) => inner.length > 0);
  const columns = [
    columnOf(kind, outline, topPathsOf(outline)),
    ...groups.map(({ path, inner }) => columnOf(kind, outline, inner, path)),
  ];
  const stacks =
    columns.length > 3
      ? [
          columns.slice(0, 1),
          [],
          ...columns
            .slice(1)
            .filter(({ boxes }) => boxes.length > 10)
            .map((each) => [each]),
        ]
      : columns.map((each) => [each]);
  if (columns.length > 3) stacks[1] = columns.slice(1).filter(({ boxes }) => boxes.length <= 10);
  const widths = stacks.map(() => Math.min(560, Math.floor(widest / stacks.length - gap)));
  let [x, bottom] = [gap, 0];
  const placed = stacks.flatMap((stack, index) => {
    const [left, width] = [x, widths[index] ?? 0];
    const count = stack.reduce((sum, { boxes }) => sum + boxes.length, 0);
    let y = gap;
    x += width + gap;
    return stack.map((column) => {
      const drawn = drawColumn(column, width, ((room - gap * (stack.length - 1)) * column.boxes.length) / count);
      const transform = `translate(${left} ${y})`;
      y += drawn.height + gap;
      bottom = Math.max(bottom, y);
      return shape('g', { transform }, drawn.shape);
    });
  });
  const root = {
    xmlns: 'http://www.w3.org/2000/svg',
    class: 'chart',
    role: 'img',
    'aria-label': `The ${kind} machine`,
  };
  const size = { width: x, height: bottom, viewBox: `0 0 ${x} ${bottom}` };
  return `${markupOf(shape('svg', { ...root, ...size }, shape('style', {}, styles), ...placed))}\n`;
}
