import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { ifThere, readOwnJson, replaceJson } from '../../files.js';
import { asFields, type Git, type GitOptions } from '../../git/git.js';
import { isWithin } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { inside } from '../git/tree.js';
import { ownFolderOf, type Worktree } from '../record.js';
import type { Staging } from './staging.js';

// On a case-insensitive disk, a file renamed from button.js to Button.js still opens by its old name, so `git add` sees
// no change.

const caseSensitive = ['-c', 'core.ignorecase=false'];
const answers = new WeakMap<Git, boolean>();

async function ignoresCase(git: Git): Promise<boolean> {
  const asking = ['config', '--type=bool', '--default=false', 'core.ignorecase'];
  const answer = answers.get(git) ?? (await git.text(asking)) === 'true';
  answers.set(git, answer);
  return answer;
}

interface Respelling {
  from: string;
  to: string;
}

/** Pairs each found path that is not known with a known one that differs from it only in case. */
function respellings(known: string[], found: string[]): Respelling[] {
  const [isKnown, isFound] = [new Set(known), new Set(found)];
  const byLetters = new Map(known.flatMap((path) => (isFound.has(path) ? [] : [[path.toLowerCase(), path]])));
  return found.flatMap((to) => {
    const from = isKnown.has(to) ? undefined : byLetters.get(to.toLowerCase());
    return from === undefined ? [] : { from, to };
  });
}

const tracked = (git: Git, options: GitOptions) => git.fields(['ls-files', '-z'], options);
const untracked = (git: Git, options: GitOptions) =>
  git.fields([...caseSensitive, 'ls-files', '-z', '--others', '--exclude-standard'], options);

/** For each path segment, returns the old name, the new name and the new path up to it. */
const stepsOf = ({ from, to }: Respelling) =>
  to
    .split('/')
    .map((name, index, names) => ({ was: from.split('/')[index], name, path: names.slice(0, index + 1).join('/') }));

const notesOf = (worktree: Worktree) => join(ownFolderOf(worktree), 'spellings.json');

/**
 * Records names whose case on disk differs from the commit's, before any job can rename them. That happens if a commit
 * has both `Docs/a` and `docs/b`, or if an ignored file kept a renamed folder alive.
 */
export async function noteSpellings(ctx: RepoContext, worktree: Worktree): Promise<void> {
  if (!(await ignoresCase(ctx.git))) return;
  const options = inside(ctx, worktree);
  const found = await untracked(ctx.git, options);
  const steps = found.length > 0 ? respellings(await tracked(ctx.git, options), found).flatMap(stepsOf) : [];
  replaceJson(notesOf(worktree), [...new Set(steps.flatMap(({ was, name, path }) => (was === name ? [] : path)))]);
}

async function respell({ ctx, own, except }: Staging, all: Respelling[]): Promise<void> {
  const isLeftOut = isWithin(except);
  const renames = all.filter(({ from, to }) => from !== to && !isLeftOut(from) && !isLeftOut(to));
  if (renames.length === 0) return;
  const listing = await ctx.git.fields(['ls-files', '-z', '--stage'], own);
  const entries = new Map(listing.map((line) => [line.slice(line.indexOf('\t') + 1), line.split('\t', 1)[0] ?? '']));
  const lines = renames.flatMap(({ from, to }) => {
    const entry = entries.get(from);
    return entry ? [`${entry.replace(/^\d+/, '0')}\t${from}\0`, `${entry}\t${to}\0`] : [];
  });
  await ctx.git.text([...caseSensitive, 'update-index', '-z', '--index-info'], { ...own, input: lines.join('') });
  const input = asFields(renames.map(({ to }) => to));
  await ctx.git.text([...caseSensitive, 'update-index', '-z', '--add', '--stdin'], { ...own, input });
}

/** Stages the renames that only change case, whether the executor made them with git or on disk. */
export async function stageCaseRenames(staging: Staging): Promise<void> {
  const { ctx, worktree, own, start } = staging;
  const { git } = ctx;
  if (!(await ignoresCase(git))) return;
  const inode = (path: string) => ifThere(() => lstatSync(join(worktree.path, path), { bigint: true }).ino);
  const isOneFile = ({ from, to }: Respelling) =>
    inode(to) !== undefined && [undefined, inode(to)].includes(inode(from));

  const noted = new Set(readOwnJson<string[]>(notesOf(worktree)));
  const withoutNoted = (each: Respelling) => ({
    from: each.from,
    to: stepsOf(each)
      .map(({ was, name, path }) => (noted.has(path) ? was : name))
      .join('/'),
  });
  // If the disk is case-sensitive after all, `git add` has dropped the old name and skipped the new one.
  const dropping = ['diff-index', '--cached', '-z', '--name-only', '--diff-filter=D', start.tree];
  const [kept, dropped, found] = await Promise.all([tracked(git, own), git.fields(dropping, own), untracked(git, own)]);
  const before = [...kept, ...dropped];
  const onDisk = respellings(before, found).filter(isOneFile).map(withoutNoted);
  // Ignore an unreadable index.
  const theirs = staging.theirs ? await tracked(git, staging.theirs).catch(() => []) : [];
  const inIndex = respellings(before, theirs).filter(({ to }) => inode(to) !== undefined);
  await respell(staging, [...new Map([...onDisk, ...inIndex].map((each) => [each.from, each])).values()]);
}
