import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../../git/git.js';
import { gitlinksIn, isFolderIn, obtain, type Submodule, submodulesOf } from '../git/submodules.js';
import { optionsOf, ownIndex, type Tree } from '../git/tree.js';

/** What a job did to a tree's submodules. `git add` would ask each one's own git, and so run the job's filters. */
export interface Gitlinks {
  /** The folders that `git add` must leave out. */
  places: string[];
  /** The new commit of each that was moved to a published one. */
  moved: Map<string, string>;
  /** Those with edits, or with commits that exist nowhere else. */
  withWork: string[];
}

type IsLeftOut = (absolute: string) => boolean;

/** This reads a ref, and runs nothing. */
const headOf = (git: Git, folder: string) =>
  git.text(['rev-parse', '--verify', '--quiet', 'HEAD'], { env: { GIT_DIR: join(folder, '.git') }, allow: [1, 128] });

async function hasEdits(git: Git, submodule: Submodule, head: string, isLeftOut: IsLeftOut): Promise<boolean> {
  const index = `${ownIndex(submodule)}.compared`;
  const options = optionsOf(submodule, index);
  for (const each of [index, `${index}.lock`]) rmSync(each, { force: true });
  await git.text(['read-tree', head], options);
  const edits = await git.fields(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], options);
  if (edits.some((path) => !isLeftOut(join(submodule.path, path)))) return true;
  return (await readGitlinks(git, submodule, head, isLeftOut)).withWork.length > 0;
}

export async function readGitlinks(git: Git, tree: Tree, start: string, isLeftOut: IsLeftOut): Promise<Gitlinks> {
  const [recorded, declared] = await Promise.all([gitlinksIn(git, tree, start), submodulesOf(git, tree)]);
  const hasGit = (place: string) => existsSync(join(tree.path, place, '.git'));
  const added = declared.map(({ place }) => place).filter((place) => !recorded.has(place) && hasGit(place));
  const places = [...recorded.keys(), ...added].filter((place) => isFolderIn(tree, place));
  const found: Gitlinks = { places, moved: new Map(), withWork: [] };
  for (const place of places.filter((each) => hasGit(each) && !isLeftOut(join(tree.path, each)))) {
    const submodule = declared.find((each) => each.place === place);
    const head = (await headOf(git, join(tree.path, place))) || recorded.get(place);
    // A submodule whose upstream cannot be cloned has published nothing.
    const isPublished = submodule && head && (await obtain(git, submodule, head).catch(() => false));
    if (!isPublished || (await hasEdits(git, submodule, head, isLeftOut))) found.withWork.push(place);
    else if (head !== recorded.get(place)) found.moved.set(place, head);
  }
  return found;
}
