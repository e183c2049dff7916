import { escaped } from '../text.js';
import { type Column, columnOf, topPathsOf } from './column.js';
import { clipped, drawColumn, type Shape, shape } from './draw.js';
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

/** The top states stand alone, and so does a long group. Short groups share a stack. */
function stacksOf(top: Column, groups: Column[]): Column[][] {
  const isShort = ({ boxes }: Column) => boxes.length <= 10;
  const stacks = [[top], groups.filter(isShort), ...groups.filter((group) => !isShort(group)).map((group) => [group])];
  return stacks.filter((stack) => stack.length > 0);
}

const countOf = (stack: Column[]) => stack.reduce((sum, { boxes }) => sum + boxes.length, 0);

/** The words of low boxes are beside their names, and need more width. */
const shareOf = (stack: Column[]) => (countOf(stack) > 15 ? 1.6 : 1);

/** A whole machine as one picture: its top states, with each group opened beside them, or else with their transitions. */
export function svgOf(kind: string, outline: Outline, styles: string): string {
  const groups = outline.states.flatMap(({ path, inner }) =>
    inner.length > 0 ? columnOf(kind, outline, inner, path) : [],
  );
  const stacks = stacksOf(columnOf(kind, outline, topPathsOf(outline)), groups);
  const unit = Math.min(340, (widest - gap * stacks.length) / stacks.reduce((sum, stack) => sum + shareOf(stack), 0));
  const placed: Shape[] = [];
  let [x, bottom] = [gap, 0];
  for (const stack of stacks) {
    const width = Math.floor(unit * shareOf(stack));
    let y = gap;
    for (const column of stack) {
      const drawn = drawColumn(
        column,
        width,
        ((room - gap * (stack.length - 1)) * column.boxes.length) / countOf(stack),
      );
      const transitions = (groups.length > 0 ? [] : column.boxes).map(({ transitions }, index) =>
        shape(
          'text',
          { class: 'transitions', x: width + gap, y: (drawn.middles[index] ?? 0) + 4 },
          clipped(transitions.join('   '), widest - width),
        ),
      );
      placed.push(shape('g', { transform: `translate(${x} ${y})` }, drawn.shape, ...transitions));
      y += drawn.height + gap;
    }
    [x, bottom] = [groups.length > 0 ? x + width + gap : widest + gap, Math.max(bottom, y)];
  }
  const root = {
    xmlns: 'http://www.w3.org/2000/svg',
    class: 'chart',
    role: 'img',
    'aria-label': `The ${kind} machine`,
  };
  const size = { width: x, height: bottom, viewBox: `0 0 ${x} ${bottom}` };
  return `${markupOf(shape('svg', { ...root, ...size }, shape('style', {}, styles), ...placed))}\n`;
}
