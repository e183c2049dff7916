import type { TaskStatus } from '../../../engine/read/types.js';
import type { Decision } from '../../../engine/run-options.js';
import type { Comment } from './comments.js';

/** What has been filled in. */
export interface Filled {
  text: string | undefined;
  cascade: boolean;
  agent: string | undefined;
}

export interface Action {
  label: string;
  style?: 'primary' | 'danger';
  /** Undefined while something that it needs has not been filled in. */
  decide(filled: Filled): Decision | undefined;
}

/** One form for a decision. */
export interface Choice {
  name: string;
  /** What its draft belongs to, besides the task. */
  about?: unknown[];
  explanation?: string;
  /** The labels of its text box, its box for `--cascade` and its field for `--agent`. */
  text?: string;
  cascade?: string;
  agent?: string;
  /** Drafts on lines, which are deleted once a decision has taken them along. */
  comments?: Comment[];
  actions: Action[];
}

export const hasAgent = ({ agent, nextAgent }: TaskStatus) => (nextAgent ?? agent ?? 'manual') !== 'manual';

/** The task has landed, and a step that follows has failed. */
export const hasFailedStep = ({ state, waiting, findings }: TaskStatus) =>
  state === 'landed' && waiting?.kind === 'step' && findings.length > 0;
