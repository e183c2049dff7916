import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfThere } from '../../files.js';
import type { Git } from '../../git/git.js';
import { foldersOf } from '../../globs.js';
import { slugOf } from '../../names.js';
import { optionsOf, type Tree } from './tree.js';

/** A submodule's `gitDir` is a clone that ashore keeps for it, and that its jobs' git borrows from. */
export interface Submodule extends Tree {
  name: string;
  /** Its path in the tree around it. */
  place: string;
  outer: Tree & { usersClone?: string };
  /** Where the user's own clone of it is, or would be. */
  usersClone: string;
}

/** The commit of each submodule of a tree or commit, by path. */
export async function gitlinksIn(git: Git, tree: Tree, revision: string): Promise<Map<string, string>> {
  const entries = await git.fields(['ls-tree', '-r', '-d', '-z', revision], optionsOf(tree));
  const links = entries.map((entry) => /^160000 commit (\w+)\t(.*)$/s.exec(entry));
  return new Map(links.flatMap((link) => (link ? [[link[2] ?? '', link[1] ?? '']] : [])));
}

/** Whether a path is a folder of the tree, with no link on the way to it. */
export const isFolderIn = ({ path }: Tree, place: string) =>
  !place.split('/').includes('..') &&
  foldersOf(`${place}/`).every((each) => lstatIfThere(join(path, each))?.isDirectory());

/** The submodules that the tree's `.gitmodules` names, and that have a folder. */
export async function submodulesOf(git: Git, outer: Submodule['outer']): Promise<Submodule[]> {
  if (!lstatIfThere(join(outer.path, '.gitmodules'))?.isFile()) return [];
  const args = ['config', '-z', '-f', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  return (await git.fields(args, { ...optionsOf(outer), allow: [1] })).flatMap((entry) => {
    const [key = '', place = ''] = entry.split('\n');
    const name = key.slice('submodule.'.length, -'.path'.length);
    if (name.includes('..') || join(outer.path, place, '.') === outer.path || !isFolderIn(outer, place)) return [];
    const own = join(outer.own, 'modules', slugOf(`${name} ${place}`));
    const usersClone = join(outer.usersClone ?? outer.gitDir, 'modules', name);
    return { name, place, outer, own, usersClone, path: join(outer.path, place), gitDir: join(own, 'clone') };
  });
}

/** The tree, and every submodule that ashore has checked out in it, at any depth. */
export async function withSubmodules(git: Git, tree: Tree): Promise<Tree[]> {
  const found = [tree];
  for (const inner of await submodulesOf(git, tree))
    if (existsSync(join(inner.own, 'index'))) found.push(...(await withSubmodules(git, inner)));
  return found;
}

async function upstreamOf(git: Git, { name, outer, usersClone }: Submodule): Promise<string> {
  const read = async (file: string, key: string) =>
    existsSync(file) ? git.text(['config', '-f', file, key], { allow: [1] }) : '';
  const key = `submodule.${name}.url`;
  const url =
    (await read(join(usersClone, 'config'), 'remote.origin.url')) ||
    (await read(join(outer.usersClone ?? outer.gitDir, 'config'), key)) ||
    (await read(join(outer.path, '.gitmodules'), key));
  if (!/^\.\.?\//.test(url)) return url;
  const origin = (await read(join(outer.gitDir, 'config'), 'remote.origin.url')) || git.repository.root;
  const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]+:)?(.*)$/.exec(origin) ?? [];
  return host + join(path, url);
}

/** A URL in `.gitmodules` may be an agent's, so it gets only the protocols that `git submodule` would allow. */
const notFromUser = { GIT_PROTOCOL_FROM_USER: '0' };

/** Clones from the user's clone where there is one: that needs no network and no login. */
async function clone(git: Git, submodule: Submodule): Promise<void> {
  const { own, gitDir, usersClone } = submodule;
  const [url, draft, isLocal] = [await upstreamOf(git, submodule), `${gitDir}.new`, existsSync(usersClone)];
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(own, { recursive: true });
  const source = isLocal ? ['--mirror', '--', usersClone] : ['--bare', '--', url];
  await git.text(['clone', '--quiet', '--template=', ...source, draft], { cwd: own, env: isLocal ? {} : notFromUser });
  const settings = {
    'remote.origin.url': url,
    'remote.origin.fetch': '+refs/heads/*:refs/remotes/origin/*',
    'remote.origin.mirror': 'false',
    ...(isLocal && { 'lfs.storage': join(usersClone, 'lfs') }),
  };
  for (const setting of Object.entries(settings)) await git.text(['config', '-f', join(draft, 'config'), ...setting]);
  // A mirror has `origin/HEAD` as a plain ref, which `git submodule update --remote` would then never see move.
  const head = ['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD'];
  const inFolder = (folder: string) => ({ cwd: own, env: { GIT_DIR: folder }, allow: [1] });
  const target = isLocal
    ? await git.text(head, inFolder(usersClone))
    : (await git.text(['symbolic-ref', '--quiet', 'HEAD'], inFolder(draft))).replace('heads/', 'remotes/origin/');
  if (target && !isLocal) await git.text(['update-ref', target, 'HEAD'], inFolder(draft));
  if (target) await git.text([...head, target], inFolder(draft));
  renameSync(draft, gitDir);
}

/** Gets a commit from the user's clone or from upstream. Returns false if neither has it. */
export async function obtain(git: Git, submodule: Submodule, commit: string): Promise<boolean> {
  const { own, gitDir, usersClone } = submodule;
  if (!existsSync(gitDir)) await clone(git, submodule);
  const options = { cwd: own, env: { GIT_DIR: gitDir, ...(!existsSync(usersClone) && notFromUser) }, allow: [1, 128] };
  const isThere = () => git.isTrue(['cat-file', '-e', `${commit}^{commit}`], options);
  const sources = [...(existsSync(usersClone) ? [[usersClone, commit]] : []), ['origin'], ['origin', commit]];
  for (const source of sources) {
    if (await isThere()) return true;
    await git.text(['fetch', '--quiet', '--no-recurse-submodules', '--', ...source], options);
  }
  return isThere();
}
