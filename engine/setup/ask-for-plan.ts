import type { AgentOrder, AgentRun } from '../../actors/agents/order.js';
import { describeTask } from '../../actors/agents/packet.js';
import { runAgent } from '../../actors/agents/run-agent.js';
import { type Correction, draftersBrief, type Subject } from '../../actors/setup/brief.js';
import { objectionIn, type Proposal, proposalIn, proposalSchema } from '../../actors/setup/proposal.js';
import type { Work } from '../../machines/values.js';
import type { Agent } from '../../plan/agents.js';
import { defaultIdle } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import type { DraftBudget } from './draft-budget.js';
import type { ScratchWorktree } from './scratch-worktree.js';

const maxCorrections = 3;

export interface Commission {
  agent: Agent;
  subject: Subject;
  settings: Plan;
  start: Work;
  budget: DraftBudget;
  /** `compose` renders a proposal as plan text, and `check` validates that text. Both may throw a `Refusal`. */
  compose(proposal: Proposal): string;
  check(text: string): Promise<Plan>;
  onCall?(call: number, errors: string[]): void;
}

type Drafted = { calls: number } & (
  | { kind: 'accepted'; text: string; plan: Plan }
  /** `text` is the last proposal that could be rendered, if any. */
  | { kind: 'failed'; text?: string; message: string; remedy: string }
);

const remedy = 'Try again, or name another agent with --agent.';

function errorIn({ ending, answer }: AgentRun): { message: string; remedy: string } | undefined {
  switch (ending.kind) {
    case 'finished': {
      const objection = objectionIn(answer);
      return objection === undefined
        ? undefined
        : { message: `the agent ${objection}`, remedy: 'Say more in the goal.' };
    }
    case 'failed': {
      const { title, evidence } = ending.failure;
      return { message: `${title}\n${evidence}`.trim(), remedy };
    }
    case 'fault':
      return { message: ending.fault.message, remedy };
    case 'limited':
      return { message: ending.message, remedy: 'Wait for the limit to end, or name another agent with --agent.' };
    case 'loggedOut':
      return { message: ending.message, remedy: ending.isUnusable ? `${ending.remedy}.` : `Log in: ${ending.remedy}` };
    case 'interrupted':
      return { message: 'the agent was stopped', remedy };
  }
}

/** Asks a read-only agent for a plan, and sends the plan's errors back to it until there are none. */
export async function askForPlan(scratch: ScratchWorktree, commission: Commission): Promise<Drafted> {
  const { agent, subject, settings, start, budget } = commission;
  await scratch.prepare(start);
  const about = 'goal' in subject ? subject : { task: describeTask(subject.task), trouble: subject.trouble };
  let conversation: AgentOrder['conversation'] = null;
  let correction: Correction | undefined;
  let text: string | undefined;

  for (let calls = 1; ; calls++) {
    const errors = correction?.errors ?? [];
    commission.onCall?.(calls, errors);
    const variables = {
      ASHORE_ROLE: 'draft',
      ASHORE_TASK: 'goal' in subject ? 'draft' : subject.task.id,
      ASHORE_ATTEMPT: String(calls),
    };
    const key = scratch.nextKey();
    const order: AgentOrder = {
      key,
      agent,
      name: 'the agent',
      access: 'read',
      schema: proposalSchema(),
      placement: scratch.placement(start.base),
      env: variables,
      timeout: settings.timeout,
      idle: settings.idle ?? defaultIdle,
      conversation,
      compose: async (how) => ({
        prompt: draftersBrief(settings, subject, correction, how),
        packet: { role: 'draft', ...about, base: start.base, errors },
      }),
    };
    const { ctx } = scratch;
    const run = await budget.runCharged(ctx, key, agent, (allowance) => runAgent(ctx, { ...order, allowance }));
    const overrun = budget.overrun();
    conversation = run.conversation;
    const trouble = (run.ending.kind === 'interrupted' && overrun) || errorIn(run);
    if (trouble) return { kind: 'failed', calls, text, ...trouble };

    try {
      text = commission.compose(proposalIn(run.answer));
      return { kind: 'accepted', calls, text, plan: await commission.check(text) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // Omit line numbers: they refer to a text that the agent has not seen.
      const found = error.problems.length > 0 ? error.problems.map(({ message }) => message) : [error.message];
      correction = { answer: run.answer.data, errors: found.slice(0, 50) };
    }
    if (calls > maxCorrections) {
      const heading = `the plan still has errors after ${maxCorrections} corrections:`;
      return { kind: 'failed', calls, text, message: [heading, ...correction.errors].join('\n'), remedy };
    }
    if (overrun) return { kind: 'failed', calls, text, ...overrun };
  }
}
