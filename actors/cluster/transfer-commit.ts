import { readBlobs } from '../git/commits.js';
import type { Git } from '../git/git.js';

// A transfer commit carries a job's files as its tree, and the job's code as its parent.

const [name, email] = ['ashore', 'ashore@invalid'];
const sender = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };

/** `files` maps each name in the commit to a local path. */
export async function pack(git: Git, files: Record<string, string>, parent: string): Promise<string> {
  const blobs = await git.text(['hash-object', '-w', '--no-filters', '--', ...Object.values(files)]);
  const names = Object.keys(files);
  const entries = blobs.split('\n').map((blob, index) => `100644 blob ${blob}\t${names[index]}\0`);
  const tree = await git.text(['mktree', '-z'], { input: entries.join('') });
  return git.text(['commit-tree', '--no-gpg-sign', '-m', 'Parcel', '-p', parent, tree], { env: sender });
}

/** Reads the named files from a transfer commit, skipping those that it lacks. */
export const unpack = (git: Git, transferCommit: string, names: string[]) =>
  readBlobs(git, names, (name) => `${transferCommit}:${name}`);
