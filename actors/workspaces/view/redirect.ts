import { delimiter, isAbsolute, join, relative } from 'node:path';
import { realPath } from '../../files.js';
import { isWithin } from '../../globs.js';
import { isAtOrBelow } from '../../sandbox/rules.js';
import type { Checkout } from './checkouts.js';

// The known routes to the user's checkouts are redirected, since not every job has a view of its workspace there.

/** Maps a path among a checkout's tracked files to the same one in the workspace. For any other, it gives undefined. */
export function twinsIn(checkouts: Checkout[], workspace: string) {
  const innermostFirst = checkouts
    .map(({ root, untracked }) => ({ root, isUntracked: isWithin(['.git', ...untracked]) }))
    .sort((a, b) => b.root.length - a.root.length);
  return (path: string): string | undefined => {
    const real = isAbsolute(path) ? realPath(path) : '';
    const found = innermostFirst.find(({ root }) => isAtOrBelow(real, root));
    return found && !found.isUntracked(relative(found.root, real))
      ? join(workspace, relative(found.root, real))
      : undefined;
  };
}

const searchPaths = /^((NODE_|GEM_|(DY)?LD_LIBRARY_|PYTHON|MYPY|CLASS|GO|C)?PATH|(RUBY|PERL5?)LIB)$/;
const projectPaths = /^(GOWORK|BUNDLE_GEMFILE|UV_PROJECT|CARGO_MANIFEST_DIR)$/;

/**
 * The variables that lead into a checkout, with new values. With `isThorough`, no value may still lead there. Without,
 * the job may be told of the checkout on purpose, and a search path keeps it in second place for its untracked files.
 */
export function redirectVariables(
  env: Record<string, string>,
  twinOf: ReturnType<typeof twinsIn>,
  isThorough: boolean,
): Record<string, string> {
  const isMeant = (name: string) =>
    isThorough ? !/^(ASHORE_|XDG_|HOME$|TMPDIR$)/.test(name) : searchPaths.test(name) || projectPaths.test(name);
  const changed = Object.entries(env).flatMap(([name, value]) => {
    if (!isMeant(name) || !value.includes('/')) return [];
    const keepsOriginal = !isThorough && searchPaths.test(name);
    const redirected = value
      .split(delimiter)
      .flatMap((path) => {
        const twin = twinOf(path);
        return twin === undefined ? path : keepsOriginal ? [twin, path] : twin;
      })
      .join(delimiter);
    return redirected === value ? [] : [[name, redirected]];
  });
  return Object.fromEntries(changed);
}
