import picomatch from 'picomatch';
import { foldersOf, matcher } from '../../actors/globs.js';
import type { Reachability } from '../../plan/parse/reachability.js';
import type { Plan, Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';

// A huge plan has too many pairs of tasks, or of globs and files, to compare. These warnings are only advice, so they
// compare just the globs that share a folder, and stop after a fixed amount of work.
const limits = { warnings: 10, comparisons: 500_000, compiled: 5000 };

interface Glob {
  pattern: string;
  /** The folder or the file that all its matches lie in. */
  base: string;
  isLiteral: boolean;
}

function globOf(pattern: string): Glob {
  const { base, isGlob } = picomatch.scan(pattern);
  return { pattern, base: pattern === '.' ? '' : base, isLiteral: !isGlob };
}

/** A path that the glob would match, for the common kinds of glob. */
const sampleOf = ({ pattern, isLiteral }: Glob) =>
  isLiteral ? pattern : pattern.replace(/\{([^,{}]*)[^{}]*\}/g, '$1').replace(/\*+|\?/g, '_');

const wantedBy = (patterns: string[] = []) => patterns.filter((pattern) => !pattern.startsWith('!'));

export function overlapWarnings({ tasks, jobs, generated }: Plan, reach: Reachability): string[] {
  if (jobs === 1) return [];
  const entries = tasks.flatMap((task) =>
    wantedBy(task.files).flatMap((pattern) => (Object.hasOwn(generated, pattern) ? [] : { task, ...globOf(pattern) })),
  );
  const byBase = new Map<string, typeof entries>();
  for (const entry of entries) byBase.get(entry.base)?.push(entry) ?? byBase.set(entry.base, [entry]);

  const matchers = new Map<Task, (path: string) => boolean>();
  const allows = (task: Task, path: string) => {
    if (!matchers.has(task) && matchers.size < limits.compiled) matchers.set(task, matcher(task.files ?? []));
    return matchers.get(task)?.(path);
  };
  const window = Math.ceil(limits.comparisons / entries.length);
  const warnings = new Map<string, string>();
  for (const inner of entries) {
    const folders = new Set(['', ...foldersOf(inner.base), inner.base]);
    for (const outer of [...folders].flatMap((folder) => byBase.get(folder)?.slice(0, window) ?? [])) {
      const [a, b] = [outer.task, inner.task];
      const mayRunTogether = a !== b && a.repo === b.repo && reach.areIndependent(a.id, b.id);
      if (!mayRunTogether || a.lock.some((name) => b.lock.includes(name))) continue;
      const pair = [a.id, b.id].sort().join(' and ');
      const shared = [inner, outer].find((glob) => allows(a, sampleOf(glob)) && allows(b, sampleOf(glob)));
      if (!shared || warnings.has(pair)) continue;
      if (warnings.size === limits.warnings) return [...warnings.values(), 'The "files" of more tasks overlap.'];
      warnings.set(
        pair,
        `${pair} can run at once, and their "files" overlap at ${shared.pattern}. If they would conflict, add a "needs".`,
      );
    }
  }
  return [...warnings.values()];
}

/** The globs to look for in the repository. A plain path in `files` is usually a file that the task will add. */
export function soughtGlobs({ tasks, protect }: Plan): Array<Glob & { owner: string }> {
  const ofTasks = tasks.flatMap(({ id, files }) =>
    wantedBy(files).map((pattern) => ({ ...globOf(pattern), owner: id })),
  );
  const protective = wantedBy(protect).map((pattern) => ({ ...globOf(pattern), owner: '"protect"' }));
  return [...protective, ...ofTasks.filter(({ isLiteral }) => !isLiteral)];
}

export function unmatchedWarnings(globs: ReturnType<typeof soughtGlobs>, files: string[]): string[] {
  const within = new Map(globs.map(({ base }): [string, string[]] => [base, []]));
  for (const file of files) for (const place of ['', ...foldersOf(file), file]) within.get(place)?.push(file);

  const isUnmatched = new Map<string, boolean>();
  let [comparisons, compiled] = [0, 0];
  for (const { pattern, base } of globs) {
    if (isUnmatched.has(pattern)) continue;
    const candidates = within.get(base) ?? [];
    if (candidates.length > 0 && (comparisons > limits.comparisons || ++compiled > limits.compiled)) continue;
    const found = candidates.length > 0 ? candidates.findIndex(matcher([pattern])) : -1;
    comparisons += found < 0 ? candidates.length : found;
    isUnmatched.set(pattern, found < 0);
  }
  const named = globs
    .filter(({ pattern }) => isUnmatched.get(pattern))
    .map(({ pattern, owner }) => `${pattern} (${owner})`);
  return named.length > 0
    ? [`No file matches ${listed(named)}. That is right only for files that are yet to be made.`]
    : [];
}
