import type { ChangedFile } from '../../change.js';
import { wordsOf } from '../literals.js';

const EXTENSION = /^(?:[cm]?[jt]sx?|py|rb|go|rs|java|class)$/;
const ONE_FILE = /^[^*{(]*\.(?:[cm]?[jt]sx?|py|rb|go|java)$/;
/** Patterns beyond this many are not compared with each other, which keeps the comparison linear. */
const MOST_PATTERNS = 100;

/** The words that a path must have to match. Those in a group are alternatives. */
function requiredWords(pattern: string): string[] {
  return wordsOf(pattern.replace(/[{([][^{}()[\]]*[})\]]|<rootDir>/g, ' ')).filter((word) => !EXTENSION.test(word));
}

/** Returns the words in the new paths of moved files. A pattern may change to follow those files. */
export function destinationsOf(files: ChangedFile[]): Set<string> {
  const stem = (path: string) => path.slice(path.lastIndexOf('/') + 1).split('.')[0];
  const deleted = new Set(files.filter(({ status }) => status === 'deleted').map(({ path }) => stem(path)));
  const moved = files.filter(({ path, status }) => status === 'added' && deleted.has(stem(path)));
  return new Set(moved.flatMap(({ path }) => wordsOf(path)));
}

/**
 * Whether a runner that looked at the `before` patterns finds less with the `after` ones. The guard has no list of the
 * repository's files, so it compares the patterns' words. No `before` pattern means the runner's default.
 */
export function narrows(before: string[], after: string[], destinations: Set<string>): boolean {
  if (before.length === 0) {
    return after.every((pattern) => ONE_FILE.test(pattern) || !/test|spec|src|lib|^[\W]*$/i.test(pattern));
  }
  const kept = new Set(after);
  const required = after.slice(0, MOST_PATTERNS).map(requiredWords);
  return before
    .filter((pattern) => !kept.has(pattern))
    .slice(0, MOST_PATTERNS)
    .some((pattern) => {
      const words = new Set(wordsOf(pattern));
      return !required.some((needed) => needed.every((word) => words.has(word) || destinations.has(word)));
    });
}

/** Whether excluding this path loses no test. */
export function isHarmless(excluded: string): boolean {
  const output =
    /^(?:node_modules|dist|build|out|target|coverage|vendor|_*fixtures?_*|testdata|helpers?|_*mocks_*|venv|env|tox|git|cache|next|tmp|docs?|setup|eggs?|configDefaults|defaultExclude|exclude)$/;
  const words = requiredWords(excluded);
  return words.some((word) => output.test(word)) && !/\.(?:test|spec)\b|\btest_|_(?:test|spec)\b/.test(excluded);
}
