import { join, resolve } from 'node:path';
import { shellWord } from '../../plan/shell.js';
import { callsIn, fileRunBy } from '../checks/edits/shell-calls.js';

// Git starts a filter in the worktree, where a job may have edited its script, and ashore's git is in no sandbox.

export const filterListing = [
  'config',
  '-z',
  '--get-regexp',
  '^(filter\\.[^=]+\\.(clean|smudge|process)|core\\.worktree)$',
];

/** A formatter is told the name of the text that it reads, as in `--stdin-filepath %f`. */
const onlyAsName = /-(stdin|assume)-file\w*[= ]["']?%f/g;

/** Changes a filter's command so that the code that it finds by a relative path is the checkout's. */
function fromCheckout(command: string, checkout: string, mayOpenFile: boolean): string {
  const folder = shellWord(checkout);
  if (!mayOpenFile) return `cd ${folder} || exit; export GIT_WORK_TREE=${folder}; ${command}`;
  // A filter that opens the file that it is told of, as Git LFS does, must still start in the worktree.
  const rooted = command.replace(/\$\(git rev-parse --show-toplevel\)|\$PWD\b/g, '$ASHORE_CHECKOUT');
  const scripts = callsIn(rooted).flatMap((call) => fileRunBy(call) ?? []);
  const moved = rooted.replace(/[^\s;&|()<>]+/g, (word) => {
    const path = word.replace(/^(["'])(.*)\1$/, '$2');
    return scripts.includes(path) && /^[\w.]/.test(path) ? shellWord(join(checkout, path)) : word;
  });
  return moved === command ? command : `export ASHORE_CHECKOUT=${folder}; ${moved}`;
}

/** The settings that make the filters in `listed`, which `filterListing` gave, run the scripts of the user's checkout. */
export function filterSettings(listed: string[], gitDir: string, root: string): string[] {
  const values = new Map(listed.map((entry) => [entry.split('\n', 1)[0] ?? '', entry.replace(/^.*\n?/, '')]));
  // A submodule's git folder names its own checkout.
  const checkout = resolve(gitDir, values.get('core.worktree') ?? root);
  return [...values].flatMap(([key, command]) => {
    if (!key.startsWith('filter.') || command === '') return [];
    const changed = fromCheckout(
      command,
      checkout,
      key.endsWith('.process') || command.replace(onlyAsName, '').includes('%f'),
    );
    return changed === command ? [] : `${key}=${changed}`;
  });
}
