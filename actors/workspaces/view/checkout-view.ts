import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { lstatIfThere, namesIn, orUndefined, textIfThere } from '../../files.js';
import { foldersOf, isWithin } from '../../globs.js';
import { digest } from '../../names.js';
import { inOrder, isAtOrBelow, type Rule, ruleAt } from '../../sandbox/rules.js';
import { ownFolderOf, type Worktree } from '../record.js';
import type { Checkout } from './checkouts.js';
import { noteShown } from './stale.js';

// An editable install, a linked package or a path in a script can lead a check back to the user's checkout. So at the
// checkout's path a check finds a view: a folder of links into its workspace, with the user's untracked files mounted
// among them. Links, unlike a mount of the workspace, leave room for those without touching the workspace.

/** Each is a mount, and bubblewrap's time grows with the square of their number. */
const mostShown = { own: 200, other: 20 };

const isInstall = (path: string) => basename(path) === 'node_modules' || existsSync(join(path, 'pyvenv.cfg'));

interface Viewer {
  worktree: Worktree;
  /** The full paths that the workspace links to. */
  links: string[];
  /** The paths that checks are known to build. */
  built: string[];
}

/**
 * What the candidate has or builds goes before the user's file at that path. The user's installs stay, and so do the
 * paths that are `needed` because `link` or a rule names them. The rest of what is shown is `optional`.
 */
function chooseShown({ root, untracked }: Checkout, { worktree, built }: Viewer, needed: string[], most: number) {
  const isNeeded = (path: string) => needed.some((each) => isAtOrBelow(each, path));
  const isBuilt = isWithin(built);
  const rank = (path: string) => (isNeeded(path) ? 0 : path.split('/').length);
  const ranked = untracked.map((path) => ({ path, rank: rank(path) })).sort((a, b) => a.rank - b.rank);
  const shown = ['.git'];
  const optional: string[] = [];
  for (const { path } of ranked) {
    if (shown.length > most) break;
    if (foldersOf(path).some((folder) => lstatIfThere(join(worktree.path, folder))?.isDirectory() === false)) continue;
    const stays = isNeeded(path) || isInstall(join(root, path));
    if (!stays && (isBuilt(path) || lstatIfThere(join(worktree.path, path)))) continue;
    shown.push(path);
    if (!stays) optional.push(path);
  }
  return { shown, optional };
}

/** What stands at each path of the view: a folder, a file to mount on, or a link to this target. */
type Entries = Map<string, 'folder' | 'file' | `>${string}`>;

function entriesOf(root: string, { worktree: { path: workspace }, built }: Viewer, shown: string[]): Entries {
  const entries: Entries = new Map();
  const folders = new Set(shown.flatMap(foldersOf));
  for (const folder of ['', ...folders])
    for (const name of namesIn(join(workspace, folder)))
      entries.set(join(folder, name), `>${join(workspace, folder, name)}`);
  for (const path of built)
    if (foldersOf(path).every((folder) => folders.has(folder))) entries.set(path, `>${join(workspace, path)}`);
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

function withView(rules: Rule[], checkout: Checkout, viewer: Viewer, most: number) {
  const { root } = checkout;
  const inner = rules.filter(({ path }) => path !== root && isAtOrBelow(path, root));
  // What is hidden gives way to the workspace's own file, such as a `.env` that `setup` has made.
  const named = inner.flatMap(({ path, access }) => (access === 'hidden' ? [] : path));
  const needed = [...viewer.links, ...named].map((path) => relative(root, path));
  const { shown, optional } = chooseShown(checkout, viewer, needed, most);
  const source = join(ownFolderOf(viewer.worktree), `view-${digest(root).slice(0, 8)}`);
  const entries = entriesOf(root, viewer, shown);
  writeView(source, entries);
  const isShown = isWithin(shown);
  const mounted = shown.filter((path) => ['folder', 'file'].includes(entries.get(path) ?? ''));
  // A plan that lets jobs write the whole checkout means its untracked files here.
  const access = ruleAt(rules, root)?.access === 'write' ? 'write' : 'read';
  const changed = inOrder([
    ...mounted.map((path): Rule => ({ path: join(root, path), access })),
    ...rules.filter((rule) => !inner.includes(rule) || isShown(relative(root, rule.path))),
    { path: root, access: 'showing', source },
  ]);
  return { changed, optional };
}

/** Changes a job's rules so that it finds its own workspace where the checkouts are. The run's own is the first. */
export function withCheckoutViews(rules: Rule[], checkouts: Checkout[], viewer: Viewer): Rule[] {
  const optional = new Set<string>();
  let result = rules;
  for (const [index, checkout] of checkouts.entries()) {
    // The plan has named this other checkout under `sandbox.write`, and so means its real files.
    if (index > 0 && ruleAt(rules, checkout.root)?.access === 'write') continue;
    const view = withView(result, checkout, viewer, index === 0 ? mostShown.own : mostShown.other);
    for (const path of view.optional) optional.add(path);
    result = view.changed;
  }
  noteShown(viewer.worktree, [...optional]);
  return result;
}
