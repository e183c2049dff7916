/**
 * The rows, by name. Each is the file of that name in this folder, which exports:
 *
 * - `settings`: its sizes and `rounds`, as defaults that the command line can replace;
 * - `run(settings, compare)`: it does the work and gives its lines of the table (see harness/table.js).
 *
 * `compare` takes variants by name, runs each once a round, and gives the median of each figure of each. A variant
 * checks that its work was done, throws if it was not, and returns figures such as `{ ms, cpu }`.
 */
export const rows = [
  'large-repo',
  'small-repo',
  'second-workspace',
  'durable',
  'children',
  'schedule',
  'scale-fake',
  'scale-git',
  'status',
  'resume',
  'idle',
  'output',
  'storage',
  'cluster',
];

/** These run only when they are named. */
export const extraRows = ['watch', 'merge-queue', 'guard-worst-case', 'cheats', 'history', 'inspector'];
