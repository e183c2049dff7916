import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isException, matchersOf } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { walk } from '../folders.js';

const isPlain = (name: string) => !/[*?[{(\\]/.test(name);

/** Whether a match could lie below this folder. This avoids searching every ignored folder. */
function mayHold(folder: string, glob: string): boolean {
  const [names, wanted] = [folder.split('/'), glob.split('/')];
  const firstOpen = wanted.findIndex((name) => !isPlain(name));
  const isOnTheWay = names.slice(0, firstOpen).every((name, index) => name === wanted[index]);
  return isOnTheWay && (glob.includes('**') || names.length < wanted.length);
}

/** The topmost untracked files and folders that a glob covers. */
async function expand({ git }: RepoContext, glob: string, covers: (path: string) => boolean): Promise<string[]> {
  const { root } = git.repository;
  const found: string[] = [];
  await walk(root, await git.fields(['ls-files', '-z', '--others', '--directory']), (absolute) => {
    const path = relative(root, absolute);
    if (!covers(path)) return mayHold(path, glob);
    found.push(path);
    return false;
  });
  return found;
}

export async function findLinks(ctx: RepoContext): Promise<string[]> {
  const { link } = ctx.plan;
  const links: string[] = [];
  for (const { pattern, covers } of link.every(isException) ? [] : matchersOf(link)) {
    const isThere = existsSync(join(ctx.git.repository.root, pattern));
    const paths = isThere ? [pattern] : isPlain(pattern) ? [] : await expand(ctx, pattern, covers);
    const warning = `"link" names ${pattern}, but the checkout has no such path.`;
    ctx.warn(`link ${pattern}`, paths.length > 0 ? null : warning);
    links.push(...paths.filter(covers));
  }
  return links;
}
