import type { Run } from './run.js';

/** What a service needs of a run. A run from `ashore/testing` has it too. */
export type LastingRun = Pick<
  Run,
  | 'name'
  | 'plan'
  | 'start'
  | 'drain'
  | 'close'
  | 'stoppedBy'
  | 'status'
  | 'why'
  | 'report'
  | 'addTask'
  | 'changeTask'
  | 'removeTask'
  | 'send'
  | 'finish'
  | 'wait'
  | 'events'
  | 'logs'
  | 'subscribe'
  | 'onEvent'
  | 'onWarning'
>;
