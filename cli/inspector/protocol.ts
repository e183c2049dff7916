import type { RunEvent } from '../../engine/read/events.js';
import type { Story } from '../../engine/read/story.js';
import type { Status, TaskStatus } from '../../engine/read/types.js';

/** A task entered a state at a time. The timeline is drawn from these. */
export type Step = [task: string, path: string, at: number];

export interface Update {
  /** The update replaces the page's whole state. Otherwise `tasks` and `steps` hold only what is new. */
  isWhole: boolean;
  run: Omit<Status, 'tasks'>;
  tasks: TaskStatus[];
  steps: Step[];
  /** Tasks and waves whose detail has changed. The empty name is the run. */
  touched: string[];
}

export interface Detail {
  /** Null for the run itself. */
  story: Story | null;
  /** Every transition of its machine, and of the machines that it started. */
  events: RunEvent[];
}

export interface LogTail {
  job: string;
  kind: string;
  command: string;
  ending: string;
  text: string;
  isCut: boolean;
}
