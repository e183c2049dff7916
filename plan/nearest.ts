import { distance } from 'fastest-levenshtein';

/** Other tools' names for our keys, which edit distance would not find. */
const synonyms = new Map([
  ...['dependson', 'dependencies', 'depends', 'deps', 'after'].map((word) => [word, 'needs'] as const),
  ...['command', 'cmd', 'script'].map((word) => [word, 'run'] as const),
  ...['check', 'checks', 'test', 'tests'].map((word) => [word, 'verify'] as const),
]);

const bare = (word: string) => word.slice(0, 100).toLowerCase().replace(/[-_ ]/g, '');
const lettersOf = (word: string) => [...word].sort().join('');

/** Allows one edit per three letters, two swapped letters, or one word being a prefix or suffix of the other. */
function isNear(typed: string, name: string, edits: number): boolean {
  const [short, long] = typed.length < name.length ? [typed, name] : [name, typed];
  if (edits <= long.length / 3 || (edits === 2 && lettersOf(typed) === lettersOf(name))) return true;
  return short.length >= 4 && (long.startsWith(short) || long.endsWith(short));
}

function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = bare(word);
  const synonym = known.find((name) => name === synonyms.get(typed));
  if (synonym) return synonym;
  let best: { name: string; edits: number } | undefined;
  for (const name of known) {
    const edits = distance(typed, bare(name));
    if (edits < (best?.edits ?? Infinity) && isNear(typed, bare(name), edits)) best = { name, edits };
  }
  return best?.name;
}

/** A "did you mean" clause to end a message with, or '' if no known word is near. */
export function nearestClause(word: string, known: readonly string[]): string {
  const name = nearest(word, known);
  return name === undefined ? '' : `; did you mean "${name}"?`;
}

export function nearestRemedy(word: string, known: readonly string[], remedy: string): string {
  const name = nearest(word, known);
  return name === undefined ? remedy : `Did you mean "${name}"? ${remedy}`;
}
