import { figure } from './table.js';

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Each round starts with another variant, so that none always inherits the same one's caches. */
export const comparing = (rounds) => async (variants) => {
  const names = Object.keys(variants);
  const samples = mapValues(variants, () => []);
  for (let round = 0; round < rounds; round++) {
    for (const index of names.keys()) {
      const name = names[(round + index) % names.length];
      const sample = await variants[name]();
      samples[name].push(sample);
      const figures = Object.entries(sample).map(([key, value]) => `${key} ${figure(value)}`);
      console.error(`  ${round + 1}/${rounds} ${name}: ${figures.join(', ')}`);
    }
  }
  return mapValues(samples, (all) => mapValues(all[0], (_, key) => median(all.map((sample) => sample[key]))));
};
