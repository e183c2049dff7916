import type { Arrow } from './column.js';

/** Arrows of one style that have an end in common are drawn as one line that branches. The largest such go first. */
function bundlesOf(arrows: Arrow[]): Arrow[][] {
  const alike = arrows.flatMap((arrow) =>
    (['to', 'from'] as const).map((end) =>
      arrows.filter((each) => each[end] === arrow[end] && each.style === arrow.style),
    ),
  );
  const [largest] = alike.sort((a, b) => b.length - a.length);
  return largest ? [largest, ...bundlesOf(arrows.filter((arrow) => !largest.includes(arrow)))] : [];
}

/** Gives each arrow on one side of a column a lane, so that none overlap. Short ones lie innermost. */
export function lanesOf(arrows: Arrow[]): { laneOf: Map<Arrow, number>; count: number } {
  const spans = bundlesOf(arrows).map((members) => {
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
