import { stagesOf } from '../../../plan/graph.js';
import { shownAs, type Waved, withBarriers } from '../../../plan/waves.js';

export const node = { width: 164, height: 50 };
const gap = { across: 14, row: 14, stage: 46 };
const margin = 20;

export interface Placed {
  id: string;
  x: number;
  y: number;
  needs: string[];
}

/** Stages run from top to bottom, and wrap if too wide. Each task is placed near its dependencies. */
export function layOut(tasks: Waved[], width: number): { placed: Map<string, Placed>; height: number } {
  const nodes = withBarriers(tasks);
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs.map(shownAs)]));
  const perRow = Math.max(1, Math.floor((width - 2 * margin + gap.across) / (node.width + gap.across)));
  const needed = new Set([...needsOf.values()].flat());
  const placed = new Map<string, Placed>();
  let y = margin;
  for (const stage of stagesOf(nodes)) {
    const pullOf = (needs: string[]) =>
      needs.reduce((sum, need) => sum + (placed.get(need)?.x ?? 0), 0) / Math.max(1, needs.length);
    const members = stage
      .map((id) => ({ id: shownAs(id), needs: needsOf.get(id) ?? [] }))
      .map((each) => ({ ...each, pull: pullOf(each.needs) }));
    // In a stage that wraps, the tasks that others need come last, so that their edges cross no other row.
    const rank = (id: string) => Number(members.length > perRow && needed.has(id));
    members.sort((a, b) => rank(a.id) - rank(b.id) || a.pull - b.pull);
    for (let start = 0; start < members.length; start += perRow) {
      const row = members.slice(start, start + perRow);
      const left = (width - row.length * (node.width + gap.across) + gap.across) / 2;
      for (const [index, { id, needs }] of row.entries())
        placed.set(id, { id, needs, x: left + index * (node.width + gap.across), y });
      y += node.height + gap.row;
    }
    y += gap.stage - gap.row;
  }
  return { placed, height: y - gap.stage + margin };
}
