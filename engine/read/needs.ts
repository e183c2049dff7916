import type { Backoff } from '../../machines/fault.js';
import { is, type Position } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { listed } from '../../plan/warnings.js';
import type { Waiting } from './types.js';

// What a task waits for, as its own snapshot shows it.

type Standing = Position & { context: TaskContext };

export const retrying = ({ message, until }: Backoff): Waiting => ({
  kind: 'limit',
  message: `${message}; it goes again at ${new Date(until).toISOString()}`,
  remedy: 'ashore run',
});

export const waitForFunctions = (functions: string[] | undefined): Waiting | undefined =>
  functions && {
    kind: 'function',
    message: `it calls ${listed(functions)}, which the program has not supplied since it started`,
    remedy: "In the program, give the function's task to addTask again.",
  };

function waitByHand(seen: Standing): Waiting {
  const { name, claim, loan, findings } = seen.context;
  if (is(seen, 'claimed'))
    return {
      kind: 'manual',
      message: `${name} is claimed by ${claim}, in ${loan?.worktree}`,
      remedy: `ashore submit ${name}`,
    };
  const [first, ...more] = findings;
  const found = first && `needs a repair by hand: ${first.title}${more.length > 0 ? ` (and ${more.length} more)` : ''}`;
  return { kind: 'manual', message: `${name} ${found ?? 'is to be done by hand'}`, remedy: `ashore claim ${name}` };
}

function questionOf({ findings: [first, ...more], plea, comparison }: TaskContext): string {
  const rest = more.length > 0 ? ` (and ${more.length} more)` : '';
  const silence = comparison?.absence ? ` The judge gave no verdict: ${comparison.absence}.` : '';
  return `${first?.title}${rest}.${silence}${plea ? ` The agent's reason: ${plea}` : ''}`;
}

export function waitOf(seen: Standing): Waiting | undefined {
  const { context } = seen;
  if (is(seen, 'awaitsClaim', 'claimed')) return waitByHand(seen);
  const { name, execution, holdUp, backoff, work } = context;
  if (is(seen, 'awaitsApproval')) {
    const remedy = `ashore diff ${name}    Then: ashore approve ${name}    Or: ashore reject ${name} --note "<why>"`;
    const commit = `commit ${work?.commit.slice(0, 10)}`;
    const message = is(seen, 'awaitsRuling')
      ? `${commit} needs your approval: ${questionOf(context)}`
      : `${commit} has passed its gates, and needs your approval`;
    return { kind: 'approval', message, remedy };
  }
  if (is(seen, 'awaitsAnswer') && execution?.outcome.kind === 'asked') {
    const remedy = `ashore answer ${name} "<your answer>"`;
    return { kind: 'question', message: execution.outcome.question, remedy, askedAt: context.step };
  }
  if (is(seen, 'heldUp')) return holdUp ?? undefined;
  return is(seen, 'backingOff') && backoff ? retrying(backoff) : undefined;
}

/** What a task needs a person for: the reason that it is blocked, or a wait that does not end by itself. */
export function needOf(seen: Standing): { kind: string; message: string; remedy: string } | undefined {
  if (is(seen, 'blocked')) return seen.context.reason ?? undefined;
  const waiting = waitOf(seen);
  return waiting?.kind === 'limit' ? undefined : waiting;
}
