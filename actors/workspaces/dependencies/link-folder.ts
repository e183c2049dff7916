import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { orUndefined } from '../../files.js';
import { foldersOf } from '../../globs.js';

type TwinOf = (path: string) => string | undefined;

const entriesIn = (folder: string) => orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];

/** Package managers put their links at these depths: `lib`, `@scope/lib`, `.bin/lib`, and Composer's `owner/lib`. */
function linksBack(folder: string, twinOf: TwinOf): Map<string, string> {
  const mayHoldLinks = (name: string) => basename(folder) !== 'node_modules' || /^(@|\.bin$)/.test(name);
  const links = entriesIn(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return entry.name;
    const inner = entry.isDirectory() && mayHoldLinks(entry.name) ? entriesIn(join(folder, entry.name)) : [];
    return inner.flatMap((each) => (each.isSymbolicLink() ? join(entry.name, each.name) : []));
  });
  return new Map(links.flatMap((link) => [twinOf(join(folder, link)) ?? []].flat().map((twin) => [link, twin])));
}

/**
 * Links a path of the checkout into a workspace. In a monorepo, `node_modules` has links to the project's own packages,
 * which would lead a check to the checkout's code. Such a folder is linked entry by entry, with those links redirected.
 */
export function linkInto(from: string, to: string, twinOf: TwinOf): void {
  const redirected = linksBack(from, twinOf);
  const opened = new Set([...redirected.keys()].flatMap((link) => ['', ...foldersOf(link)]));
  const place = (path: string) => {
    if (!opened.has(path)) return symlinkSync(redirected.get(path) ?? join(from, path), join(to, path));
    mkdirSync(join(to, path));
    for (const { name } of entriesIn(join(from, path))) place(join(path, name));
  };
  place('');
}
