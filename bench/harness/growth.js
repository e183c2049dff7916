import { atMost, timeBeside, whole } from './table.js';

/** One variant for each shape at each size. */
export const variantsOf = ({ shapes, tasks }, measure) =>
  Object.fromEntries(
    shapes.flatMap((shape) => tasks.map((count) => [`${shape} ${count}`, () => measure(shape, count)])),
  );

/** The time per task at each size, beside that at the size before. The limit is 1.3 for each tenfold. */
export const growthLines = (what, { shapes, tasks }, perTask) =>
  shapes.flatMap((shape) =>
    tasks.slice(1).map((count, index) => {
      const fewer = tasks[index];
      const limit = Number((1.3 ** Math.log10(count / fewer)).toFixed(2));
      const work = `time per task, ${what}, ${shape} of ${whole(count)}`;
      return timeBeside(work, perTask(shape, count), `of ${whole(fewer)}`, perTask(shape, fewer), atMost(limit));
    }),
  );
