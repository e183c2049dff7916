import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, withoutHooks } from '../git/git.js';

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

/**
 * Checks out each submodule at its recorded commit. A worktree has its own clone of each, which is made from the
 * user's clone where there is one: that needs no network and no login.
 */
export async function updateSubmodules(git: Git, folder: string, usersGitDir: string): Promise<void> {
  for (const { name, path } of await submodulesOf(git, folder)) {
    const usersClone = join(usersGitDir, 'modules', name);
    const update = (settings: string[], flags: string[]) =>
      git.text(
        [
          ...withoutHooks,
          ...settings.flatMap((each) => ['-c', each]),
          'submodule',
          '--quiet',
          'update',
          '--force',
          '--checkout',
          ...flags,
          '--',
          path,
        ],
        { cwd: folder },
      );

    if (existsSync(usersClone)) {
      const local = [
        `submodule.${name}.url=${usersClone}`,
        `submodule.${name}.active=true`,
        'protocol.file.allow=always',
      ];
      await update(local, []).catch(async () => {
        // The commit is newer than the user's clone, so it has to come from upstream.
        const url = await git.text(['--git-dir', usersClone, 'config', 'remote.origin.url']);
        await git.text(['fetch', '--quiet', '--', url, '+refs/heads/*:refs/remotes/upstream/*'], {
          cwd: join(folder, path),
        });
        await update(local, ['--no-fetch']);
      });
    } else await update([], ['--init']);
    await updateSubmodules(git, join(folder, path), usersClone);
  }
}

/** Submodules with edits, or with commits that exist nowhere else. A move to a published commit is neither. */
export async function submodulesWithWork(git: Git, folder: string, start: string): Promise<string[]> {
  const found: string[] = [];
  for (const { path } of await submodulesOf(git, folder)) {
    const cwd = join(folder, path);
    if (!existsSync(join(cwd, '.git'))) continue;
    const recorded = await git.text(['rev-parse', '--verify', '--quiet', `${start}:${path}`], {
      cwd: folder,
      allow: [1],
    });
    const edits = await git.text(['status', '--porcelain'], { cwd });
    const own = await git.text(
      ['rev-list', '-1', 'HEAD', '--not', '--remotes', '--tags', ...(recorded ? [recorded] : [])],
      { cwd },
    );
    if (edits || own) found.push(path);
  }
  return found;
}
