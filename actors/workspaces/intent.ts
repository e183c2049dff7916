import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Work } from '../../machines/values.js';
import type { GitOptions } from '../git/git.js';
import { isWithin } from '../globs.js';
import type { Site } from '../site.js';
import type { Worktree } from './record.js';
import { inside, requireGitDir } from './register.js';

// Where `git add --all` stages something other than what the executor meant. `own` is the index that it has filled.

const trackedAndIgnored = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];

/** Whether an ignored file is tracked is up to the executor, which says so with `git add --force` or `git rm --cached`. */
export async function followIgnoredFiles(site: Site, worktree: Worktree, own: GitOptions, except: string[]) {
  const { git } = site;
  // An index that is gone or unreadable says nothing.
  if (!existsSync(join(requireGitDir(site, worktree.path), 'index'))) return;
  const theirs = await git.fields(trackedAndIgnored, inside(site, worktree)).catch(() => undefined);
  if (!theirs) return;
  const [ours, isLeftOut] = [new Set(await git.fields(trackedAndIgnored, own)), isWithin(except)];

  const added = theirs.filter(
    (path) => !ours.delete(path) && !isLeftOut(path) && existsSync(join(worktree.path, path)),
  );
  if (added.length > 0) {
    const input = added.map((path) => `:(literal)${path}`).join('\0');
    await git.text(['add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'], { ...own, input });
  }
  if (ours.size > 0)
    await git.text(['update-index', '--force-remove', '-z', '--stdin'], { ...own, input: `${[...ours].join('\0')}\0` });
}

/**
 * A file that was committed with CRLF before it was marked `text` is converted by any `git add`, although nobody has
 * touched it. That is a change only if it is what the task was for, which shows in its having used git and done no more.
 */
export async function unstageConversions(
  site: Site,
  { path: root }: Worktree,
  own: GitOptions,
  start: Work,
  usedGit: boolean,
) {
  if (!existsSync(join(root, '.gitattributes'))) return;
  const fields = await site.git.fields(['diff-index', '--cached', '-z', '--no-renames', start.tree], own);
  const changes = fields.flatMap((field, index) => {
    const [, was, mode, blob] = /^:(\d+) (\d+) (\w+)/.exec(field) ?? [];
    return index % 2 === 0 ? { was, mode, blob, path: fields[index + 1] ?? '' } : [];
  });
  const edited = changes.filter(
    ({ was, mode, path }) => was === mode && mode?.startsWith('100') && !/^"|[\r\n]/.test(path),
  );
  if (edited.length === 0) return;

  const input = edited.map(({ path }) => `${path}\n`).join('');
  const blobs = (await site.git.text(['hash-object', '--no-filters', '--stdin-paths'], { ...own, input })).split('\n');
  const untouched = edited.filter(({ blob }, index) => blob === blobs[index]);
  const others = changes.filter(({ path }) => basename(path) !== '.gitattributes').length - untouched.length;
  if (untouched.length === 0 || (usedGit && others <= 0)) return;
  const entries = untouched.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join('');
  await site.git.text(['update-index', '-z', '--index-info'], { ...own, input: entries });
}
