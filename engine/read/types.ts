import type { CheckEdits, Ruling } from '../../machines/comparison.js';
import type { Finding } from '../../machines/finding.js';
import type { PathOf } from '../../machines/tags.js';
import type { OutageKind, Reason, Usage } from '../../machines/values.js';
import type { Loss } from '../../persistence/load.js';
import type { Budget } from '../../plan/budget.js';
import type { StepPoint } from '../../plan/steps.js';
import type { Spent } from '../budget/spend.js';

export const taskStates = ['pending', 'allocating', 'executing', 'accepting', 'landed', 'blocked', 'skipped'] as const;
export type TaskState = (typeof taskStates)[number];
export type RunState = 'new' | 'running' | 'interrupted' | 'waiting' | 'blocked' | 'done';

export interface Waiting {
  kind:
    | 'dependency'
    | 'question'
    | 'approval'
    | 'budget'
    | 'limit'
    | 'checkout'
    | 'delivery'
    | 'manual'
    | 'step'
    | 'function';
  message: string;
  remedy: string;
  /** Of a question: a number that tells it from the task's other questions. */
  askedAt?: number;
  /** A delivery that goes on by itself while an engine runs, so no person need act. */
  isUnderWay?: boolean;
}

/** Where a landed task's pull request stands. */
export interface Delivery {
  /** `merged`: the base has it, and the integration branch has the base. */
  state: 'preparing' | 'open' | 'waiting' | 'merged';
  url: string | null;
  /** The forge's checks that fail on it. They are read if an agent answers its feedback, or under `auto`. */
  failing?: string[];
  /** The commit that was last pushed, and its tree, which passed the task's checks. */
  checked: { commit: string; tree: string } | null;
  /** Its merge commit. `isChecked` is false if the base had moved, or others had pushed, since that check. */
  merge: { commit: string; tree: string; isChecked: boolean } | null;
}

/** Where one of a task's own steps stands. */
export interface StepStatus {
  id: string;
  at: StepPoint;
  /** `pending`: its point has not come. `due`: it has, and the job has yet to start. `waiting`: for its signal. */
  state: 'pending' | 'due' | 'running' | 'waiting' | 'passed' | 'failed' | 'waived' | 'stopped';
  /** The commit that it last ran on. */
  commit?: string;
  /** What it said, or why it failed. */
  summary?: string;
}

export interface TaskStatus {
  id: string;
  /** The ids that it had before it was renamed, oldest first. */
  formerly?: string[];
  title: string;
  /** Set if it came from the plan's source. `withdrawn` says why that no longer asks for it. */
  source?: { url?: string; withdrawn?: string };
  /** Its name in `repos`, unless it is the home repository. */
  repo?: string;
  needs: string[];
  wave?: number;
  state: TaskState;
  /** The full state, such as `accepting.verifying`. */
  path: PathOf<'task' | 'wave'>;
  /** Attempts spent, and the one under way. */
  attempts: number;
  /** Its commit on the integration branch. */
  commit: string | null;
  /** The base has its work. */
  delivered: boolean;
  /** Its latest work, landed or not. */
  work: string | null;
  /** Review findings that did not block it. */
  knownIssues: Finding[];
  /** Gaps that a critic proposed and that nothing could confirm. */
  unverified: string[];
  findings: Finding[];
  /** Checks that passed only on a retry. */
  flaky: string[];
  assumptions: string[];
  /** False if no check and no review judged it, or until it lands, if none will. */
  checked: boolean;
  /** What its executor said that it did, and why. */
  summary?: string;
  /** Its edits to tests, to the checks' scripts and settings, and to CI. */
  edits?: CheckEdits;
  /** What a judge or a person said of those edits, or of work that it dropped in a conflict. */
  rulings?: Ruling[];
  steps?: StepStatus[];
  /** Debris that its commits left out. */
  leftOut?: string[];
  usage: Usage;
  /** The agent of its latest run, and who decided on it. */
  agent?: string;
  agentBy?: string;
  /** The agent that would make its next attempt. */
  nextAgent?: string;
  nextAgentBy?: string;
  /** What its running job is doing, in words. */
  activity?: string;
  /** When it last changed. */
  since?: string;
  /** The worktree that a person was given by `claim`. */
  worktree?: string;
  /** For a wave: the person who let it pass although its review did not. */
  approvedBy?: string;
  /** A person took its commit off the branch with `commit`. It is blocked until they decide, or skipped. */
  reverted?: { landed: string; commit: string };
  /** Why its last revert did not land. */
  revertFailure?: string;
  reason?: Reason;
  waiting?: Waiting;
  /** Under `deliver: pr`, `auto` or `stack`, once it has landed. */
  delivery?: Delivery;
}

/** A wave's barrier, in the shape of a task whose work is the review. It is `landed` once it has passed. */
export type WaveStatus = TaskStatus & { wave: number; cycles: number };

/** With `per`, the other keys are about the present period. `spent` includes the earlier runs of this name. */
export interface BudgetStatus extends Budget {
  spent?: { usd: number; tokens: number };
  since?: string;
  renewsAt?: string;
}

export interface OutageStatus {
  kind: OutageKind;
  message: string;
  remedy: string;
  since: string;
  /** When a rate limit ends. */
  until?: string;
}

export interface Status {
  name: string;
  branch: string;
  /** The plan's further repositories, if it has any. */
  repos?: Array<{ name: string; path: string; branch: string }>;
  state: RunState;
  /** The state of the run machine. */
  path: PathOf<'run'> | null;
  /** While an engine runs: about when the tasks that need no person will have landed, by the pace so far. */
  estimatedEnd?: string;
  usage: Usage;
  /** The same sum by task, role and model. */
  spend: Spent[];
  budget?: BudgetStatus;
  tasks: TaskStatus[];
  waves: WaveStatus[];
  /** Set if the run is archived. */
  archive?: { id: string; at: string; state: 'finished' | 'aborted' };
  /** The links to what `finish --pr` has opened. */
  pullRequests?: string[];
  /** Where the plan takes further tasks from. `held` are its entries that are not tasks yet. */
  source?: { label?: string; command?: string; held: Array<{ id: string; url?: string; why: string }> };
  /** Why the run itself cannot go on. */
  reason?: Reason;
  /** What keeps the engine from the forge, the source or the base. `warnings` has them too. */
  outages?: OutageStatus[];
  warnings: string[];
}

export interface Circumstances {
  isLive: boolean;
  /** The time, if it is not the system's. */
  now?: number;
  /** Damage that no engine has dealt with yet. */
  losses?: readonly Loss[];
  /** Why the plan file cannot go on with this run. */
  mismatch?: Reason;
  archive?: { id: string; at: number; state: 'finished' | 'aborted' };
  /** `finish` runs the steps that are due, so only those that wait keep the run from being done. */
  isFinishing?: boolean;
  /** A sync or a follow-up that has ended is listed too. */
  showsSyncs?: boolean;
  /** What the job with this key is doing. */
  activityOf?(key: string): string | undefined;
}

/** Its source has cancelled it, so it is listed, and holds nothing up. */
export const isSetAside = ({ state, source }: TaskStatus) => state === 'blocked' && source?.withdrawn !== undefined;

export const needsPerson = ({ waiting }: TaskStatus) =>
  waiting !== undefined && !['dependency', 'limit'].includes(waiting.kind) && !waiting.isUnderWay;

/** What `sync` made of one repository's base. */
export interface Intake {
  /** A name from the plan's `repos`. The home repository has none. */
  repo?: string;
  /**
   * `taken`: the integration branch has the base's new commits. `current`: there were none. `broken`: the base fails
   * the checks by itself. `blocked`: the repair failed. `waiting`: the task named by `task` has further to go.
   */
  outcome: 'taken' | 'current' | 'broken' | 'blocked' | 'waiting';
  /** Such as `main` and `origin/main`. */
  lines: string[];
  /** The base's commits that were taken. */
  taken: Array<{ line: string; commit: string; attempts: number }>;
  /** The id of the sync's task, for `why`, `claim` and the other commands. */
  task: string;
  message?: string;
  evidence?: string;
  remedy?: string;
  /** Why the upstream is only as it was last fetched. */
  warning?: string;
}
