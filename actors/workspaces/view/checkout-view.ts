import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { lstatIfThere, namesIn, orUndefined, textIfThere } from '../../files.js';
import { foldersOf, isWithin } from '../../globs.js';
import { inOrder, isAtOrBelow, type Rule, ruleAt } from '../../sandbox/rules.js';
import { ownFolderOf, type Worktree } from '../record.js';

// An editable install, a linked package or a path in a script can lead a check back to the user's checkout. So at the
// checkout's path a check finds a view: a folder of links into its workspace, with the user's untracked files mounted
// among them. Links, unlike a mount of the workspace, leave room for those without touching the workspace.

/** Each is a mount, and bubblewrap's time grows with the square of their number. */
const mostShown = 200;

const isInstall = (path: string) => basename(path) === 'node_modules' || existsSync(join(path, 'pyvenv.cfg'));

/**
 * What the candidate has, tracked or built, goes before the user's file at that path. The user's installs stay, and so
 * do the paths that are `needed` because `link` or a rule names them.
 */
function chooseShown(root: string, worktree: Worktree, untracked: string[], needed: string[]): string[] {
  const isNeeded = (path: string) => needed.some((each) => isAtOrBelow(each, path));
  const isShown = (path: string) =>
    (!lstatIfThere(join(worktree.path, path)) || isNeeded(path) || isInstall(join(root, path))) &&
    foldersOf(path).every((folder) => lstatIfThere(join(worktree.path, folder))?.isDirectory() !== false);
  const rank = (path: string) => (isNeeded(path) ? 0 : path.split('/').length);
  const ranked = untracked.map((path) => ({ path, rank: rank(path) })).sort((a, b) => a.rank - b.rank);
  const shown = ['.git'];
  for (const { path } of ranked) if (shown.length <= mostShown && isShown(path)) shown.push(path);
  return shown;
}

/** What stands at each path of the view: a folder, a file to mount on, or a link to this target. */
type Entries = Map<string, 'folder' | 'file' | `>${string}`>;

function entriesOf(root: string, workspace: string, shown: string[]): Entries {
  const entries: Entries = new Map();
  const folders = new Set(shown.flatMap(foldersOf));
  for (const folder of ['', ...folders])
    for (const name of namesIn(join(workspace, folder)))
      entries.set(join(folder, name), `>${join(workspace, folder, name)}`);
  for (const folder of folders) entries.set(folder, 'folder');
  for (const path of shown) {
    const stats = lstatIfThere(join(root, path));
    if (stats?.isSymbolicLink()) entries.set(path, `>${readlinkSync(join(root, path))}`);
    else if (stats) entries.set(path, stats.isDirectory() ? 'folder' : 'file');
    else entries.delete(path);
  }
  return entries;
}

/** Writes only what differs from the last job's view. The list of that view is absent while it is being changed. */
function writeView(view: string, entries: Entries): void {
  const [list, text] = [`${view}.json`, JSON.stringify([...entries])];
  const known = textIfThere(list);
  if (known === text) return;
  const before: Entries = new Map(orUndefined(() => JSON.parse(known ?? '')));
  rmSync(list, { force: true });
  if (before.size === 0) rmSync(view, { recursive: true, force: true });
  for (const [path, kind] of before)
    if (entries.get(path) !== kind) rmSync(join(view, path), { recursive: true, force: true });
  mkdirSync(view, { recursive: true });
  for (const [path, kind] of [...entries].sort(([a], [b]) => a.length - b.length)) {
    if (before.get(path) === kind) continue;
    if (kind === 'folder') mkdirSync(join(view, path));
    else if (kind === 'file') writeFileSync(join(view, path), '');
    else symlinkSync(kind.slice(1), join(view, path));
  }
  writeFileSync(list, text);
}

interface Checkout {
  root: string;
  untracked: string[];
  /** The full paths that the workspace links to. */
  links: string[];
}

/** Changes a job's rules so that it finds its own workspace where the checkout is. */
export function withCheckoutView(rules: Rule[], { root, untracked, links }: Checkout, worktree: Worktree): Rule[] {
  const inner = rules.filter(({ path }) => path !== root && isAtOrBelow(path, root));
  const needed = [...links, ...inner.map(({ path }) => path)].map((path) => relative(root, path));
  const shown = chooseShown(root, worktree, untracked, needed);
  const [source, entries] = [join(ownFolderOf(worktree), 'view'), entriesOf(root, worktree.path, shown)];
  writeView(source, entries);
  const isShown = isWithin(shown);
  const mounted = shown.filter((path) => ['folder', 'file'].includes(entries.get(path) ?? ''));
  // A plan that lets jobs write the whole checkout means its untracked files here.
  const access = ruleAt(rules, root)?.access === 'write' ? 'write' : 'read';
  return inOrder([
    ...mounted.map((path): Rule => ({ path: join(root, path), access })),
    ...rules.filter((rule) => !inner.includes(rule) || isShown(relative(root, rule.path))),
    { path: root, access: 'showing', source },
  ]);
}
