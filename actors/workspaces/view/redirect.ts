import { delimiter, isAbsolute, join, relative } from 'node:path';
import { realPath } from '../../files.js';
import { isWithin } from '../../globs.js';
import { isAtOrBelow } from '../../sandbox/rules.js';

// For a job that has no view of its workspace at the checkout's path, the known routes to the checkout are redirected.

/** Maps a path among the checkout's tracked files to the same one in the workspace. For any other, it gives undefined. */
export function twinsIn(root: string, workspace: string, untracked: string[]) {
  const isUntracked = isWithin(['.git', ...untracked]);
  return (path: string): string | undefined => {
    const real = isAbsolute(path) ? realPath(path) : '';
    return isAtOrBelow(real, root) && !isUntracked(relative(root, real))
      ? join(workspace, relative(root, real))
      : undefined;
  };
}

const searchPaths = /PATH$|^(RUBY|PERL5?)LIB$|^(GOWORK|BUNDLE_GEMFILE|UV_PROJECT|CARGO_MANIFEST_DIR)$/;

/** The variables that lead into the checkout, with new values. An executor may be told of the checkout on purpose. */
export function redirectVariables(
  env: Record<string, string>,
  twinOf: ReturnType<typeof twinsIn>,
  isExecutor: boolean,
): Record<string, string> {
  const isMeant = (name: string) => (isExecutor ? searchPaths.test(name) : !/^(ASHORE_|XDG_|HOME$|TMPDIR$)/.test(name));
  const changed = Object.entries(env).flatMap(([name, value]) => {
    if (!isMeant(name) || !value.includes('/')) return [];
    const redirected = value
      .split(delimiter)
      .map((path) => twinOf(path) ?? path)
      .join(delimiter);
    return redirected === value ? [] : [[name, redirected]];
  });
  return Object.fromEntries(changed);
}
