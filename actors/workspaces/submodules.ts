import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../git/git.js';
import { isWithin } from '../globs.js';

export async function submodulesOf(git: Git, folder: string): Promise<Array<{ name: string; path: string }>> {
  if (!existsSync(join(folder, '.gitmodules'))) return [];
  const args = ['config', '-z', '-f', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const entries = await git.fields(args, { cwd: folder, allow: [1] });
  const tracked = await git.fields(
    ['ls-files', '-z', '--', ...entries.map((entry) => `:(literal)${entry.split('\n')[1]}`)],
    { cwd: folder },
  );
  return entries
    .map((entry) => entry.split('\n'))
    .map(([key = '', path = '']) => ({ name: key.slice('submodule.'.length, -'.path'.length), path }))
    .filter(({ name, path }) => tracked.includes(path) && !name.includes('..'));
}

export async function checkedOutSubmodules(git: Git, folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const { path } of await submodulesOf(git, folder)) {
    if (!existsSync(join(folder, path, '.git'))) continue;
    found.push(path, ...(await checkedOutSubmodules(git, join(folder, path))).map((inner) => join(path, inner)));
  }
  return found;
}

/**
 * Checks out each submodule at its recorded commit. A worktree has its own clone of each, which is made from the
 * user's clone where there is one: that needs no network and no login.
 */
export async function updateSubmodules(git: Git, folder: string, usersGitDir: string): Promise<void> {
  for (const { name, path } of await submodulesOf(git, folder)) {
    const usersClone = join(usersGitDir, 'modules', name);
    const update = (settings: string[], flags: string[]) => {
      // In place of --init, which would write to the settings that all worktrees share.
      const config = [`submodule.${name}.active=true`, ...settings].flatMap((each) => ['-c', each]);
      const command = ['submodule', '--quiet', 'update', '--force', '--checkout', ...flags, '--', path];
      return git.text([...config, ...command], { cwd: folder });
    };

    if (existsSync(usersClone)) {
      const local = [`submodule.${name}.url=${usersClone}`, 'protocol.file.allow=always'];
      await update(local, []).catch(async () => {
        // The commit is newer than the user's clone, so it has to come from upstream.
        const url = await git.text(['--git-dir', usersClone, 'config', 'remote.origin.url']);
        await git.text(['fetch', '--quiet', '--', url, '+refs/heads/*:refs/remotes/upstream/*'], {
          cwd: join(folder, path),
        });
        await update(local, ['--no-fetch']);
      });
    } else await update(await relativeUrlOf(git, folder, name, usersGitDir), []);
    await updateSubmodules(git, join(folder, path), usersClone);
  }
}

/**
 * Resolves a relative URL from the user's origin, or else the user's checkout. Git would resolve it from our folder.
 */
async function relativeUrlOf(git: Git, folder: string, name: string, usersGitDir: string): Promise<string[]> {
  const read = (file: string, key: string) => git.text(['config', '-f', file, key], { cwd: folder, allow: [1] });
  const [key, settings] = [`submodule.${name}.url`, join(usersGitDir, 'config')];
  const url = await read('.gitmodules', key);
  if (!/^\.\.?\//.test(url) || !existsSync(settings) || (await read(settings, key))) return [];
  const origin = (await read(settings, 'remote.origin.url')) || git.repository.root;
  const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]+:)?(.*)$/.exec(origin) ?? [];
  return [`${key}=${host}${join(path, url)}`];
}

/** Submodules with edits, or with commits that exist nowhere else. A move to a published commit is neither. */
export async function submodulesWithWork(git: Git, folder: string, start: string, except: string[]): Promise<string[]> {
  const found: string[] = [];
  const isLeftOut = isWithin(except);
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const all = await checkedOutSubmodules(git, folder);
  for (const path of all) {
    const cwd = join(folder, path);
    const edits = (await git.fields(status, { cwd })).filter((entry) => !isLeftOut(join(path, entry.slice(3))));
    // An inner submodule that has moved shows as an edit of the one around it.
    const isInner = all.some((outer) => path.startsWith(`${outer}/`));
    if (edits.length > 0 || (!isInner && (await hasOwnCommits(git, folder, path, start)))) found.push(path);
  }
  return found;
}

async function hasOwnCommits(git: Git, folder: string, path: string, start: string): Promise<boolean> {
  const recorded = await git.text(['rev-parse', '--verify', '--quiet', `${start}:${path}`], {
    cwd: folder,
    allow: [1],
  });
  const published = ['--remotes', '--tags', ...(recorded ? [recorded] : [])];
  const args = ['rev-list', '-1', '--ignore-missing', 'HEAD', '--not', ...published];
  return (await git.text(args, { cwd: join(folder, path) })) !== '';
}
