import { fromPromise, type PromiseActorLogic } from 'xstate';
import type { CheckRequest, ChosenChecks, Evidence } from './check/context.js';
import type { Applicant, Clearance, HoldUp } from './clearance.js';
import type { Account, CheckEdits, Comparison, Conflict } from './comparison.js';
import type { DeliveryEffects } from './delivery/effects.js';
import type { Assignment, Execution, Note } from './execution.js';
import type { Fault } from './fault.js';
import type { Finding } from './finding.js';
import type { FinishOptions, FinishPart } from './finish/context.js';
import type { News } from './issue/context.js';
import type { Keyed } from './keys.js';
import type { LandingOutcome, LandingRequest, Turn } from './landing/context.js';
import type { Commission, Consultation } from './reading/context.js';
import type { Assessment, Opinion, ReviewMemory, ReviewOutcome, ReviewRequest } from './review/context.js';
import type { StepResult, StepRun, StepsOutcome, StepsRequest } from './steps/context.js';
import type { Failure, Halt, Work } from './values.js';
import type { Verdict } from './verdict.js';
import type { WaveContext } from './wave/context.js';

/** `turn` is the task's place in line for its files. It is set after a conflict, or if another task is ahead there. */
export type Landing = LandingOutcome & { turn?: Turn };

/** What a stopped landing, review, set of readers or list of steps had achieved by then. */
export type Stopped =
  | Landing
  | { kind: 'reviewed'; memory: ReviewMemory }
  | { kind: 'read'; opinions: Opinion[] }
  | { kind: 'stepped'; results: StepResult[] }
  | null;

/** The dollars that are left of the budget. The engine adds them as an agent starts, and no snapshot holds them. */
export interface Allowed {
  allowance?: number;
}

/** How a step that runs jobs can end without its result. */
export type Setback = { kind: 'failed'; failure: Failure } | { kind: 'fault'; fault: Fault } | { kind: 'interrupted' };

export interface Rebased {
  /** With conflicts, their markers are in this commit. */
  work: Work;
  conflicts: Finding[];
  /** `generated` files that conflicted. They hold the other side's version until they are made anew. */
  stale: string[];
}

export interface Captured {
  kind: 'captured';
  work: Work;
  /** Repositories inside the worktree whose changes no commit of ours can hold. */
  nested: string[];
  /** Core dumps, and folders of installed packages or caches, which the commit leaves out. */
  leftOut?: string[];
}

/** What a commit's message is made from. `reason` is the agent's reason for its edits to the checks. */
export type Wording = Account & { reason?: string };

export interface Compared {
  /** The same tree, with its message brought up to date. */
  work: Work;
  /** Absent if the message is only the task's title. */
  message?: string;
  edits?: CheckEdits;
  comparison: Comparison;
}

export type Advanced =
  { kind: 'landed' } | { kind: 'moved' } | { kind: 'checkedOut'; path: string } | { kind: 'fault'; fault: Fault };

/** Effects on git and on processes. Each begins only once its snapshot is on disk, and is safe to repeat. */
export interface WorldEffects {
  /** The commit that the integration branch starts from, or started from. */
  resolveBase(input: Keyed): Work;
  createBranch(input: Keyed & { commit: string }): undefined;
  readTip(input: Keyed): Work;
  /** A task's change, if it has one, on top of `onto` or else of the branch's tip. `isBase`: it is the remote base. */
  rebase(input: Keyed & { work: Work | null; onto: string | null; isBase?: boolean }): Rebased;
  /** Brings a workspace to a commit and runs `setup`. `resume` keeps what this task left there, ignored files too. */
  prepare(input: Keyed & { workspace: string; work: Work; resume: boolean }): { kind: 'ready' } | Setback;
  execute(input: Keyed & Assignment & Allowed): Execution;
  /** Gives a prepared workspace to a person, in place of running an executor there. */
  lend(
    input: Keyed & Assignment,
  ): { kind: 'lent'; paths: Record<'worktree' | 'packet' | 'brief', string> } | { kind: 'vanished'; fault: Fault };
  /** Commits what the workspace holds, under a ref. */
  capture(input: Keyed & { workspace: string; start: Work }): Captured | { kind: 'vanished'; fault: Fault };
  /** Makes these `generated` files anew, or with no `paths` all of them. */
  regenerate(input: Keyed & { workspace: string; work: Work; paths: string[] }): { kind: 'made'; work: Work } | Setback;
  /** Inspection: the gate that reads a commit and runs nothing. With `hasPlea`, `compare` reports weakened tests. */
  inspect(input: Keyed & { work: Work; nested: string[]; waived: string[]; hasPlea?: boolean }): Finding[];
  /**
   * Finds what the work does to its checks and to the other side of its conflicts. `agent` is null for a command or a
   * person. `message` is the commit's present one, and with no `wording` it stays.
   */
  compare(
    input: Keyed & {
      work: Work;
      agent: string | null;
      hasPlea: boolean;
      conflicts: Conflict[];
      wording?: Wording;
      message?: string;
    },
  ): Compared;
  /** Runs the repository's hooks on the work, and commits what they rewrite. */
  runHooks(
    input: Keyed & { workspace: string; work: Work; wording: Wording; edits?: CheckEdits },
  ): { kind: 'passed'; work: Work; message: string } | Setback;
  assess(input: Keyed & { work: Work }): Assessment;
  /** `lastSilence` is what was wrong with this reader's last answer. */
  consult(input: Keyed & Commission & Allowed & { workspace: string; lastSilence: string | null }): Consultation;
  /** Moves the branch to the candidate if it is still at the candidate's base. */
  advance(input: Keyed & { candidate: Work }): Advanced;
}

/** The effects of a task's issue. `failed` and `later` are tried again at the next poll. */
export interface IssueEffects {
  /** Brings the issue's one comment up to date, and runs `source.report`. `heardUpTo` is the last comment before a question. */
  tell(
    input: Keyed & { news: News; isLatest: boolean; isFresh: boolean },
  ): { kind: 'told'; heardUpTo?: number } | { kind: 'failed' };
  /** Cancels the task if its source no longer asks for it, or else lets it go on. */
  obey(input: Keyed & { isWanted: boolean }): { kind: 'obeyed' } | { kind: 'later' };
  closeIssue(input: Keyed): { kind: 'closed' } | { kind: 'failed' };
}

type OfParts = Keyed & { parts: FinishPart[] };

export interface FinishEffects {
  /** Says for each repository where its work is already, or which way it goes. */
  route(input: OfParts & { options: FinishOptions }): { parts: FinishPart[] };
  /** Gives a turn to each delivery that is `ready`, one after another. */
  deliver(input: OfParts & { isThorough: boolean }): { parts: FinishPart[]; isOvertaken: boolean };
  /** Whether the plan, the integration branches and all that the deliveries built on are as they were. */
  confirm(input: OfParts): boolean;
}

export type CheckResult = { kind: 'ran'; evidence: Evidence } | Exclude<Setback, { kind: 'failed' }>;

export interface Tally {
  blocked: number;
  /** Tasks that are neither landed, skipped nor blocked, or whose pull request is not open yet. */
  unfinished: number;
}

/** Effects that the engine serves, from the other machines and from what it has stored. */
export interface EngineEffects {
  /** Admits tasks as they become ready, until nothing more can run. */
  schedule(input: Keyed): Tally;
  chooseChecks(input: Keyed & { request: CheckRequest }): ChosenChecks;
  /** `isFirst`: no check has run in the workspace since it was prepared. */
  runCheck(
    input: Keyed & { workspace: string; work: Work; list: string; index: number; isFirst: boolean },
  ): CheckResult;
  /** Runs the job of the task's step with this `id`, in a workspace that holds `work`. */
  runStep(
    input: Keyed & {
      id: string;
      agent: string | null;
      workspace: string;
      work: Work;
      attempt: number;
      notes: Note[];
      earlier: StepResult[];
    },
  ): StepRun;
  /** Runs these steps in order, until one fails. */
  runSteps(input: Keyed & StepsRequest): StepsOutcome;
  check(input: Keyed & { request: CheckRequest; infraRetries: number }): Verdict;
  land(input: Keyed & LandingRequest): Landing;
  /** Waits until no task is ahead of this one at any of its files. */
  awaitTurn(input: Keyed & { turn: Turn }): undefined;
  /** Waits until these tasks are at rest, and gives out if one of them is still on the branch. */
  awaitReverts(input: Keyed & { after: string[] }): { kind: 'clear' } | { kind: 'gaveOut'; message: string };
  review(input: Keyed & ReviewRequest): ReviewOutcome;
  /** Runs these readers side by side. */
  read(input: Keyed & { commissions: Commission[]; infraRetries: number }): Opinion[];
  /** The combined change of the key's wave, or null if none of its tasks has landed. */
  gather(input: Keyed): WaveContext['change'];
  /** For each file, the tasks of the key's wave that changed it. */
  attribute(input: Keyed & { files: string[] }): Record<string, string[]>;
  remediate(input: Keyed & { assignment: Assignment }): Execution;
  /** Whether the task still has this commit and these findings open, and wants this remediation. */
  claimAttempt(input: { remediation: string; assignment: Assignment }): boolean;
  /** Ends whatever was started under the key, and waits for it. A landing may win the race. */
  stop(input: Keyed & { halt: Halt }): Stopped;
  stopExecutor(input: Keyed & { halt: Halt; assignment: Assignment }): Execution;
  /** Whether the agent may start now, or its fallback in its place. */
  clear(input: Applicant): Clearance;
  /** Ends when the agent may start, or when `holdUp` is no longer the reason that it may not. */
  awaitClearance(input: { choice: Applicant; holdUp: HoldUp | null }): undefined;
  /** Waits until no worktree has the integration branch checked out. */
  awaitBranchFree(input: Keyed): undefined;
  sleep(input: Keyed & { until: number }): undefined;
}

export type Effects = WorldEffects & DeliveryEffects & IssueEffects & FinishEffects & EngineEffects;
export type InputOf<Name extends keyof Effects> = Parameters<Effects[Name]>[0];
export type OutputOf<Name extends keyof Effects> = ReturnType<Effects[Name]>;

export type Implementations = {
  [Name in keyof Effects]: (input: InputOf<Name>, signal: AbortSignal) => Promise<OutputOf<Name>>;
};

/** Placeholders for a machine's effects. `machine.provide({ actors })` fills them. */
export function effects<Name extends keyof Effects>(
  ...names: Name[]
): { [Each in Name]: PromiseActorLogic<OutputOf<Each>, InputOf<Each>> };
export function effects(...names: string[]): object {
  const missing = (name: string) =>
    fromPromise(() => Promise.reject(new Error(`No actor was provided for "${name}".`)));
  return Object.fromEntries(names.map((name) => [name, missing(name)]));
}
