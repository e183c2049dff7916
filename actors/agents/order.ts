import type { Conversation } from '../../machines/clearance.js';
import type { AgentSetback, Spend } from '../../machines/execution.js';
import type { Failure } from '../../machines/values.js';
import type { Agent } from '../../plan/agents.js';
import type { Job, JobEnd } from '../jobs/folder.js';
import { digest } from '../names.js';
import type { Placement } from '../workspaces/jobs/situation.js';
import { adapters } from './programs/index.js';
import type { Answer } from './result.js';

// What an agent is asked to do in any role, and what comes back.

export interface AgentOrder extends Pick<Job, 'key' | 'env' | 'timeout' | 'idle' | 'locks' | 'portable'> {
  placement: Placement;
  agent: Agent;
  /** For messages, such as "the executor". */
  name: string;
  access: 'edit' | 'read';
  /** It gives a verdict on the work in `portable`. */
  isJudging?: boolean;
  schema?: object;
  /** Dollars left in the budget. */
  allowance?: number;
  /** Resumed if this agent can resume it. */
  conversation: Conversation | null;
  /** Builds the prompt and the packet. Not called if the job has already started. */
  compose(how: { isResumed: boolean; byFile: boolean }): Promise<{ prompt: string; packet: object }>;
}

export interface AgentRun {
  ending:
    | AgentSetback
    | { kind: 'finished' }
    | { kind: 'failed'; source: 'executor' | 'timeout' | 'stalled'; failure: Failure };
  answer: Answer;
  spend: Spend | null;
  conversation: Conversation | null;
  /** The end of the agent's last message or output. */
  summary: string;
  host: JobEnd['host'];
  denials: JobEnd['denials'];
}

export const configOf = (agent: Agent) =>
  'command' in agent ? '' : digest(['acp' in agent ? agent.acp : agent.program, agent.model, agent.effort]);

/**
 * Returns the conversation's id if it can be resumed. For a remote job the worker decides, as only it knows whether it
 * has the conversation, and where.
 */
export function resumable({ agent, conversation, placement }: AgentOrder, isRemote: boolean): string | undefined {
  const cwd = placement.worktree.path;
  if ('command' in agent || conversation?.setup !== configOf(agent)) return undefined;
  const resumesElsewhere = 'program' in agent && adapters[agent.program].resumesElsewhere;
  return isRemote || resumesElsewhere || conversation.cwd === cwd ? conversation.id : undefined;
}
