import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { hiddenFoldersOf } from '../../checks/hidden.js';
import { lstatIfThere, statIfThere } from '../../files.js';
import { asFields } from '../../git/git.js';
import { foldersOf, isException, matcher } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { isAtOrBelow } from '../../sandbox/rules.js';
import type { Worktree } from '../record.js';
import { usersCheckouts } from '../view/checkouts.js';
import { twinsIn } from '../view/redirect.js';
import { linkInto } from './link-folder.js';
import { findLinks } from './links.js';

const listed = new WeakMap<RepoContext, Promise<string[]>>();

const ignoredAmong = ({ git }: RepoContext, paths: string[]) =>
  git.fields(['check-ignore', '-z', '--stdin'], { input: asFields(paths), allow: [1] });

async function findCopies(ctx: RepoContext): Promise<string[]> {
  const { git, plan } = ctx;
  const untracked = ['ls-files', '-z', '--others', '--ignored'];
  if (plan.copy === undefined) {
    if (!existsSync(join(git.repository.root, '.worktreeinclude'))) return [];
    return ignoredAmong(ctx, await git.fields([...untracked, '--exclude-from=.worktreeinclude']));
  }
  const wanted = plan.copy.filter((pattern) => !isException(pattern));
  const rules = wanted
    // To git, `[id]` is only a class, and may be meant as a folder's name.
    .flatMap((pattern) => ['-x', `/${pattern}`, '-x', `/${pattern.replace(/(?<!\\)[[\]]/g, '\\$&')}`]);
  if (rules.length === 0) return [];
  const isUnwanted = matcher(plan.copy.filter(isException).map((pattern) => pattern.slice(1)));
  const paths = (await git.fields([...untracked, ...rules])).filter((path) => !isUnwanted(path));
  for (const pattern of wanted) {
    const warning = `"copy" names ${pattern}, but the checkout has no such untracked file.`;
    ctx.warn(`copy ${pattern}`, paths.some(matcher([pattern])) ? null : warning);
  }
  return paths;
}

export function copiesOf(ctx: RepoContext): Promise<string[]> {
  const isHidden = (path: string) =>
    hiddenFoldersOf(ctx).some((folder) => isAtOrBelow(join(ctx.git.repository.root, path), folder));
  const copies = listed.get(ctx) ?? findCopies(ctx).then((paths) => paths.filter((path) => !isHidden(path)));
  listed.set(ctx, copies);
  copies.catch(() => listed.delete(ctx));
  return copies;
}

export async function stampOfCopies(ctx: RepoContext): Promise<unknown> {
  const stamps = (await copiesOf(ctx)).map((path) => {
    const stats = statIfThere(join(ctx.git.repository.root, path));
    return [path, stats?.size, stats?.mtimeMs];
  });
  return [ctx.plan.link, stamps];
}

/** Each excluded path slows `git add`, so a long list is collapsed to its ignored folders. */
async function byIgnoredFolder(ctx: RepoContext, paths: string[]): Promise<string[]> {
  if (paths.length <= 200) return paths;
  const ignored = new Set(await ignoredAmong(ctx, [...new Set(paths.flatMap(foldersOf))]));
  return [...new Set(paths.map((path) => foldersOf(path).find((folder) => ignored.has(folder)) ?? path))];
}

/** Creates the parent folders. Returns false if the path exists, or a committed link leads out of the worktree. */
function makeRoom(worktree: string, path: string): boolean {
  const target = join(worktree, path);
  if (lstatIfThere(target)) return false;
  let parent = dirname(target);
  while (!existsSync(parent)) parent = dirname(parent);
  if (!`${realpathSync(parent)}/`.startsWith(`${worktree}/`)) return false;
  mkdirSync(dirname(target), { recursive: true });
  return true;
}

/** Creates what `copy` and `link` name, and returns the created paths. */
export async function copyAndLink(ctx: RepoContext, { path: worktree }: Worktree): Promise<string[]> {
  const { root } = ctx.git.repository;
  const [linked, wanted] = [await findLinks(ctx), await copiesOf(ctx)];
  if (linked.length + wanted.length === 0) return [];
  const twinOf = twinsIn(await usersCheckouts(ctx.git), worktree);
  const made: string[] = [];
  for (const path of linked) {
    if (!makeRoom(worktree, path)) continue;
    linkInto(join(root, path), join(worktree, path), twinOf);
    made.push(path);
  }

  const copies = wanted.filter((path) => existsSync(join(root, path)));
  const links = new Set(copies.filter((path) => lstatSync(join(root, path)).isSymbolicLink()));
  // Links come last, to see whether their targets were copied. Those in node_modules/.bin work only as links.
  for (const path of [...copies.filter((each) => !links.has(each)), ...links]) {
    if (!makeRoom(worktree, path)) continue;
    const [from, to] = [join(root, path), join(worktree, path)];
    const target = links.has(path) ? readlinkSync(from) : undefined;
    const twin = target && twinOf(from);
    if (target && leadsWithin(worktree, to, target)) symlinkSync(target, to);
    else if (twin) symlinkSync(twin, to);
    else await cp(from, to, { recursive: true, dereference: true });
    made.push(path);
  }
  return byIgnoredFolder(ctx, made);
}

function leadsWithin(worktree: string, link: string, target: string): boolean {
  const path = join(dirname(link), target);
  return !isAbsolute(target) && path.startsWith(`${worktree}/`) && existsSync(path);
}
