export const idsOf = (count) => Array.from({ length: count }, (_, index) => `task-${index + 1}`);

const width = 10;

/** The places in the plan of what a task needs, by its own place. */
const needsIn = {
  chain: (index) => (index > 0 ? [index - 1] : []),
  fan(index, count) {
    if (index === 0) return [];
    return index === count - 1 ? [...Array(index).keys()] : [0];
  },
  layers(index) {
    const above = index - (index % width) - width;
    return above < 0 ? [] : [index, index + 1].map((each) => above + (each % width));
  },
};

export const shapes = Object.keys(needsIn);

export function tasksAs(shape, count, describe) {
  if (!shapes.includes(shape)) throw new Error(`There is no shape "${shape}". The shapes: ${shapes.join(', ')}`);
  const ids = idsOf(count);
  return ids.map((id, index) => ({
    id,
    ...describe(id, index),
    needs: needsIn[shape](index, count).map((each) => ids[each]),
  }));
}
