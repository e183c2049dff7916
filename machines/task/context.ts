import { z } from 'zod';
import { choice, conversation, holdUp } from '../clearance.js';
import { account, checkEdits, comparison, conflict, ruling } from '../comparison.js';
import { execution, note, tried } from '../execution.js';
import { backoff } from '../fault.js';
import { finding } from '../finding.js';
import { turn } from '../landing/context.js';
import { assessment, reviewMemory, reviewPolicy } from '../review/context.js';
import { round } from '../round.js';
import { plannedStep, stepResult } from '../steps/context.js';
import { halt, holds, reason, work } from '../values.js';

/** What the machine needs to know of the task's entry in the plan. */
export const policy = z.object({
  kind: z.enum(['agent', 'run']),
  attempts: z.number(),
  infraRetries: z.number(),
  agent: z.string().nullable(),
  escalate: z.object({ after: z.number(), to: z.array(z.string()) }).nullable(),
  pin: choice.extend({ id: z.string() }).nullable(),
  /** The agent is told to decide for itself, and does not wait for answers. */
  assumes: z.boolean(),
  review: reviewPolicy.nullable(),
  approve: z.boolean(),
  allowEmpty: z.boolean(),
  locks: z.array(z.string()),
  steps: z.array(plannedStep).optional(),
  /** Its `run` is a state machine, which goes on where it was interrupted, and so needs the files as it left them. */
  keepsState: z.boolean().optional(),
  /** The task's repository, unless that is the home one. */
  repo: z.string().optional(),
  /** That repository has `generated` files. */
  generates: z.boolean().optional(),
  /** A digest of `protect`, `hooks` and `allowTestChanges`, unless they have their defaults. */
  rules: z.string().optional(),
  /** A digest of the task's `prompt` or `run`. */
  job: z.string(),
  /** A digest of every key that says what the task must do. */
  inputs: z.string(),
});
export type Policy = z.infer<typeof policy>;

/** A worktree that a person was given. */
const loan = z.object({
  worktree: z.string(),
  packet: z.string(),
  brief: z.string(),
  /** The commit that was last put there or made from there, and the `generated` files that are stale in it. */
  holds: work,
  stale: z.array(z.string()),
});

const revert = z.object({
  by: z.string(),
  why: z.string(),
  /** The inverse of the landed commit, on top of that commit. */
  work,
  /** In a cascade: the tasks that must have stopped, or left the branch, first. */
  after: z.array(z.string()).optional(),
  commit: z.string().nullable(),
  failure: z.object({ message: z.string(), findings: z.array(finding) }).nullable(),
});

const delivered = z.object({
  /** A commit of the base that has the work, and that base's ref, such as `refs/heads/main`. */
  commit: z.string(),
  line: z.string(),
  /** The integration branch has yet to take that commit, so tasks that need this one wait for a sync. */
  isMissing: z.boolean().optional(),
  /** A squash has lost its trailers, and only an earlier run's ledger shows that it is done. */
  isUnmarked: z.boolean().optional(),
});
export type Delivered = z.infer<typeof delivered>;

const sync = z.object({
  /** Such as `origin/main`, and its commit. */
  line: z.string(),
  base: work,
  /** All that the base has changed since it and the branch parted. */
  change: work,
  /** Further parents of the merge, which record that the base was rewritten. */
  rewrites: z.array(z.string()),
  title: z.string(),
  /** Whether the merge conflicted when it was first looked at, and in which protected files. Those are a person's to settle. */
  hasConflicts: z.boolean(),
  guarded: z.array(z.string()),
  /** For a repair: the messages of the base's new commits, and the run's latest undelivered tasks. */
  words: z.string(),
  undelivered: z.array(z.string()),
  mayRepair: z.boolean(),
  /** The base alone has yet to be checked. */
  mustProbe: z.boolean(),
  /** Why the base was not taken. */
  refusal: z.object({ isBroken: z.boolean(), message: z.string(), evidence: z.string() }).optional(),
});
export type Sync = z.infer<typeof sync>;

/** How often the task has run, and how often it still may. */
const attempts = {
  /** Attempts spent, ever. */
  attempts: z.number(),
  /** The count at the last `retry`, which granted `policy.attempts` more. */
  grantedAt: z.number(),
  /** The task was told to go on from its commit, so findings block it and start no executor. */
  rechecking: z.boolean(),
  /** The next run of the executor only settles a conflict, and costs no attempt. */
  isFree: z.boolean(),
  freeRuns: z.number(),
  /** Set from the task's first conflict until it lands or is blocked. */
  turn: turn.nullable().default(null),
  /** A fingerprint of each recent round of findings. */
  rounds: z.array(z.string()),
  backoff: backoff.nullable(),
};

/** Who works on the task: an agent, or a person. */
const executor = {
  /** The agent of the latest run. */
  agent: choice.nullable(),
  /** A pin is `set <task> agent=…`, which lasts for one attempt. These are the ids of the one in use and the last spent. */
  usedPin: z.string().nullable(),
  spentPin: z.string().nullable(),
  /** The plan's agent when the task began. The task keeps it if the plan changes. */
  began: z.string().nullable(),
  /** From `retry --agent`. */
  asked: choice.nullable(),
  /** How far up the `escalate` ladder the task is, and the attempts spent there. */
  rung: z.number(),
  rungAttempts: z.number(),
  conversation: conversation.nullable(),
  holdUp: holdUp.nullable(),

  /** The person who works on the task by hand, from their `claim` to their `submit`. */
  claim: z.string().nullable().default(null),
  loan: loan.nullable().default(null),
};

const taskWork = {
  /** What the executor starts from. */
  start: work.nullable(),
  /** The executor's last run was cut short, so the next goes on from that very commit. */
  continuing: z.boolean(),
  execution: execution.nullable(),
  /** The remediation that awaits the gates' verdict. */
  remediation: z.string().nullable(),
  /** The latest work, which is always under a ref. */
  work: work.nullable(),
  /** The work has changed since the gates last found fault with it. */
  isUnjudged: z.boolean(),
  /** The failed checks that an attempt left unanswered, while they are run once more. */
  doubted: z.array(z.string()).default([]),
  /** Every generator has run since the executor last changed the work, and since its last candidate failed. */
  isRemade: z.boolean().default(false),
  /** The plan asks more than it did when the work entered the gates. With `review`, an earlier verdict no longer counts. */
  tightened: z.enum(['gates', 'review']).optional(),
  nested: z.array(z.string()),
  /** `generated` files that must be made anew before the gates. */
  stale: z.array(z.string()),
  leftOut: z.array(z.string()).optional(),
  account: account.optional(),
  /** The message of the task's commits, less ashore's trailers. Absent while it is only the title. */
  message: z.string().optional(),
  /** The commit that the repository's hooks last passed. */
  hooked: z.string().optional(),
  /** The conflicts whose resolution the gates have yet to pass. */
  conflicts: z.array(conflict).optional(),
};

/** What the gates and people have said about the work. */
const judgements = {
  /** Size and patch id of the work that is before a reviewer or a person. */
  assessment: assessment.nullable(),
  review: reviewMemory.nullable(),
  /** The patch that a person approved. */
  approved: z.string().nullable(),
  comparison: comparison.optional(),
  edits: checkEdits.optional(),
  /** The agent's reason for what was questioned. Null if it has been asked, and has given none. */
  plea: z.string().nullable().optional(),
  rulings: z.array(ruling).optional(),
  /** The latest result of each step at `start` and at `accept`. */
  steps: z.array(stepResult).optional(),

  findings: z.array(finding),
  waived: z.array(z.string()),
  notes: z.array(note),
  tried: z.array(tried),
  assumptions: z.array(z.string()),
  flaky: z.array(z.string()),
};

export const taskContext = z.object({
  name: z.string(),
  /** The task's earlier ids, oldest first. */
  formerly: z.array(z.string()).optional(),
  step: z.number(),
  policy: policy.nullable(),
  holds,
  /** Where the task goes on once it has a worktree. */
  resume: z.enum(['executing', 'committing', 'accepting']),
  ...attempts,
  ...executor,
  ...taskWork,
  ...judgements,
  halt: halt.nullable(),
  reason: reason.nullable(),
  /** The task's commit on the integration branch. */
  commit: z.string().nullable(),
  delivered: delivered.optional(),
  /** Only a trailer with no hash showed that the task was done. */
  isByName: z.boolean().optional(),
  /** The step at which the id was given new work. What came before belongs to the earlier work. */
  renewedAt: z.number().optional(),
  sync: sync.optional(),
  /** Of a follow-up: what it answers. */
  round: round.optional(),
  /** The check machine that last passed the work. */
  checkedBy: z.string().nullable(),
  /** The revert that is under way, or the last one if it failed. */
  revert: revert.nullable().default(null),
  /** The task's last commit that was reverted, and the commit that reverted it. */
  reverted: z.object({ landed: z.string(), commit: z.string() }).nullable().default(null),
});
export type TaskContext = z.infer<typeof taskContext>;

/** What a rule changes in a task's context. */
export type Update = Partial<TaskContext>;
