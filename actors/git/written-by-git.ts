import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from './git.js';

/** What git says in a file's folder, which may be in another repository or in none. Undefined if it fails. */
async function askBeside(file: string, ...args: string[]): Promise<string | undefined> {
  const env = { LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1' };
  const said = await Git.asUser(dirname(file), args, { env }).catch(() => undefined);
  return said?.failure ? undefined : said?.stdout;
}

const resolved = (file: string, name: string) => askBeside(file, 'rev-parse', '--quiet', '--verify', name);

/** The commit that is checked out where this file is. */
export const headBeside = async (path: string) => (existsSync(path) ? resolved(realpathSync(path), 'HEAD') : undefined);

/** The moves of HEAD since it was last at this commit that changed the file, newest first. */
async function movesSince(file: string, head: string): Promise<Array<{ isCommit: boolean; blob?: string }>> {
  const log = await askBeside(file, 'log', '--walk-reflogs', '--no-show-signature', '-200', '--format=%H %gs', 'HEAD');
  const entries = log?.split('\n') ?? [];
  const blobAt = (entry = '') => resolved(file, `${entry.split(' ')[0]}:./${basename(file)}`);
  const moves = [];
  let blob = await blobAt(entries[0]);
  for (let index = 0; index + 1 < entries.length && !entries[index]?.startsWith(head); index++) {
    const before = await blobAt(entries[index + 1]);
    if (before !== blob) moves.push({ isCommit: /^\w+ commit( \(amend\))?:/.test(entries[index] ?? ''), blob });
    blob = before;
  }
  return moves;
}

/**
 * What git, and not a person, has done to a file since `head` was checked out. `isWhole` says that all of the file is
 * git's doing, as after `switch`, `pull`, `reset`, `stash` or `restore --source`. Otherwise `beneath` is the
 * text that git last put there, which a person has edited since.
 */
export async function writtenByGit(path: string, head?: string): Promise<{ isWhole: boolean; beneath?: string }> {
  const file = realpathSync(path);
  const lock = await askBeside(file, 'rev-parse', '--path-format=absolute', '--git-path', 'index.lock');
  if (lock === undefined) return { isWhole: false };
  // Git writes the files first and the index last.
  for (let waits = 0; existsSync(lock); waits++) {
    if (waits === 40) return { isWhole: true };
    await sleep(50);
  }

  const name = basename(file);
  const [staged, committed] = await Promise.all([resolved(file, `:./${name}`), resolved(file, `HEAD:./${name}`)]);
  const moves = head === undefined ? [] : await movesSince(file, head);
  // This compares the file's times with the index, so a person who types an earlier text again is not taken for git.
  const isAsIndexed = staged !== undefined && (await askBeside(file, 'diff-files', '--name-only', '--', name)) === '';
  if (isAsIndexed && staged === committed && !moves[0]?.isCommit) return { isWhole: true };
  const present = await askBeside(file, 'hash-object', '--', name);
  if (present !== committed) {
    const operations = isAsIndexed ? ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD'] : [];
    const underWay = operations.map((ref) => resolved(file, ref));
    // The stash is left out, since what it holds was typed.
    const history = ['--exclude=refs/stash', '--exclude=refs/ashore/*', '--all', '-1', '--format=%H'];
    const inHistory = askBeside(file, 'log', ...history, `--find-object=${present}`, '--', name);
    if ((await Promise.all([...underWay, inHistory])).some(Boolean)) return { isWhole: true };
  }
  const blob = moves.find(({ isCommit }) => !isCommit)?.blob;
  return { isWhole: false, beneath: blob && (await askBeside(file, 'cat-file', 'blob', blob)) };
}

/** The file's text in the latest stash, and the text that git put in its place. */
export async function stashedAway(path: string): Promise<{ stashed: string; beneath: string } | undefined> {
  const file = realpathSync(path);
  const textIn = (commit: string) => askBeside(file, 'cat-file', 'blob', `${commit}:./${basename(file)}`);
  const [stashed, beneath] = await Promise.all([textIn('refs/stash'), textIn('refs/stash^')]);
  return stashed === undefined || beneath === undefined ? undefined : { stashed, beneath };
}
