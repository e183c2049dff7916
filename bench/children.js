import { fileURLToPath } from 'node:url';
import { inRepoOf } from './harness/repository.js';
import { atMost, duration, megabytes, timing, whole } from './harness/table.js';
import { node, settle } from './harness/timed.js';

export const settings = { children: [250, 1000, 4000], rounds: 3 };

const program = fileURLToPath(new URL('./harness/steps/children.js', import.meta.url));

const measure = (order) => () =>
  inRepoOf(1, async (repo) => {
    await settle(repo);
    return JSON.parse(node(repo, program, JSON.stringify(order)));
  });

const costs = (figures) =>
  `longest stall ${duration(figures.stall)}, ${megabytes(figures.memory)} of memory, ${timing(figures)}`;

/** The ratio is that of the bytes for each child to those at the first size. */
export async function run({ children: sizes }, compare) {
  const lines = [];
  let firstBytes;
  for (const children of sizes) {
    const { ashore, xstate } = await compare({
      ashore: measure({ children, isStored: true }),
      xstate: measure({ children, isStored: false }),
    });
    firstBytes ??= ashore.bytes / children;
    lines.push({
      work: `a durable machine with ${whole(children)} children`,
      ashore: `${megabytes(ashore.bytes)} written, ${costs(ashore)}`,
      beside: `XState alone: ${costs(xstate)}`,
      ratio: ashore.bytes / children / firstBytes,
      target: atMost(1.5),
    });
  }
  return lines;
}
