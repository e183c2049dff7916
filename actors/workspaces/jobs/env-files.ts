import { join } from 'node:path';
import { realPath } from '../../files.js';
import { isWithin } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { copiesOf } from '../dependencies/copy-and-link.js';
import { readCheckout, usersCheckouts } from '../view/checkouts.js';

/** The `.env` files in the user's checkouts, less those that `copy` or one of the `links` gives to jobs. */
export async function withheldEnvFiles(ctx: RepoContext, links: string[]): Promise<string[]> {
  const { root } = ctx.git.repository;
  const others = ctx.allRepos.filter((each) => each.root !== root).map((each) => readCheckout(ctx.git, each.root));
  const checkouts = (await Promise.all([usersCheckouts(ctx.git), ...others])).flat();
  const files = checkouts.flatMap((each) => each.envFiles.map((path) => realPath(join(each.root, path))));
  if (files.length === 0) return [];
  const isGiven = isWithin([...(await copiesOf(ctx)), ...links]);
  const given = checkouts[0]?.envFiles.filter(isGiven).map((path) => realPath(join(root, path)));
  return files.filter((path) => !given?.includes(path));
}
