import { manual } from '../../../plan/agents.js';
import type { Choice } from '../../clearance.js';
import type { Policy, TaskContext, Update } from '../context.js';

type Standing = Pick<TaskContext, 'asked' | 'spentPin' | 'rung' | 'began' | 'attempts' | 'grantedAt'>;
type Terms = Pick<Policy, 'agent' | 'escalate' | 'pin'>;

const unspentPin = (task: Standing | undefined, { pin }: Terms) => (pin && pin.id !== task?.spentPin ? pin : undefined);

/** Who makes the task's next attempt, unless a usage limit sends it to a fallback. */
export function nextAgent(task: Standing | undefined, terms: Terms): Choice | undefined {
  // A person may take over a command's task too.
  if (terms.agent === null) return task?.asked?.agent === manual ? task.asked : undefined;
  const pin = unspentPin(task, terms);
  // `retry --agent` comes first. After that agent's first attempt a pin wins, or `set` would do nothing until the task
  // was blocked again.
  if (task?.asked && (task.attempts === task.grantedAt || !pin)) return task.asked;
  if (pin) return { agent: pin.agent, by: pin.by };
  const higher = terms.escalate?.to[(task?.rung ?? 0) - 1];
  return higher ? { agent: higher, by: 'the ladder' } : { agent: task?.began ?? terms.agent, by: 'the plan' };
}

export const isByHand = (context: TaskContext) =>
  context.claim !== null || (context.policy !== null && nextAgent(context, context.policy)?.agent === manual);

/** A person's work is never handed to an agent unasked. */
export const hasRungLeft = (context: TaskContext) =>
  !context.asked && !isByHand(context) && context.rung < (context.policy?.escalate?.to.length ?? 0);

/** The next agent starts with no record of repeated findings, since those were the last agent's. */
export const climb = ({ rung }: TaskContext): Update => ({ rung: rung + 1, rungAttempts: 0, rounds: [] });

export const isDueToClimb = (context: TaskContext) =>
  hasRungLeft(context) && context.rungAttempts >= (context.policy?.escalate?.after ?? 0);
