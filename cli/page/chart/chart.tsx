import type { MachineKind } from '../../../machines/keys.js';
import { isWithin } from '../../../machines/tags.js';
import { type Column, columnOf, topPathsOf } from '../../charts/column.js';
import { drawColumn } from '../../charts/draw.js';
import type { Outline } from '../../charts/outline.js';
import { Scroller } from '../parts/pane.js';
import { nodeOf } from '../parts/tree.js';
import { useViewport } from '../parts/viewport.js';
import { useLink } from '../route.js';
import { type Route, usePage } from '../store.js';
import { withPathTaken } from './path-taken.js';
import { type Stop, visitsUpTo } from './place.js';

export type Outlines = Record<MachineKind, Outline>;

const [gap, sideBySideFrom] = [12, 560];

/** The group that the address asks for, or else the one that the machine is in or has left last. */
function groupToOpen({ states }: Outline, stop: Stop, asked: string | undefined) {
  const groups = states.filter(({ inner }) => inner.length > 0);
  const holderOf = (path: string) => groups.find((group) => isWithin(path, group.path));
  return (
    holderOf(asked ?? '') ??
    visitsUpTo(stop)
      .flatMap(({ path }) => holderOf(path) ?? [])
      .at(-1) ??
    groups[0]
  );
}

/** The top states of the first machine, and beside them its open group or the machine that was opened in its history. */
function columnsOf(
  outlines: Outlines,
  trail: Stop[],
  asked: string | undefined,
  link: (route: Route) => string,
): Column[] {
  const [root, inner] = [trail[0], trail.length > 1 && !asked ? trail.at(-1) : undefined];
  if (!root) return [];
  const { kind } = root.machine;
  const marked = (stop: Stop, paths: string[], group?: string) =>
    withPathTaken(columnOf(stop.machine.kind, outlines[stop.machine.kind], paths, group), visitsUpTo(stop));
  const group = inner ? undefined : groupToOpen(outlines[kind], root, asked);
  const top = marked(root, topPathsOf(outlines[kind]));
  top.boxes = top.boxes.map((box) =>
    box.classes.includes('group')
      ? { ...box, href: link({ open: box.path }), classes: [...box.classes, box.path === group?.path ? 'open' : ''] }
      : box,
  );
  if (!inner) return group ? [top, marked(root, group.inner, group.path)] : [top];
  const paths = outlines[inner.machine.kind].states.flatMap(({ path, inner }) => (inner.length > 0 ? inner : path));
  const title = [...trail.slice(0, -1).map((stop) => visitsUpTo(stop).at(-1)?.path), inner.machine.kind].join(' › ');
  return [top, { ...marked(inner, paths), title }];
}

export function Chart({ outlines, trail }: { outlines: Outlines; trail: Stop[] }) {
  const { ref, width, height } = useViewport();
  const columns = columnsOf(
    outlines,
    trail,
    usePage(({ route }) => route.open),
    useLink(),
  );
  const room = width - 2 * gap;
  const isSideBySide = width >= sideBySideFrom && columns.length > 1;
  const first = Math.floor(room * 0.4);
  const widths = isSideBySide ? [first, room - first - gap] : columns.map(() => Math.min(room, 640));
  return (
    <Scroller label="State chart" class="canvas" ref={ref}>
      {columns.map((column, index) => {
        const own = Math.max(200, widths[index] ?? room);
        const drawn = drawColumn(
          column,
          own,
          width < sideBySideFrom ? column.boxes.length * 56 + 44 : height - 2 * gap,
        );
        return (
          <svg
            key={column.title}
            class="chart"
            width={own}
            height={drawn.height}
            aria-label={`The states of ${column.title}`}
          >
            {nodeOf(drawn.shape)}
          </svg>
        );
      })}
    </Scroller>
  );
}
