import type { PullRequest } from '../../machines/delivery/context.js';
import type { Git } from '../git/git.js';

/** What a pull request says. `body` is given the number of characters that it may take. */
export interface Description {
  title: string;
  body(room: number): string;
  /** Kept out of sight in the description, since a forge may make a squashed commit's message from that. */
  trailers?: string;
}

export type MergeMethod = 'merge' | 'squash' | 'rebase';

/** One repository on a forge, as a git remote names it. */
export interface ForgeTarget {
  /** The remote's name, and its URL without any password. */
  name: string;
  url: string;
  /** The branch that pull requests go into, and the local ref that has it as last fetched. */
  base: string;
  baseRef: string;
  git: Git;
  /** Whether the plan has no other repository. */
  isOnlyRepo: boolean;
}

/** The service that hosts pull requests. Pull requests up to the number `after` were for an earlier branch of that name. */
export interface Forge {
  /** Refuses a login that may not push. */
  requireAccess(): Promise<void>;
  /** The branch's open pull request, else its latest. Its checks are not read. */
  findPull(branch: string, after?: number): Promise<PullRequest | null>;
  /** An open pull request with its `checks` and `readiness`. The base must have been fetched. */
  withChecks(pull: PullRequest, pushedAt: number): Promise<PullRequest>;
  /** Opens the branch's pull request, or updates the description of the one that it has. Returns the link. */
  describePull(branch: string, description: Description, after?: number): Promise<string>;
  /** Merges by the first method that is allowed, if the head is still `commit`. `whenReady` lets the forge do so later. */
  mergePull(
    url: string,
    commit: string,
    how: { methods: MergeMethod[]; whenReady: boolean; squashBody: string },
  ): Promise<void>;
  closePull(url: string): Promise<void>;
}
