import { resolve } from 'node:path';
import { Refusal } from '../../plan/refusal.js';
import type { Git } from '../git/git.js';
import type { Receipt, Ticket } from './protocol.js';

/** Resolves a remote's name or a relative path to the URL that workers are given. */
export async function remoteUrlOf(git: Git, given: string): Promise<string> {
  const url = (await git.text(['config', '--get', `remote.${given}.url`], { allow: [1, 2] })) || given;
  // A user name in the URL may be a token. Only ssh URLs normally have one.
  if ((/^(git\+)?ssh:/.test(url) ? /:\/\/[^/@]*:[^/@]*@/ : /:\/\/([^/]*@|.*\?)/).test(url)) {
    throw new Refusal(
      'usage',
      "The remote's URL holds a login, and Temporal would keep it in its history.",
      'Give --remote the URL without it, and give each machine an SSH key or a git credential helper.',
    );
  }
  return /^[^/]+:/.test(url) ? url : resolve(git.repository.root, url);
}

/** Skips the user's `pre-push` hook, which is meant for what the user publishes. */
export async function push(git: Git, remote: string, refspecs: string[], flags: string[] = []): Promise<void> {
  const plain = ['--quiet', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
  await git.text(['push', ...plain, ...flags, '--', remote, ...refspecs]);
}

export async function fetch(git: Git, remote: string, refspec: string, flags: string[] = []): Promise<void> {
  const plain = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
  await git.text(['fetch', ...plain, ...flags, '--', remote, refspec]);
}

async function listUnder(git: Git, remote: string, folder: string) {
  const lines = await git.text(['ls-remote', '--refs', '--', remote, `${folder}/*`]);
  return [...lines.matchAll(/^(\S+)\t(.+)$/gm)].map(([, commit = '', ref = '']) => ({ commit, ref }));
}

export const refsUnder = async (git: Git, remote: string, folder: string) =>
  (await listUnder(git, remote, folder)).map(({ ref }) => ref);

/** The outcome that a worker has pushed for this job, whether or not Temporal heard of it. */
export async function findOutcome(git: Git, { remote, refs }: Ticket): Promise<Receipt | undefined> {
  const found = (await listUnder(git, remote, refs)).find(({ ref }) => /^\d+-\w+$/.test(ref.slice(refs.length + 1)));
  return found && { kind: 'ran', ref: found.ref, outcome: found.commit };
}

export async function deleteRefs(git: Git, remote: string, refs: string[]): Promise<void> {
  for (let from = 0; from < refs.length; from += 500)
    await push(git, remote, refs.slice(from, from + 500), ['--delete']);
}
