import type { Arrow, Box, Column } from './column.js';

/** An SVG element, in the form that syntax colours have too, so that the page makes both into nodes in one way. */
export interface Shape {
  type: 'element';
  tagName: string;
  properties: Record<string, string | number | undefined>;
  children: Array<Shape | { type: 'text'; value: string }>;
}

export const shape = (tagName: string, properties: Shape['properties'], ...children: Array<Shape | string>): Shape => ({
  ...{ type: 'element', tagName, properties },
  children: children.map((each) => (typeof each === 'string' ? { type: 'text', value: each } : each)),
});

const [heading, margin, laneWidth, firstLane] = [32, 10, 6, 14];
const pitches = { least: 29, twoLines: 52, most: 68 };
/** The widths of a letter in the widest of the usual fonts. */
const letter = { name: 7.7, words: 6.2 };

const clipped = (text: string, room: number) =>
  text.length * letter.words <= room ? text : `${text.slice(0, Math.max(0, room / letter.words - 1))}…`;

/**
 * An arrow to the next box is straight. One that skips ahead runs in a lane on the right, and one that goes back in a
 * lane on the left. Arrows of one style to one box share their lane, and short ones lie innermost.
 */
function lanesOf(arrows: Arrow[]): { laneOf: Map<Arrow, number>; count: number } {
  const bundles = new Map<string, Arrow[]>();
  for (const arrow of arrows)
    bundles.set(`${arrow.to} ${arrow.style}`, [...(bundles.get(`${arrow.to} ${arrow.style}`) ?? []), arrow]);
  const spans = [...bundles.values()].map((members) => {
    const ends = members.flatMap(({ from, to }) => [from, to]);
    return { members, top: Math.min(...ends), bottom: Math.max(...ends) };
  });
  const lanes: Array<typeof spans> = [];
  const laneOf = new Map<Arrow, number>();
  for (const span of spans.sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const free = lanes.findIndex((lane) => lane.every(({ top, bottom }) => bottom <= span.top || top >= span.bottom));
    const lane = free < 0 ? lanes.push([]) - 1 : free;
    lanes[lane]?.push(span);
    for (const arrow of span.members) laneOf.set(arrow, lane);
  }
  return { laneOf, count: lanes.length };
}

interface Frame {
  x: number;
  y: number;
  width: number;
  height: number;
}

function drawBox({ path, name, words, classes, tooltip, href }: Box, { x, y, width, height }: Frame): Shape {
  const [middle, isTall] = [y + height / 2, height >= 36];
  const title = classes.includes('group') ? `${name} ›` : name;
  const said = isTall
    ? shape('text', { class: 'words', x: x + 10, y: middle + 12.5 }, clipped(words, width - 16))
    : shape(
        'text',
        { class: 'words', x: x + width - 8, y: middle + 4, 'text-anchor': 'end' },
        clipped(words, width - 26 - title.length * letter.name),
      );
  return shape(
    href ? 'a' : 'g',
    { class: ['state', ...classes].join(' '), 'data-path': path, href },
    shape('title', {}, [`${path}: ${words}`, tooltip].filter(Boolean).join('\n')),
    shape('rect', { x, y, width, height, rx: classes.includes('final') ? Math.min(12, height / 2) : 5 }),
    shape('text', { class: 'name', x: x + 10, y: isTall ? middle - 3 : middle + 4.5 }, title),
    said,
  );
}

/** Draws a column at this width. It keeps within `room` of height, unless its boxes would then be too low to read. */
export function drawColumn(
  { title, boxes, arrows }: Column,
  width: number,
  room: number,
): { shape: Shape; height: number } {
  const fitting = Math.floor((room - heading - margin) / boxes.length);
  const pitch = Math.min(pitches.most, Math.max(pitches.least, fitting));
  const boxHeight = pitch >= pitches.twoLines ? Math.min(42, pitch - 15) : Math.min(28, pitch - 9);
  const [back, ahead] = [arrows.filter(({ from, to }) => to < from), arrows.filter(({ from, to }) => to > from + 1)];
  const [left, right] = [lanesOf(back), lanesOf(ahead)];
  const [x, end] = [left, right].map(({ count }) => margin + firstLane + Math.max(1, count - 1) * laneWidth);
  const frameOf = (position: number): Frame => ({
    ...{ x: x ?? 0, y: heading + position * pitch },
    ...{ width: width - (x ?? 0) - (end ?? 0), height: boxHeight },
  });

  function drawArrow(arrow: Arrow): Shape {
    const [from, to] = [frameOf(arrow.from), frameOf(arrow.to)];
    const [source, target] = [boxes[arrow.from]?.path, boxes[arrow.to]?.path];
    const edge = (line: string, head: string) =>
      shape(
        'g',
        { class: `edge ${arrow.style}`, 'data-from': source, 'data-to': target },
        shape('path', { d: line }),
        shape('path', { class: 'head', d: head }),
      );
    if (arrow.to === arrow.from + 1) {
      const middle = from.x + from.width / 2;
      return edge(`M${middle} ${from.y + boxHeight}V${to.y - 4}`, `M${middle} ${to.y}l-4 -6h8z`);
    }
    // Both are 1 on the right, where an arrow goes down.
    const side = arrow.to > arrow.from ? 1 : -1;
    const wall = from.x + (side > 0 ? from.width : 0);
    const lane = wall + side * (firstLane + ((side > 0 ? right : left).laneOf.get(arrow) ?? 0) * laneWidth);
    const [out, into] = [from.y + boxHeight * (0.5 + side / 5), to.y + boxHeight * (0.5 - side / 5)];
    const bend = side * 5;
    return edge(
      `M${wall} ${out}H${lane - bend}q${bend} 0 ${bend} ${bend}V${into - bend}q0 ${bend} ${-bend} ${bend}H${wall + bend}`,
      `M${wall} ${into}l${side * 7} -3.5v7z`,
    );
  }

  const height = heading + (boxes.length - 1) * pitch + boxHeight + margin;
  const parts = [
    shape('rect', { class: 'column', x: 0.5, y: 0.5, width: width - 1, height: height - 1, rx: 8 }),
    shape('text', { class: 'heading', x: margin + 2, y: 21 }, clipped(title, width - 60)),
    ...arrows.map(drawArrow),
    ...boxes.map((box, position) => drawBox(box, frameOf(position))),
  ];
  return { shape: shape('g', {}, ...parts), height };
}
