/** The only source of chance in a simulation (mulberry32). */
export function randomOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (odds) => next() < odds,
    pick: (items) => items[between(0, items.length - 1)],
    some: (items, odds) => items.filter(() => next() < odds),
    /** One key of the table, as often as its value says. */
    weighted(table) {
      let left = next() * Object.values(table).reduce((sum, weight) => sum + weight, 0);
      return Object.keys(table).find((key) => {
        left -= table[key];
        return left < 0;
      });
    },
  };
}
