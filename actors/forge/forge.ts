import type { PullRequest } from '../../machines/delivery/context.js';
import type { Git } from '../git/git.js';
import type { CheckRun } from './checks.js';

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
  /** The plan's `forge.url`: where the forge is, if the remote's URL does not say. */
  address?: string;
  /** The remote that branches are pushed to, if that is another. */
  fork?: { name: string; url: string };
  /** The branch that pull requests go into, and the local ref that has it as last fetched. */
  base: string;
  baseRef: string;
  git: Git;
  /** Whether the plan has no other repository. */
  isOnlyRepo: boolean;
}

/** Tells apart the pull requests that one branch has had. */
export interface PullHint {
  /** Those up to this number were for an earlier branch of the same name. */
  after?: number;
  /** The one that was found last time. A forge that cannot search by branch still finds it, however old it is. */
  number?: number;
}

/** An entry of a list that is cheap to read. Its `stamp` changes with each comment, review, push, label or edit. */
export interface Stamped {
  number: number;
  stamp: string;
}

/** `branch` is null if the pull request comes from another repository than the one that ashore pushes to. */
export type OpenPull = Stamped & { branch: string | null; base: string };

/** A comment in the conversation of an issue or a pull request. Later comments have higher ids, though later reviews need not. */
export interface Comment {
  id: number;
  /** A login. It is empty if the account is gone. */
  author: string;
  body: string;
  url: string;
}

/** A review that has been submitted, and has not been dismissed. */
export interface Review extends Comment {
  verdict: 'approves' | 'requestsChanges' | 'comments';
  /** Its comments on lines, but for those in resolved threads. `hunk` is the part of the diff that one stands under. */
  remarks: Array<Comment & { file: string; line?: number; hunk?: string }>;
}

export interface Words {
  title: string;
  body: string;
}

export interface Issue {
  number: number;
  url: string;
  isOpen: boolean;
  author: string;
  /** Who last put the label on, if the issue has it. `id` differs each time. `by` is empty if the forge does not say. */
  labelling: { id: string; by: string } | null;
  /** Who last reopened the issue, if that came after the labelling. */
  reopenedBy?: string;
  /** The words as they stood at the labelling. Null if they may have changed since, and the forge cannot say how. */
  labelled: Words | null;
  current: Words;
  /** The issues that block it. One in another repository has no `number`, and a `name` such as `acme/api#7`. */
  blockers: Array<{ number?: number; name: string; isOpen: boolean }>;
}

/** What a run will ask of a forge. */
export interface Rights {
  /** It pushes branches, and opens pull requests. */
  pushes: boolean;
  /** It is of no use unless `mayWrite` can tell who has write access. */
  knowsWriters?: boolean;
  /** It takes the issues with this label, comments on them, and closes them. */
  label?: string;
}

/**
 * The service that hosts pull requests and issues. A list is whole, however many pages it takes. A call that cannot be
 * carried out throws a `Refusal`, which is an `Outage` if the cause may pass.
 */
export interface Forge {
  /** For messages, such as `GitHub`. */
  readonly name: string;
  /** Refuses a login that lacks one of these rights, and names it. */
  requireAccess(rights: Rights): Promise<void>;
  /** The login that ashore acts as, spelled as in `Comment.author`. */
  whoAmI(): Promise<string>;
  /** Whether this login may push to the repository. Undefined if the forge will not say. */
  mayWrite(login: string): Promise<boolean | undefined>;

  listPulls(): Promise<OpenPull[]>;
  /** The branch's open pull request, else its latest, also after the branch was deleted. Its checks are not read. */
  findPull(branch: string, hint?: PullHint): Promise<PullRequest | null>;
  /** An open pull request with its `checks` and `readiness`. The base must have been fetched. */
  withChecks(pull: PullRequest, pushedAt: number): Promise<PullRequest>;
  /** Opens the branch's pull request into `base`, or updates the description of the one that it has. Returns the link. */
  describePull(branch: string, description: Description, how?: PullHint & { base?: string }): Promise<string>;
  retargetPull(number: number, base: string): Promise<void>;
  /** Merges by the first method that is allowed, if the head is still `commit`. `whenReady` lets the forge do so later. */
  mergePull(
    pull: PullRequest,
    commit: string,
    how: { methods: MergeMethod[]; whenReady: boolean; squashBody: string },
  ): Promise<void>;
  closePull(pull: PullRequest): Promise<void>;

  /** Every run of the forge's checks on a commit. */
  checksOn(commit: string): Promise<CheckRun[]>;
  /** The end of a run's log, at most a megabyte, if the forge itself has that. No link of a check's is followed. */
  logOf(run: CheckRun): Promise<string | undefined>;
  /** Oldest first. */
  reviewsOf(pull: number): Promise<Review[]>;
  /** The conversation of an issue or a pull request, oldest first. */
  commentsOn(number: number): Promise<Comment[]>;
  addComment(number: number, body: string): Promise<void>;
  editComment(id: number, body: string): Promise<void>;

  /** The open issues with this label. Pull requests are left out. */
  listIssues(label: string): Promise<Stamped[]>;
  /** Null if the issue was deleted, or moved to another repository. */
  readIssue(number: number, label: string): Promise<Issue | null>;
  /** Does nothing to an issue that is closed already. */
  closeIssue(number: number): Promise<void>;
}
