import { closest } from 'fastest-levenshtein';

/** The known word that a mistyped one was most likely meant to be. */
export function nearest(word: string, known: readonly string[]): string {
  const typed = word.slice(0, 100).toLowerCase();
  const lowered = known.map((each) => each.toLowerCase());
  return known[lowered.indexOf(closest(typed, lowered))] ?? '';
}
