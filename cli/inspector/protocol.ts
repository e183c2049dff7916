import type { ChangedFile } from '../../engine/observe/changed-files.js';
import type { Story } from '../../engine/read/story.js';
import type { Status, TaskStatus } from '../../engine/read/types.js';
import type { MachineKind } from '../../machines/keys.js';

/** From this time on, the timeline shows the task in this state and tone. With no tone it is not under way. */
export interface Step {
  task: string;
  path: string;
  at: number;
  tone: 'pending' | 'allocating' | 'executing' | 'accepting' | undefined;
}

export interface Update {
  /** The update replaces the page's whole state. Otherwise `tasks` and `steps` hold only what is new. */
  isWhole: boolean;
  run: Omit<Status, 'tasks'>;
  tasks: TaskStatus[];
  /** All the ids, in the plan's order. It is sent when a task comes or goes, or the graph changes. */
  order?: string[];
  steps: Step[];
  /** Tasks and waves whose detail has changed. The empty name is the run. */
  touched: string[];
}

/** What the page may do with the run that it shows. */
export interface Abilities {
  mayDecide: boolean;
  /** The command that the page's button runs, if it can start an engine. */
  start?: string;
  /** A decision starts an engine by itself. */
  startsOnDecision?: boolean;
}

export interface Outcome {
  text: string;
  /** `person`: somebody decided, or must. */
  tone: 'good' | 'bad' | 'person' | 'plain';
}

/** A machine's stay in one state. Its words say how that ended, or with no `until` what goes on. */
export interface Visit extends Outcome {
  seq: number;
  path: string;
  at: number;
  until?: number;
  /** The ids of the machines that it started. */
  started: string[];
}

export interface MachineHistory {
  id: string;
  kind: MachineKind;
  /** How many visits came before those that are given. */
  earlier: number;
  visits: Visit[];
}

export interface Detail {
  /** Null for the run itself. */
  story: Story | null;
  /** What the plan asks of it: its prompt, or else its command. */
  asked?: string;
  machines: MachineHistory[];
}

export interface LogTail {
  task: string;
  job: string;
  kind: string;
  command: string;
  ending: string;
  isRunning: boolean;
  text: string;
  isCut: boolean;
}

/** `index` is its position in the diff, by which its rows are asked for. */
export type FileEntry = Omit<ChangedFile, 'hunks'> & { index: number; rows: number };

export interface Change {
  /** Null if the task has no work. */
  commit: string | null;
  /** The edits to the checks come first. */
  files: FileEntry[];
}

/** A line of a file's diff, with its numbers before and after. `@` begins a hunk, and `\` is a remark of git's. */
export interface Row {
  sign: string;
  text: string;
  before: number;
  after: number;
}

/** A file's rows are sent in parts of this many. */
export const rowsInPart = 500;
