import type { Arrow, Box, Column } from './column.js';
import { lanesOf } from './lanes.js';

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
const pitches = { least: 29, twoLines: 52, most: 72 };
/** The widths of a letter in the widest of the usual fonts. */
const letter = { name: 7.7, words: 6 };

export const clipped = (text: string, room: number) =>
  text.length * letter.words <= room ? text : `${text.slice(0, Math.max(0, room / letter.words - 1))}…`;

/** Breaks the text between words. */
function twoLinesOf(text: string, room: number): string[] {
  const fitting = Math.floor(room / letter.words);
  if (text.length <= fitting) return [text];
  const end = text.lastIndexOf(' ', fitting) > fitting / 3 ? text.lastIndexOf(' ', fitting) : fitting;
  return [text.slice(0, end), clipped(text.slice(end).trim(), room)];
}

interface Frame {
  x: number;
  y: number;
  width: number;
  height: number;
}

function drawBox(
  { path, name, words, classes, tally = [], transitions, href }: Box,
  { x, y, width, height }: Frame,
): Shape {
  const title = classes.includes('group') ? `${name} ›` : name;
  const marks = tally.map(({ mark, tone }, index) => shape('tspan', { class: tone, dx: index > 0 ? 2 : 7 }, mark));
  // A tall box has its words below its name, and a low one beside it.
  const below = height < 36 || !words ? [] : height < 50 ? [clipped(words, width - 16)] : twoLinesOf(words, width - 16);
  const baseline = y + height / 2 + 4.5 - below.length * 7;
  const beside = clipped(words, width - 26 - (title.length + 1.7 * tally.length) * letter.name);
  const said =
    below.length > 0
      ? below.map((line, index) => shape('text', { class: 'words', x: x + 10, y: baseline + 14 * (index + 1) }, line))
      : [shape('text', { class: 'words', x: x + width - 8, y: baseline - 0.5, 'text-anchor': 'end' }, beside)];
  return shape(
    href ? 'a' : 'g',
    { class: ['state', ...classes].join(' '), 'data-path': path, href },
    shape('title', {}, [`${path}: ${words}`, ...transitions].join('\n')),
    shape('rect', { x, y, width, height, rx: classes.includes('final') ? Math.min(12, height / 2) : 5 }),
    shape('text', { class: 'name', x: x + 10, y: baseline }, title, ...marks),
    ...said,
  );
}

/**
 * Draws a column at this width. It keeps within `room` of height, unless its boxes would then be too low to read. An
 * arrow to the next box is straight. One that skips ahead runs on the right, and one that goes back on the left.
 */
export function drawColumn(
  { title, boxes, arrows }: Column,
  width: number,
  room: number,
): { shape: Shape; height: number; middles: number[] } {
  const fitting = Math.floor((room - heading - margin) / boxes.length);
  const pitch = Math.min(pitches.most, Math.max(pitches.least, fitting));
  const boxHeight = pitch >= pitches.twoLines ? Math.min(54, pitch - 15) : Math.min(28, pitch - 9);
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
  return {
    shape: shape('g', {}, ...parts),
    height,
    middles: boxes.map((_, position) => frameOf(position).y + boxHeight / 2),
  };
}
