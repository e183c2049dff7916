import { z } from 'zod';
import { answer, call, type Trouble, trouble } from '../round.js';
import { outageKinds, work } from '../values.js';

const pullRequest = z.object({
  number: z.number(),
  url: z.string(),
  state: z.enum(['open', 'closed', 'merged']),
  head: z.string(),
  /** The branch that it goes into. */
  base: z.string().optional(),
  mergeCommit: z.string().nullable(),
  /** The forge's own checks. Also `pending` while a check is expected, or the forge works out whether it can merge. */
  checks: z.enum(['pending', 'failed', 'passed']),
  /** The checks that are expected, and have yet to start. */
  awaited: z.array(z.string()).optional(),
  /** The forge's own word for whether it would merge. */
  readiness: z.string(),
});
export type PullRequest = z.infer<typeof pullRequest>;

/** Why a delivery cannot go on. An obstacle costs no attempt. */
const obstacle = z.object({
  message: z.string(),
  remedy: z.string(),
  /** Set if the work cannot be merged or fails a check, which blocks a `finish`. */
  outcome: z.enum(['conflict', 'failed']).optional(),
  conflicts: z.array(z.string()).optional(),
  evidence: z.string().optional(),
  /** Set if the forge or the remote cannot be used for now. */
  outage: z.enum(outageKinds).optional(),
});
export type Obstacle = z.infer<typeof obstacle>;

/** What people and the forge's checks have said of an open pull request. */
const feedback = z.object({
  /** The ids of the comments and failed checks that have no answer yet. */
  open: z.array(z.string()),
  /** Those with write access whose latest review requests changes. */
  objectors: z.array(z.string()),
  /** A check is still running, so there may be news that the list of pull requests does not show. */
  isChecking: z.boolean(),
  /** The names of the checks that fail, whether or not they have been answered. */
  failing: z.array(z.string()).optional(),
});
export type Feedback = z.infer<typeof feedback>;

/** Who answers a pull request, and for how many rounds. With `probesBase`, nobody is paid while the base is broken. */
const answerer = z.object({ agent: z.string(), rounds: z.number(), probesBase: z.boolean() });

/** The base, and the pull request if there is one, as one look found them. */
export const survey = z.object({
  /** Such as `origin/main`. */
  baseName: z.string(),
  base: work,
  /** The commit of the delivery's own branch there. */
  head: z.string().nullable(),
  pull: pullRequest.nullable(),
  /** The pull request's merge commit, if `base` has it. */
  merge: z.object({ commit: z.string(), tree: z.string() }).nullable(),
  /** The pull request is to be merged too: by `deliver: auto`, or `finish --auto-merge`. */
  isAuto: z.boolean(),
  /** Such as `GitHub`. */
  forge: z.string().optional(),
  /** In a stack: the branch of the pull request beneath, which `base` then is. */
  parent: z.string().optional(),
  /** The branch must take the base: it conflicts, its parent has changed, or the base has repaired a check. */
  isBehind: z.boolean().optional(),
  /** The newest commit of its base, present or former, that the branch has. */
  footing: z.string().optional(),
  feedback: feedback.optional(),
  /** With feedback: the base's newest commit that the branch has. */
  parting: work.optional(),
  /** A stacked pull request that can no longer reach the base, and its last commit. A new one takes its place. */
  stranded: z.object({ number: z.number(), commit: z.string() }).optional(),
  answerer: answerer.optional(),
});
export type Survey = z.infer<typeof survey>;

export type Obstructed = { kind: 'obstructed' } & Obstacle;
export type Surveyed = { kind: 'seen'; survey: Survey } | Obstructed;

/** What only a task's own pull request has. */
const placing = z.object({
  /** The base's commit that it is built on, and in a stack the parent's branch. */
  footing: z.string().optional(),
  stackedOn: z.string().optional(),
  /** It takes the place of this commit, which ashore pushed, and does not descend from it. */
  replaces: z.string().optional(),
  /** It may fail its checks only because it lacks a task that landed before it, and is not merged yet. */
  mayRely: z.boolean().optional(),
});
export type Placing = z.infer<typeof placing>;

/**
 * `contained`: the base has the change already. `isLanded`: this is the very tree that landed, on the same base tree.
 * An obstacle with `trouble` is one that an agent could clear.
 */
export type Proposal =
  | { kind: 'built'; work: z.infer<typeof work>; isLanded: boolean; placing?: Placing }
  | { kind: 'contained' }
  | (Obstructed & { trouble?: Trouble });

/** `by` is the check machine that passed the tree. It is null if the tree passed when it landed. */
export const checked = z.object({ commit: z.string(), tree: z.string(), by: z.string().nullable() });
export type Checked = z.infer<typeof checked>;

/** The branch that a run delivers to. `remote` is set if the plan named a remote's branch, such as origin/main. */
const base = z.object({ branch: z.string(), remote: z.string().optional() });
export type Base = z.infer<typeof base>;

/** A linear history, or one commit. With neither, the base fast-forwards or gets a merge commit. */
const style = z.enum(['rebase', 'squash']);
export type Style = z.infer<typeof style>;

/** A delivery of the whole integration branch, for `finish`. */
const whole = z.object({
  repo: z.string().optional(),
  base,
  to: z.enum(['local', 'pull']),
  isAuto: z.boolean().optional(),
  /** Pull requests up to this number were for an earlier branch of the same name. */
  after: z.number().optional(),
  /** An earlier `finish` chose this branch, and may have built a commit for it. */
  isContinued: z.boolean().optional(),
  style: style.optional(),
});
export type Whole = z.infer<typeof whole>;

/** The pull request that `finish --pr` has opened, which an engine sees through. */
const ofRun = z.object({ repo: z.string().optional(), base: z.string(), after: z.number() });
export type OfRun = z.infer<typeof ofRun>;

const deliveryInput = z.object({
  /** With neither, the delivery is of one task. */
  whole: whole.optional(),
  ofRun: ofRun.optional(),
  name: z.string(),
  ticket: z.number(),
  /** The commit on the integration branch. For a task, also the step at which it landed and the list that it passed. */
  landed: z.object({ commit: z.string(), step: z.number(), list: z.string().nullable() }),
  /** The branch on the remote, or the local base. */
  branch: z.string(),
  infraRetries: z.number(),
});
export type DeliveryInput = z.infer<typeof deliveryInput>;

export const deliveryContext = deliveryInput.extend({
  step: z.number(),
  /** Null after a fault, so that the next look that succeeds counts as news. */
  survey: survey.nullable(),
  url: z.string().nullable(),
  proposal: work.nullable(),
  placing: placing.optional(),
  /** The latest proposal that passed. Nothing else is ever pushed. */
  checked: checked.nullable(),
  /** What was last pushed, or put on the local base. */
  published: checked.nullable(),
  /** When that was pushed. The forge's checks take a while to start. */
  pushedAt: z.number().optional(),
  /** The forge has agreed to merge during this turn. */
  hasAsked: z.boolean(),
  /** It has published during this turn. */
  hasPublished: z.boolean().optional(),
  /** The base has the change. `merge` is null unless a pull request took it there. `checkout` came along with a local base. */
  arrival: z.object({ merge: survey.shape.merge, checkout: z.string().optional() }).nullable(),
  obstacle: obstacle.extend({ isBrief: z.boolean() }).nullable(),

  /** The pull request's number, once it has one. */
  number: z.number().optional(),
  /** Its last pull request that was stranded. */
  stranded: survey.shape.stranded,
  wasClosed: z.boolean().optional(),
  /** As in `placing`, of what is on the remote. */
  footing: z.string().optional(),
  stackedOn: z.string().optional(),
  /** Somebody else has pushed to the branch, so it is never rebuilt. */
  isShared: z.boolean().optional(),
  trouble: trouble.optional(),
  /**
   * The key of the round that is under way, what it needs a person for, and the last such call that was posted,
   * with the comments that came before it.
   */
  round: z.string().optional(),
  call: call.optional(),
  called: z.object({ key: z.string(), after: z.array(z.string()) }).optional(),
  /** The call of a blocked round that was dropped, because the pull request had changed. The next round inherits it. */
  held: call.optional(),
  answer: answer.optional(),
  /** The ids of all that rounds have dealt with. */
  answered: z.array(z.string()).optional(),
  /** The rounds so far. Those that only settle a conflict are counted apart. */
  rounds: z.object({ feedback: z.number(), conflicts: z.number() }).optional(),
});
export type DeliveryContext = z.infer<typeof deliveryContext>;
