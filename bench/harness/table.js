import { availableParallelism, cpus, release, tmpdir, totalmem } from 'node:os';
import { execa } from 'execa';

// A line is `{ work, ashore, beside, ratio, target }`, and only `work` and `ashore` are needed. The target judges the
// ratio, unless it was given a value of its own.

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
export const whole = (value) => Math.round(value).toLocaleString('en');
export const duration = (ms) => (ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`);
export const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
export const timing = ({ ms, cpu }) => `${duration(ms)} (CPU ${duration(cpu)})`;

export const atMost = (limit) => ({ text: `at most ${limit}`, isMet: (ratio) => ratio <= limit });
export const atLeast = (limit) => ({ text: `at least ${limit}`, isMet: (ratio) => ratio >= limit });
export const under = (limit, unit, value) => ({ text: `under ${limit}${unit}`, isMet: () => value < limit });

/** The line for two timings. */
export const timeBeside = (work, ashore, name, other, target) => ({
  work,
  ashore: timing(ashore),
  beside: `${name}: ${timing(other)}`,
  ratio: ashore.ms / other.ms,
  target,
});

function cellsOf({ work, ashore, beside, ratio, target, rounds, hasFailed }) {
  const result = hasFailed ? '**failed**' : target && (target.isMet(ratio) ? 'met' : '**missed**');
  return [work, ashore, beside, ratio === undefined ? '' : figure(ratio), target?.text, result, rounds];
}

export function tableOf(lines) {
  const heads = ['work', 'ashore', 'beside', 'ratio', 'target', 'result', 'rounds'];
  return [heads, heads.map(() => '---'), ...lines.map(cellsOf)].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export async function hardware() {
  const git = (await execa`git --version`).stdout.replace('version ', '');
  const disk = (await execa`df --output=fstype ${tmpdir()}`).stdout.split('\n').at(-1);
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${disk}`;
  return `${machine}; Linux ${release().split('-')[0]}, Node ${process.versions.node}, ${git}.`;
}
