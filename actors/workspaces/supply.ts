import { existsSync, lstatSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifThere } from '../files.js';
import { matcher } from '../globs.js';
import type { Site } from '../site.js';
import type { Worktree } from './record.js';

const listed = new WeakMap<Site, Promise<string[]>>();

/** The untracked files of the user's checkout that `copy`, or else `.worktreeinclude`, asks for. */
async function findCopies(site: Site): Promise<string[]> {
  const { git, plan } = site;
  const untracked = ['ls-files', '-z', '--others', '--ignored'];
  if (plan.copy === undefined) {
    if (!existsSync(join(git.repository.root, '.worktreeinclude'))) return [];
    const wanted = await git.fields([...untracked, '--exclude-from=.worktreeinclude']);
    return git.fields(['check-ignore', '-z', '--stdin'], {
      input: wanted.map((path) => `${path}\0`).join(''),
      allow: [1],
    });
  }
  if (plan.copy.length === 0) return [];
  const paths = await git.fields([...untracked, ...plan.copy.flatMap((pattern) => ['-x', `/${pattern}`])]);
  for (const pattern of plan.copy) {
    const warning = `"copy" names ${pattern}, but the checkout has no such untracked file.`;
    site.warn(`copy ${pattern}`, paths.some(matcher([pattern])) ? null : warning);
  }
  return paths;
}

/** Makes room for a path, unless something is there, or a link that a task committed would lead out of the worktree. */
function makeRoom(worktree: string, path: string): boolean {
  const target = join(worktree, path);
  if (ifThere(() => lstatSync(target))) return false;
  let parent = dirname(target);
  while (!existsSync(parent)) parent = dirname(parent);
  if (!`${realpathSync(parent)}/`.startsWith(`${worktree}/`)) return false;
  mkdirSync(dirname(target), { recursive: true });
  return true;
}

/** Puts in place what `copy` and `link` name, and gives the paths that it made. */
export async function supply(site: Site, { path: worktree }: Worktree): Promise<string[]> {
  const { root } = site.git.repository;
  const made: string[] = [];
  for (const path of site.plan.link) {
    const isThere = existsSync(join(root, path));
    site.warn(`link ${path}`, isThere ? null : `"link" names ${path}, but the checkout has no such path.`);
    if (!isThere || !makeRoom(worktree, path)) continue;
    symlinkSync(join(root, path), join(worktree, path));
    made.push(path);
  }

  const copies = listed.get(site) ?? findCopies(site);
  listed.set(site, copies);
  copies.catch(() => listed.delete(site));
  for (const path of await copies) {
    if (!existsSync(join(root, path)) || !makeRoom(worktree, path)) continue;
    await cp(join(root, path), join(worktree, path), { recursive: true, dereference: true });
    made.push(path);
  }
  return made;
}
