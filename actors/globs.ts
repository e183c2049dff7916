import picomatch from 'picomatch';

const escaped = (text: string) => text.replace(/\W/g, '\\$&');

function isClass(brackets: string): boolean {
  try {
    return !/^\[(\[|\.\.\.)/.test(brackets) && Boolean(new RegExp(brackets));
  } catch {
    return false;
  }
}

/** An escape, a name in brackets, any other class, or parentheses that are no extglob and have no `|`, `?` or `+`. */
const pieces = /\\.|(\[\[[\w.=-]+\]\]|\[[\w.=-]+\])|\[[^\]/]*\]|(?<![@?*+!])\(([^()|/\\]*)\)(?![?+])/g;

/** picomatch reads `(auth)` as a group and `[...slug]` as a class, but web frameworks give folders such names. */
const asGlob = (pattern: string) =>
  pattern.replace(pieces, (piece, brackets?: string, grouped?: string, at = 0) => {
    const [before, after] = [pattern.slice(0, at), pattern.slice(at + piece.length)];
    // After a dot they may be either: `shop.($lang)` or `*.(ts)`.
    if (grouped !== undefined) return before.endsWith('.') ? `@(\\(${grouped}\\)|${grouped})` : `\\(${grouped}\\)`;
    if (brackets === undefined) return piece;
    if (!isClass(brackets)) return escaped(brackets);
    // So may `[org-slug]`. picomatch allows for that only where there is no range, and takes `)?` for a quantifier.
    return /(^|[/{,\w.-])$/.test(before) && !/^[?+]/.test(after) ? `@(${escaped(brackets)}|${brackets})` : piece;
  });

export const isException = (pattern: string) => pattern.startsWith('!');

/** A pattern covers what it matches as a glob, the path that it spells (`[id].tsx`), and all that is below either. */
export function matcher(patterns: readonly string[]): (path: string) => boolean {
  const wanted = patterns.filter((pattern) => !isException(pattern));
  const unwanted = patterns
    .filter(isException)
    .map((pattern) => pattern.slice(1))
    // `!(docs)` is an extglob too.
    .flatMap((pattern) => (pattern.startsWith('(') ? [pattern, `@${pattern}`] : pattern));
  const covers = (list: string[]) => {
    const patterns = list.map(asGlob).flatMap((glob) => [glob, `${glob}/**/*`]);
    const isMatch = picomatch(patterns, { dot: true });
    return (path: string) =>
      isMatch(path) || list.some((each) => each === '.' || path === each || path.startsWith(`${each}/`));
  };
  const [isWanted, isUnwanted] = [
    covers(wanted.length === 0 && unwanted.length > 0 ? ['.'] : wanted),
    covers(unwanted),
  ];
  return (path) => isWanted(path) && !isUnwanted(path);
}

/** Each pattern by itself, less what the list's `!` patterns take out. With only those, it is the whole repository. */
export function matchersOf(patterns: readonly string[]): Array<{ pattern: string; covers(path: string): boolean }> {
  const exceptions = patterns.filter(isException);
  const wanted = patterns.filter((pattern) => !isException(pattern));
  return (wanted.length === 0 && exceptions.length > 0 ? ['.'] : wanted).map((pattern) => ({
    pattern,
    covers: matcher([pattern, ...exceptions]),
  }));
}

/** Whether a path is one of these, or below one. Nothing in them is a glob, and a folder may end in a slash. */
export function isWithin(paths: readonly string[]): (path: string) => boolean {
  const known = new Set(paths.map((path) => path.replace(/\/$/, '')));
  return (path) => [...foldersOf(path), path].some((each) => known.has(each));
}

/** The folders that lead to a path, from the top. */
export const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** A path as a line of an ignore file that matches that path alone. */
export const asIgnorePattern = (path: string) => `/${path.replace(/[\\*?[\]!# ]/g, '\\$&')}`;
