import { isWithin } from '../../../machines/tags.js';
import { type Arrow, type Column, positionIn } from '../../charts/column.js';
import type { Visit } from '../../inspector/protocol.js';
import { outcomeMarks } from '../format.js';

const mostTallied = 5;

/**
 * Marks a machine's visits on a column of its states. Each state says how its last visit ended, and the arrows that were
 * taken stand out. Of the others, only those to the next state and those out of the present one are kept.
 */
export function withPathTaken(column: Column, visits: Visit[]): Column {
  const positions = visits.map(({ path }) => positionIn(column.boxes, path));
  const last = positions.findLastIndex((position) => position >= 0);
  // Visits before this one were part of an earlier pass through the group.
  const passStart = positions.slice(0, Math.max(0, last)).lastIndexOf(-1) + 1;
  const present = visits.at(-1);

  const boxes = column.boxes.map((box, position) => {
    const index = positions.lastIndexOf(position);
    const visit = visits[index];
    if (!visit) return box.classes.includes('group') ? box : { ...box, words: '' };
    const stays = visits.filter((_, at) => positions[at] === position && positions[at + 1] !== position);
    const isActive = present !== undefined && isWithin(present.path, box.path);
    return {
      ...box,
      tally:
        stays.length > 1
          ? stays.slice(-mostTallied).map(({ tone }) => ({ mark: outcomeMarks[tone] || '•', tone }))
          : [],
      words: `${outcomeMarks[visit.tone]} ${visit.text}`.trim(),
      classes: [...box.classes, isActive ? 'active' : index < passStart ? 'earlier' : 'visited', visit.tone],
    };
  });

  const arrows = new Map<string, Arrow>();
  for (const arrow of column.arrows) {
    const { from, to, style } = arrow;
    if (style === 'usual' && (to === from + 1 || from === positions.at(-1))) arrows.set(`${from} ${to}`, arrow);
  }
  for (const [index, { tone }] of visits.entries()) {
    const [from = -1, to = -1] = [positions[index], positions[index + 1]];
    if (from < 0 || to < 0 || from === to) continue;
    // What is set last is drawn on top.
    arrows.delete(`${from} ${to}`);
    arrows.set(`${from} ${to}`, {
      from,
      to,
      style: index < passStart ? 'taken earlier' : tone === 'bad' ? 'taken bad' : 'taken',
    });
  }
  return { ...column, boxes, arrows: [...arrows.values()] };
}
