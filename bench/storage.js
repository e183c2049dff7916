import { bytesOf, retried, sharingOneFile } from '../test/scenarios/crashes/growing.js';
import { inRepoOf } from './harness/repository.js';
import { atMost, megabytes } from './harness/table.js';

export const settings = { retries: 120, tasks: 50, rounds: 1 };

const measure = (grow, size) => () =>
  inRepoOf(1, async (repo) => {
    await grow(repo, size);
    return { bytes: await bytesOf(repo) };
  });

export async function run({ retries, tasks }, compare) {
  const lines = [];
  for (const [grow, size, what] of [
    [retried, retries, 'retries, each with a note'],
    [sharingOneFile, tasks, 'tasks on one file'],
  ]) {
    const fewer = Math.ceil(size / 2);
    const { all, half } = await compare({ all: measure(grow, size), half: measure(grow, fewer) });
    lines.push({
      work: `the run's folder after ${size} ${what}`,
      ashore: megabytes(all.bytes),
      beside: `after ${fewer}: ${megabytes(half.bytes)}`,
      ratio: all.bytes / half.bytes,
      target: atMost(2.2),
    });
  }
  return lines;
}
