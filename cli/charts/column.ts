import { isWithin } from '../../machines/tags.js';
import type { Outline } from './outline.js';
import { doingIn } from './words.js';

// A chart is drawn as columns of states: the top states, and beside them whatever is open.

export interface Box {
  path: string;
  name: string;
  words: string;
  classes: string[];
  /** How each of several visits ended. */
  tally?: Array<{ mark: string; tone: string }>;
  transitions: string[];
  href?: string;
}

/** `from` and `to` are positions in the column. */
export interface Arrow {
  from: number;
  to: number;
  style: string;
}

export interface Column {
  title: string;
  boxes: Box[];
  arrows: Arrow[];
}

export const positionIn = (boxes: Array<{ path: string }>, path: string) =>
  boxes.findIndex((box) => isWithin(path, box.path));

/** The states at these paths, with the transitions between them. `group` is the state that holds them all. */
export function columnOf(kind: string, { states, finals, links }: Outline, paths: string[], group?: string): Column {
  const boxes = paths.map((path): Box => {
    const exits = links.filter(({ from, to }) => isWithin(from, path) && !isWithin(to, path));
    const entries = links.filter(({ from, to }) => to === path && from === (group ?? ''));
    const isGroup = states.some((state) => state.path === path && state.inner.length > 0);
    return {
      path,
      name: path.slice(group ? group.length + 1 : 0).replaceAll('.', ' › '),
      words: doingIn(kind, path),
      classes: [...(isGroup ? ['group'] : []), ...(finals.includes(path) ? ['final'] : [])],
      transitions: [
        ...entries.map(({ label }) => `← from the other states (${label})`),
        ...new Set(exits.map(({ to, label }) => `→ ${to}${label && ` (${label})`}`)),
      ],
    };
  });
  const arrows = new Map<string, Arrow>();
  for (const link of links) {
    const [from, to] = [positionIn(boxes, link.from), positionIn(boxes, link.to)];
    const isKnown = arrows.get(`${from} ${to}`)?.style === 'usual';
    if (from >= 0 && to >= 0 && from !== to && !isKnown)
      arrows.set(`${from} ${to}`, { from, to, style: link.isDetour ? 'detour' : 'usual' });
  }
  return { title: group ?? kind, boxes, arrows: [...arrows.values()] };
}

export const topPathsOf = ({ states }: Outline) => states.map(({ path }) => path);
