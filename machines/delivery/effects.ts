import type { Keyed } from '../keys.js';
import type { Answer, Call, Progress, Trouble } from '../round.js';
import type { Checked, Obstructed, OfRun, Proposal, Survey, Surveyed, Whole } from './context.js';

/** Names a delivery's branch. `whole` is set when `finish` delivers the whole run, and not one task. */
type OfBranch = Keyed & { branch: string; whole?: Whole; ofRun?: OfRun; number?: number; after?: number };

/** What a look goes by, as a delivery's context has it. */
type Look = OfBranch & {
  pushedAt?: number;
  footing?: string;
  stackedOn?: string;
  wasClosed?: boolean;
  answered?: string[];
};

/** The effects of a delivery. They too begin once their snapshot is on disk, and are safe to repeat. */
export interface DeliveryEffects {
  /** Looks up the pull request, and then fetches the base and the branch. */
  survey(input: Look): Surveyed;
  /** What the pull request should hold, given the commit on the integration branch. */
  propose(
    input: OfBranch & {
      commit: string;
      on: Survey;
      answer?: NonNullable<Answer['work']>;
      footing?: string;
      stackedOn?: string;
      isShared?: boolean;
      lastHead?: string;
      /** The commit of a first push, if that has not been heard to succeed. */
      unconfirmed?: string;
    },
  ): Proposal;
  /** Pushes `checked`, and opens or updates the one pull request. For `finish` it may move the local base, or find it `moved`. */
  publish(
    input: OfBranch & { checked: Checked; commit: string; on: Survey; replaces?: string },
  ):
    | { kind: 'published'; url: string; at: number }
    | { kind: 'arrived'; checkout?: string }
    | { kind: 'moved' }
    | Obstructed;
  /** `moved`: the branch is no longer at `commit`, or the base at `base`, so nothing was asked. */
  mergePull(input: OfBranch & { commit: string; base: string }): { kind: 'agreed' } | { kind: 'moved' } | Obstructed;
  /** Starts the round with this key unless it has begun, passes on a person's answer, and says where the round stands. */
  attend(
    input: OfBranch & {
      round: string;
      on: Survey;
      trouble?: Trouble;
      earlier?: number;
      replies: string[];
      held?: Call;
    },
  ): Progress | Obstructed;
  /** Says on the pull request what a round has come to, or what it needs a person for, unless that has been said. */
  reply(input: OfBranch & ({ answer: Answer } | { call: Call })): { kind: 'posted' } | Obstructed;
  /** After the merge: retargets the pull requests that are based on the branch, and deletes the branch. */
  retire(input: OfBranch): { kind: 'retired' } | Obstructed;
  /** Closes the pull request. */
  withdraw(input: OfBranch): undefined;
  /** Waits until the remote differs from `since`. `isBrief`: the forge itself is at work, and no person need act. */
  awaitNews(input: Look & { since: Survey | null; isObstructed: boolean; isBrief: boolean }): undefined;
}
