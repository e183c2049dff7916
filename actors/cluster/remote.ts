import { resolve } from 'node:path';
import { Refusal } from '../../plan/refusal.js';
import { fetchBesideWorktrees } from '../git/checkouts.js';
import type { Git } from '../git/git.js';

/** The URL that workers are given: that of a remote which is named, and a path made absolute. */
export async function remoteUrlOf(git: Git, given: string): Promise<string> {
  const url = (await git.text(['config', '--get', `remote.${given}.url`], { allow: [1, 2] })) || given;
  // A token may stand where the user's name does. Only ssh has a name there as a matter of course.
  if ((/^(git\+)?ssh:/.test(url) ? /:\/\/[^/@]*:[^/@]*@/ : /:\/\/([^/]*@|.*\?)/).test(url)) {
    throw new Refusal(
      'usage',
      "The remote's URL holds a login, and Temporal would keep it in its history.",
      'Give --remote the URL without it, and give each machine an SSH key or a git credential helper.',
    );
  }
  return /^[^/]+:/.test(url) ? url : resolve(git.repository.root, url);
}

/** The user's `pre-push` hook is for what the user publishes. */
export async function push(git: Git, remote: string, refspecs: string[], flags: string[] = []): Promise<void> {
  const plain = ['--quiet', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
  await git.text(['push', ...plain, ...flags, '--', remote, ...refspecs]);
}

export async function fetch(git: Git, remote: string, refspec: string, flags: string[] = []): Promise<void> {
  const plain = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
  await fetchBesideWorktrees(() => git.text(['fetch', ...plain, ...flags, '--', remote, refspec]));
}

export async function refsUnder(git: Git, remote: string, folder: string): Promise<string[]> {
  const lines = await git.text(['ls-remote', '--refs', '--', remote, `${folder}/*`]);
  return lines.split('\n').flatMap((line) => line.split('\t')[1] ?? []);
}

export async function deleteRefs(git: Git, remote: string, refs: string[]): Promise<void> {
  for (let from = 0; from < refs.length; from += 500)
    await push(git, remote, refs.slice(from, from + 500), ['--delete']);
}
