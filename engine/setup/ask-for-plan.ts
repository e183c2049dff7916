import { describeTask } from '../../actors/agents/execute.js';
import { type AgentOrder, type AgentRun, runAgent } from '../../actors/agents/run-agent.js';
import { withoutSecrets } from '../../actors/setup/billing.js';
import { type Correction, draftersBrief, type Subject } from '../../actors/setup/brief.js';
import { objectionIn, type Proposal, proposalIn, proposalSchema } from '../../actors/setup/proposal.js';
import type { Usage, Work } from '../../machines/values.js';
import type { Agent } from '../../plan/agents.js';
import { defaultIdle } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import type { DraftBudget } from './draft-budget.js';
import type { ScratchWorktree } from './scratch-worktree.js';

const mostCorrections = 3;

export interface Commission {
  agent: Agent;
  subject: Subject;
  settings: Plan;
  start: Work;
  meter: DraftBudget;
  /** A proposal as a plan's text, and the check of that text. Both throw a plan's refusal. */
  compose(proposal: Proposal): string;
  check(text: string): Promise<Plan>;
  onCall?(call: number, errors: string[]): void;
}

export type Drafted = { usage: Usage; calls: number } & (
  | { kind: 'accepted'; text: string; plan: Plan }
  /** `text` is the last proposal that could be written down at all. */
  | { kind: 'failed'; text?: string; message: string; remedy: string }
);

function troubleIn({ ending, answer }: AgentRun): { message: string; remedy: string } | undefined {
  const remedy = 'Try again, or name another agent with --agent.';
  switch (ending.kind) {
    case 'finished': {
      const objection = objectionIn(answer);
      return objection === undefined
        ? undefined
        : { message: `the agent ${objection}`, remedy: 'Say more in the goal.' };
    }
    case 'failed':
      return {
        message: withoutSecrets(`${ending.failure.title}\n${ending.failure.evidence}`.trim(), process.env),
        remedy,
      };
    case 'fault':
      return { message: ending.fault.message, remedy };
    case 'limited':
      return { message: ending.message, remedy: 'Wait for the limit to end, or name another agent with --agent.' };
    case 'loggedOut':
      return { message: ending.message, remedy: `Log in: ${ending.remedy}` };
    case 'interrupted':
      return { message: 'the agent was stopped', remedy };
  }
}

/** Asks a read-only agent for a plan, and sends the plan's errors back to it until there are none. */
export async function askForPlan(scratch: ScratchWorktree, commission: Commission): Promise<Drafted> {
  const { agent, subject, settings, start, meter } = commission;
  await scratch.prepare(start);
  const about = 'goal' in subject ? subject : { task: describeTask(subject.task), trouble: subject.trouble };
  let last: AgentRun | undefined;
  let correction: Correction | undefined;
  let text: string | undefined;

  for (let calls = 1; ; calls++) {
    const errors = correction?.errors ?? [];
    commission.onCall?.(calls, errors);
    const told = {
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
      cwd: scratch.worktree.path,
      env: { ...scratch.environment(start.base), ...told },
      timeout: settings.timeout,
      idle: settings.idle ?? defaultIdle,
      conversation: last?.conversation ?? null,
      compose: async (how) => ({
        prompt: draftersBrief(settings, subject, correction, how),
        packet: { role: 'draft', ...about, base: start.base, errors },
      }),
    };
    const { ctx } = scratch;
    const run = await meter.attend(ctx, key, agent, (allowance) => runAgent(ctx, { ...order, allowance }));
    const { usage } = meter;
    const overrun = meter.overrun();
    last = run;
    const trouble = (run.ending.kind === 'interrupted' && overrun) || troubleIn(run);
    if (trouble) return { kind: 'failed', usage, calls, text, ...trouble };

    try {
      text = commission.compose(proposalIn(run.answer));
      return { kind: 'accepted', usage, calls, text, plan: await commission.check(text) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // Without their lines, which are those of a text that the agent has not seen.
      const found = error.problems.length > 0 ? error.problems.map(({ message }) => message) : [error.message];
      correction = { answer: run.answer.data, errors: found.slice(0, 50) };
    }
    if (calls > mostCorrections) {
      const message = [`the plan still has errors after ${mostCorrections} corrections:`, ...correction.errors].join(
        '\n',
      );
      return { kind: 'failed', usage, calls, text, message, remedy: 'Try again, or name another agent with --agent.' };
    }
    if (overrun) return { kind: 'failed', usage, calls, text, ...overrun };
  }
}
